// Checked calls, queries and ownership for the OpenCL API.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "api.h"

namespace tsdnn::ocl {

inline Error StatusError(cl_int status, const std::string& action) {
  const std::string message = "OpenCL failed to " + action + " (status " + std::to_string(status) + ")";
  switch (status) {
    // NVIDIA's driver allocates a buffer at its first use, so any command can end this way.
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
      return {kOutOfMemory, message + ": the device is out of memory"};
    case CL_OUT_OF_HOST_MEMORY:
      return {kOutOfMemory, message + ": the host is out of memory"};
    case CL_OUT_OF_RESOURCES:
      return {kDeviceFailed, message + ": a kernel needs more than the device has, or an earlier one crashed"};
    case CL_INVALID_WORK_GROUP_SIZE:
      return {kDeviceFailed, message + ": the kernel cannot run with its signature's group size"};
    default:
      return {kDeviceFailed, message};
  }
}

inline void Check(cl_int status, const char* action) {
  if (status != CL_SUCCESS) throw StatusError(status, action);
}

struct Release {
  void operator()(cl_context context) const { Cl().clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { Cl().clReleaseCommandQueue(queue); }
  void operator()(cl_mem buffer) const { Cl().clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { Cl().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { Cl().clReleaseKernel(kernel); }
  void operator()(cl_event event) const { Cl().clReleaseEvent(event); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// One more reference to an object that somebody else has made.
template <typename Handle>
Owned<Handle> Retain(Handle handle) {
  if constexpr (std::is_same_v<Handle, cl_context>)
    Check(Cl().clRetainContext(handle), "keep a context");
  else if constexpr (std::is_same_v<Handle, cl_command_queue>)
    Check(Cl().clRetainCommandQueue(handle), "keep a queue");
  else if constexpr (std::is_same_v<Handle, cl_mem>)
    Check(Cl().clRetainMemObject(handle), "keep a buffer");
  else
    Check(Cl().clRetainEvent(handle), "keep an event");
  return Owned<Handle>(handle);
}

// Calls one of the clCreate functions, which take a status after `arguments`.
template <typename Function, typename... Arguments>
auto Create(const char* action, Function create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = create(arguments..., &status);
  Check(status, action);
  return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

// Calls one of the clGet...Info functions. The answer is 0 if the driver does not know the question.
template <typename Answer, typename Function, typename... Arguments>
Answer Query(Function query, Arguments... arguments) {
  Answer answer{};
  return query(arguments..., sizeof answer, &answer, nullptr) == CL_SUCCESS ? answer : Answer{};
}

template <typename Item, typename Function, typename... Arguments>
std::vector<Item> QueryList(Function query, Arguments... arguments) {
  size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<Item> items(size / sizeof(Item));
  query(arguments..., items.size() * sizeof(Item), items.data(), nullptr);
  return items;
}

template <typename Function, typename... Arguments>
std::string QueryText(Function query, Arguments... arguments) {
  const auto text = QueryList<char>(query, arguments...);
  return {text.begin(), std::ranges::find(text, '\0')};
}

template <typename Answer>
Answer QueryDevice(cl_device_id device, cl_uint question) {
  return Query<Answer>(Cl().clGetDeviceInfo, device, question);
}

// A device and its context.
class Context {
 public:
  explicit Context(cl_device_id device) : device_(device) {
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<intptr_t>(platform()), 0};
    context_ = Create("open the device", Cl().clCreateContext, properties, 1, &device, nullptr, nullptr);
  }

  // Native code's context.
  Context(cl_device_id device, cl_context context) : device_(device) {
    const auto devices = QueryList<cl_device_id>(Cl().clGetContextInfo, context, CL_CONTEXT_DEVICES);
    if (std::ranges::count(devices, device) == 0)
      throw InvalidArgument("native.context", "expected one of native.device");
    context_ = Retain(context);
  }

  cl_platform_id platform() const { return QueryDevice<cl_platform_id>(device_, CL_DEVICE_PLATFORM); }
  cl_device_id device() const { return device_; }
  cl_context get() const { return context_.get(); }

  Owned<cl_command_queue> CreateQueue(cl_ulong properties = 0) const {
    return Create("create a queue", Cl().clCreateCommandQueue, get(), device_, properties);
  }

  Owned<cl_mem> CreateBuffer(cl_ulong flags, size_t byte_length) const {
    return Create("allocate a buffer", Cl().clCreateBuffer, get(), flags, byte_length, nullptr);
  }

 private:
  cl_device_id device_;
  Owned<cl_context> context_;
};

}  // namespace tsdnn::ocl
