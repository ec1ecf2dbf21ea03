// Checked calls of the CUDA driver.
#pragma once

#include <string>

#include "api.h"

namespace tsdnn::cuda {

inline Error StatusError(CUresult status, const std::string& action) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  Cu().cuGetErrorName(status, &name);
  Cu().cuGetErrorString(status, &meaning);
  const std::string cause = name && meaning ? std::string(meaning) + ", " + name : "status " + std::to_string(status);
  return {status == CUDA_ERROR_OUT_OF_MEMORY ? kOutOfMemory : kDeviceFailed,
          "CUDA failed to " + action + " (" + cause + ")"};
}

inline void Check(CUresult status, const char* action) {
  if (status != CUDA_SUCCESS) throw StatusError(status, action);
}

// Calls a function that gives its result through a pointer before `arguments`.
template <typename Result, typename... Parameters, typename... Arguments>
Result Get(const char* action, CUresult (*function)(Result*, Parameters...), Arguments... arguments) {
  Result result{};
  Check(function(&result, arguments...), action);
  return result;
}

inline int AttributeOf(CUdevice device, int attribute) {
  return Get("describe a device", Cu().cuDeviceGetAttribute, attribute, device);
}

// Makes a context the thread's current one for a while. Other CUDA code on that thread then finds its own again.
class Current {
 public:
  // If this fails, so does the next call, which reports it.
  explicit Current(CUcontext context) : is_pushed_(Cu().cuCtxPushCurrent_v2(context) == CUDA_SUCCESS) {}

  ~Current() {
    CUcontext popped = nullptr;
    if (is_pushed_) Cu().cuCtxPopCurrent_v2(&popped);
  }

  bool is_pushed() const { return is_pushed_; }

  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  const bool is_pushed_;
};

}  // namespace tsdnn::cuda
