// Somebody else's Level Zero code, written against the official header. It has a context, an immediate list, events
// and an allocation of its own, and knows nothing of tsdnn. Handles pass as bigints.
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <node_api.h>

#include <cstring>
#include <utility>
#include <vector>

#define ZE(name, ...) Expect(#name, reinterpret_cast<decltype(&name)>(dlsym(loader, #name))(__VA_ARGS__))

namespace {

constexpr size_t kBytes = 1024;

enum { kGate, kWritten, kRead, kEventCount };

void* const loader = dlopen("libze_loader.so.1", RTLD_NOW);
ze_context_handle_t context;
ze_command_list_handle_t list;
ze_event_pool_handle_t pool;
ze_event_handle_t events[kEventCount];
void* on_device;
void* on_host;

void Expect(const char* function, ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS) napi_fatal_error(function, NAPI_AUTO_LENGTH, "failed", NAPI_AUTO_LENGTH);
}

template <typename Structure>
Structure Blank(ze_structure_type_t type) {
  Structure structure{};
  structure.stype = type;
  return structure;
}

napi_value Argument(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value value;
  napi_get_cb_info(env, info, &count, &value, nullptr, nullptr);
  return value;
}

void* ArrayArgument(napi_env env, napi_callback_info info) {
  void* data = nullptr;
  napi_get_typedarray_info(env, Argument(env, info), nullptr, nullptr, &data, nullptr, nullptr);
  return data;
}

napi_value ToBigInt(napi_env env, const void* handle) {
  napi_value value;
  napi_create_bigint_uint64(env, reinterpret_cast<uint64_t>(handle), &value);
  return value;
}

void CreateList(ze_device_handle_t device) {
  uint32_t count = 0;
  ZE(zeDeviceGetCommandQueueGroupProperties, device, &count, nullptr);
  std::vector groups(count,
                     Blank<ze_command_queue_group_properties_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES));
  ZE(zeDeviceGetCommandQueueGroupProperties, device, &count, groups.data());
  auto queue = Blank<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  queue.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
  while (!(groups.at(queue.ordinal).flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)) queue.ordinal++;
  ZE(zeCommandListCreateImmediate, context, device, &queue, &list);
  // The validation layer takes a new immediate list for a closed one.
  ZE(zeCommandListReset, list);
}

void CreateEvents() {
  const ze_event_pool_desc_t description{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                         kEventCount};
  ZE(zeEventPoolCreate, context, &description, 0, nullptr, &pool);
  for (uint32_t index = 0; index < kEventCount; index++) {
    const ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index, ZE_EVENT_SCOPE_FLAG_HOST,
                                ZE_EVENT_SCOPE_FLAG_HOST};
    ZE(zeEventCreate, pool, &event, &events[index]);
  }
}

// Opens the first device, and gives the handles.
napi_value Open(napi_env env, napi_callback_info) {
  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ZE(zeInit, ZE_INIT_FLAG_GPU_ONLY);
  ZE(zeDriverGet, &one, &driver);
  ZE(zeDeviceGet, driver, &one, &device);
  const auto description = Blank<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  ZE(zeContextCreate, driver, &description, &context);
  CreateList(device);
  CreateEvents();
  const auto device_memory = Blank<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  const auto host_memory = Blank<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  ZE(zeMemAllocDevice, context, &device_memory, kBytes, 0, device, &on_device);
  ZE(zeMemAllocHost, context, &host_memory, kBytes, 0, &on_host);

  const std::pair<const char*, const void*> handles[] = {
      {"driver", driver}, {"device", device}, {"context", context}, {"list", list}, {"pointer", on_device}};
  napi_value object;
  napi_create_object(env, &object);
  for (const auto& [name, handle] : handles) napi_set_named_property(env, object, name, ToBigInt(env, handle));
  return object;
}

// (values) gives the event of a write that waits for `OpenGate`. No barrier follows the write.
napi_value WriteBehindGate(napi_env env, napi_callback_info info) {
  std::memcpy(on_host, ArrayArgument(env, info), kBytes);
  ZE(zeCommandListAppendMemoryCopy, list, on_device, on_host, kBytes, events[kWritten], 1, &events[kGate]);
  return ToBigInt(env, events[kWritten]);
}

// (event) appends a read that waits for it.
napi_value ReadAfter(napi_env env, napi_callback_info info) {
  uint64_t handle = 0;
  bool is_lossless = false;
  napi_get_value_bigint_uint64(env, Argument(env, info), &handle, &is_lossless);
  auto after = reinterpret_cast<ze_event_handle_t>(handle);
  ZE(zeCommandListAppendMemoryCopy, list, on_host, on_device, kBytes, events[kRead], 1, &after);
  return nullptr;
}

// (values) opens the gate, and blocks until it can fill the array with what was read.
napi_value OpenGate(napi_env env, napi_callback_info info) {
  ZE(zeEventHostSignal, events[kGate]);
  ZE(zeEventHostSynchronize, events[kRead], UINT64_MAX);
  std::memcpy(ArrayArgument(env, info), on_host, kBytes);
  return nullptr;
}

napi_value Close(napi_env, napi_callback_info) {
  ZE(zeCommandListDestroy, list);
  for (const ze_event_handle_t event : events) ZE(zeEventDestroy, event);
  ZE(zeEventPoolDestroy, pool);
  for (void* memory : {on_device, on_host}) ZE(zeMemFree, context, memory);
  ZE(zeContextDestroy, context);
  return nullptr;
}

}  // namespace

NAPI_MODULE_INIT() {
  const std::pair<const char*, napi_callback> functions[] = {{"open", Open},
                                                             {"writeBehindGate", WriteBehindGate},
                                                             {"readAfter", ReadAfter},
                                                             {"openGate", OpenGate},
                                                             {"close", Close}};
  for (const auto& [name, callback] : functions) {
    napi_value function;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    napi_set_named_property(env, exports, name, function);
  }
  return exports;
}
