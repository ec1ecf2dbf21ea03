// Somebody else's OpenCL code, written against the official headers. It has a context, a queue and an allocation of
// its own, and knows nothing of tsdnn. Handles pass as bigints.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <node_api.h>

#include <cstring>
#include <string>

#define CL(name) reinterpret_cast<decltype(&name)>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#define INTEL(name) reinterpret_cast<name##_fn>(CL(clGetExtensionFunctionAddressForPlatform)(platform, #name))

namespace {

constexpr size_t kBytes = 1024;

cl_platform_id platform;
cl_context context;
cl_command_queue queue;
cl_mem buffer;
void* pointer;
std::string memory;
cl_event gate;
cl_event written;
char input[kBytes];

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

cl_int CopyPointers(void* to, const void* from, cl_bool is_blocking, cl_event after, cl_event* event) {
  if (memory == "svm") return CL(clEnqueueSVMMemcpy)(queue, is_blocking, to, from, kBytes, 1, &after, event);
  return INTEL(clEnqueueMemcpyINTEL)(queue, is_blocking, to, from, kBytes, 1, &after, event);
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
  buffer = memory == "buffers" ? CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr) : nullptr;
  if (memory == "svm") pointer = CL(clSVMAlloc)(context, CL_MEM_READ_WRITE, kBytes, 0);
  if (memory == "usm") pointer = INTEL(clDeviceMemAllocINTEL)(context, device, nullptr, kBytes, 0, nullptr);
  return call.Return({context, queue, buffer ? buffer : pointer});
}

// (values) gives the event of a write that waits for `openGate`.
napi_value WriteBehindGate(napi_env env, napi_callback_info info) {
  const Call call(env, info);
  std::memcpy(input, call.Array(0), kBytes);
  gate = CL(clCreateUserEvent)(context, nullptr);
  if (buffer)
    CL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, kBytes, input, 1, &gate, &written);
  else
    CopyPointers(pointer, input, CL_FALSE, gate, &written);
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
  if (buffer)
    CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, kBytes, call.Array(0), 1, &after, nullptr);
  else
    CopyPointers(call.Array(0), pointer, CL_TRUE, after, nullptr);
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
  if (buffer) CL(clReleaseMemObject)(buffer);
  if (memory == "svm") CL(clSVMFree)(context, pointer);
  if (memory == "usm") INTEL(clMemBlockingFreeINTEL)(context, pointer);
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
