// Somebody else's OpenCL code, written against the official headers. It has a context, a queue and an allocation of
// its own, and knows nothing of tsdnn. Handles pass as bigints.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <node_api.h>

#include <string>

#define CL(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#define INTEL(name) reinterpret_cast<name##_fn>(CL(clGetExtensionFunctionAddressForPlatform)(platform, #name))

namespace {

constexpr size_t kBytes = 1024;

cl_platform_id platform;
cl_context context;
cl_command_queue queue;
std::string memory;
// Each is a cl_mem or a pointer. Input passes through `staging`, since a driver may block in a write from the host.
void* allocation;
void* staging;
cl_event gate;
cl_event written;

struct Call {
  Call(napi_env env, napi_callback_info info) : env(env) {
    napi_get_cb_info(env, info, &count, values, nullptr, nullptr);
  }

  template <typename Type>
  Type Handle(size_t index) const {
    uint64_t handle = 0;
    bool is_lossless = false;
    napi_get_value_bigint_uint64(env, values[index], &handle, &is_lossless);
    return reinterpret_cast<Type>(handle);
  }

  void* Array(size_t index) const {
    void* data = nullptr;
    napi_get_typedarray_info(env, values[index], nullptr, nullptr, &data, nullptr, nullptr);
    return data;
  }

  napi_value Return(std::initializer_list<const void*> handles) const {
    napi_value list, item;
    napi_create_array(env, &list);
    uint32_t index = 0;
    for (const void* handle : handles) {
      napi_create_bigint_uint64(env, reinterpret_cast<uint64_t>(handle), &item);
      napi_set_element(env, list, index++, item);
    }
    return list;
  }

  napi_env env;
  size_t count = 2;
  napi_value values[2];
};

cl_mem Buffer(void* handle) { return static_cast<cl_mem>(handle); }

void* Allocate(cl_device_id device) {
  if (memory == "svm") return CL(clSVMAlloc)(context, CL_MEM_READ_WRITE, kBytes, 0);
  if (memory == "usm") return INTEL(clDeviceMemAllocINTEL)(context, device, nullptr, kBytes, 0, nullptr);
  return CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr);
}

void Free(void* handle) {
  if (memory == "svm") CL(clSVMFree)(context, handle);
  if (memory == "usm") INTEL(clMemBlockingFreeINTEL)(context, handle);
  if (memory == "buffers") CL(clReleaseMemObject)(Buffer(handle));
}

// It blocks unless it is asked for an event.
cl_int CopyPointers(void* to, const void* from, const cl_event* after, cl_event* event) {
  if (memory == "svm") return CL(clEnqueueSVMMemcpy)(queue, !event, to, from, kBytes, after ? 1 : 0, after, event);
  return INTEL(clEnqueueMemcpyINTEL)(queue, !event, to, from, kBytes, after ? 1 : 0, after, event);
}

// (device, memory) gives the context, the queue, and the buffer or pointer.
napi_value Open(napi_env env, napi_callback_info info) {
  const Call call(env, info);
  const auto device = call.Handle<cl_device_id>(0);
  char name[16] = {};
  napi_get_value_string_utf8(env, call.values[1], name, sizeof name, nullptr);
  memory = name;
  CL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr);
  context = CL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = CL(clCreateCommandQueueWithProperties)(context, device, nullptr, nullptr);
  allocation = Allocate(device);
  staging = Allocate(device);
  return call.Return({context, queue, allocation});
}

// (values) gives the event of a write that waits for `openGate`.
napi_value WriteBehindGate(napi_env env, napi_callback_info info) {
  const Call call(env, info);
  gate = CL(clCreateUserEvent)(context, nullptr);
  if (memory == "buffers") {
    CL(clEnqueueWriteBuffer)(queue, Buffer(staging), CL_TRUE, 0, kBytes, call.Array(0), 0, nullptr, nullptr);
    CL(clEnqueueCopyBuffer)(queue, Buffer(staging), Buffer(allocation), 0, 0, kBytes, 1, &gate, &written);
  } else {
    CopyPointers(staging, call.Array(0), nullptr, nullptr);
    CopyPointers(allocation, staging, &gate, &written);
  }
  CL(clFlush)(queue);
  return call.Return({written});
}

napi_value OpenGate(napi_env, napi_callback_info) {
  CL(clSetUserEventStatus)(gate, CL_COMPLETE);
  CL(clReleaseEvent)(gate);
  return nullptr;
}

// (values, event) fills the array when the event has ended, and blocks until then.
napi_value Read(napi_env env, napi_callback_info info) {
  const Call call(env, info);
  const auto after = call.Handle<cl_event>(1);
  if (memory == "buffers") {
    CL(clEnqueueReadBuffer)(queue, Buffer(allocation), CL_TRUE, 0, kBytes, call.Array(0), 1, &after, nullptr);
  } else {
    CopyPointers(call.Array(0), allocation, &after, nullptr);
  }
  CL(clReleaseEvent)(written);
  return nullptr;
}

// Gives an event for `failEvent`.
napi_value CreateEvent(napi_env env, napi_callback_info info) {
  return Call(env, info).Return({CL(clCreateUserEvent)(context, nullptr)});
}

napi_value FailEvent(napi_env env, napi_callback_info info) {
  const auto event = Call(env, info).Handle<cl_event>(0);
  CL(clSetUserEventStatus)(event, CL_OUT_OF_RESOURCES);
  CL(clReleaseEvent)(event);
  return nullptr;
}

napi_value Close(napi_env, napi_callback_info) {
  Free(allocation);
  Free(staging);
  CL(clReleaseCommandQueue)(queue);
  CL(clReleaseContext)(context);
  return nullptr;
}

}  // namespace

NAPI_MODULE_INIT() {
  const std::pair<const char*, napi_callback> functions[] = {
      {"open", Open},   {"writeBehindGate", WriteBehindGate}, {"openGate", OpenGate},
      {"read", Read},   {"createEvent", CreateEvent},         {"failEvent", FailEvent},
      {"close", Close},
  };
  for (const auto& [name, callback] : functions) {
    napi_value function;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    napi_set_named_property(env, exports, name, function);
  }
  return exports;
}
