// The Level Zero loader, opened at run time, with checked calls, queries and ownership.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "functions.h"
#include "tsdnn/library.h"

namespace tsdnn::ze {

// The validation layer tracks handles in tables that have no lock. While it does, calls take turns.
inline const bool kTracksHandles = std::getenv("ZE_ENABLE_HANDLE_LIFETIME") != nullptr;
inline std::mutex turn_mutex;

template <typename... Parameters>
class Function {
 public:
  Function(const Library& library, const char* name) : address_(library.Find<ze_result_t(Parameters...)>(name)) {}

  ze_result_t operator()(Parameters... arguments) const {
    std::unique_lock lock(turn_mutex, std::defer_lock);
    if (kTracksHandles) lock.lock();
    return address_(arguments...);
  }

 private:
  ze_result_t (*address_)(Parameters...);
};

struct Api {
  Library library{"libze_loader.so.1"};
#define TSDNN_FIND(name, ...) Function<__VA_ARGS__> name{library, #name};
  TSDNN_ZE_FUNCTIONS(TSDNN_FIND)
#undef TSDNN_FIND
};

// The first call opens the loader, or throws.
inline const Api& Ze() {
  static const Api api;
  return api;
}

inline Error ResultError(ze_result_t result, const std::string& action) {
  char code[sizeof "0x12345678"];
  std::snprintf(code, sizeof code, "0x%x", result);
  const std::string message = "Level Zero failed to " + action + " (result " + code + ")";
  switch (result) {
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
    case ZE_RESULT_ERROR_UNSUPPORTED_SIZE:
      return {kOutOfMemory, message + ": the device is out of memory"};
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
      return {kOutOfMemory, message + ": the host is out of memory"};
    case ZE_RESULT_ERROR_DEVICE_LOST:
      return {kDeviceFailed, message + ": the device is lost, since a kernel crashed or ran for too long"};
    default:
      return {kDeviceFailed, message};
  }
}

inline void Check(ze_result_t result, const char* action) {
  if (result != ZE_RESULT_SUCCESS) throw ResultError(result, action);
}

struct Destroy {
  void operator()(ze_context_handle_t context) const { Ze().zeContextDestroy(context); }
  void operator()(ze_command_queue_handle_t queue) const { Ze().zeCommandQueueDestroy(queue); }
  void operator()(ze_command_list_handle_t list) const { Ze().zeCommandListDestroy(list); }
  void operator()(ze_fence_handle_t fence) const { Ze().zeFenceDestroy(fence); }
  void operator()(ze_event_pool_handle_t pool) const { Ze().zeEventPoolDestroy(pool); }
  void operator()(ze_event_handle_t event) const { Ze().zeEventDestroy(event); }
  void operator()(ze_module_handle_t module) const { Ze().zeModuleDestroy(module); }
  void operator()(ze_module_build_log_handle_t log) const { Ze().zeModuleBuildLogDestroy(log); }
  void operator()(ze_kernel_handle_t kernel) const { Ze().zeKernelDestroy(kernel); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

// Calls a function that puts a new handle in the parameter after `arguments`.
template <typename Handle>
Owned<Handle> Create(const char* action, const auto& create, auto... arguments) {
  Handle handle = nullptr;
  Check(create(arguments..., &handle), action);
  return Owned<Handle>(handle);
}

// Calls one of the Get...Properties functions.
template <typename Properties, typename Handle>
Properties Query(const Function<Handle, Properties*>& query, Handle handle) {
  Properties properties{};
  Check(query(handle, &properties), "answer a query");
  return properties;
}

// Calls a function that gives a count first, and then that many items.
template <typename Item, typename Count = uint32_t>
std::vector<Item> List(const auto& list, auto... arguments) {
  Count count = 0;
  Check(list(arguments..., &count, nullptr), "answer a query");
  std::vector<Item> items(count);
  if (count > 0) Check(list(arguments..., &count, items.data()), "answer a query");
  items.resize(count);
  return items;
}

// Waits for an event or a fence.
template <typename Handle>
ze_result_t Synchronize(const Function<Handle, uint64_t>& synchronize, Handle handle) {
  if (!kTracksHandles) return synchronize(handle, UINT64_MAX);
  // Waiting inside the call would keep the turn from the thread that has yet to signal.
  constexpr std::chrono::microseconds kLongestPause(1000);
  for (std::chrono::microseconds pause(10);; pause = std::min(2 * pause, kLongestPause)) {
    if (const ze_result_t result = synchronize(handle, 0); result != ZE_RESULT_NOT_READY) return result;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace tsdnn::ze
