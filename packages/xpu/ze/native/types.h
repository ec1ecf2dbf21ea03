// The types and constants of Level Zero that the adapter uses, declared here so that a build needs no SDK.
// The names are the specification's. Enumerations and flags are all 32 bits wide. Each `stype` fills itself in.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tsdnn::ze {

using ze_result_t = uint32_t;
using ze_driver_handle_t = struct _ze_driver_handle_t*;
using ze_device_handle_t = struct _ze_device_handle_t*;
using ze_context_handle_t = struct _ze_context_handle_t*;
using ze_command_queue_handle_t = struct _ze_command_queue_handle_t*;
using ze_command_list_handle_t = struct _ze_command_list_handle_t*;
using ze_fence_handle_t = struct _ze_fence_handle_t*;
using ze_event_pool_handle_t = struct _ze_event_pool_handle_t*;
using ze_event_handle_t = struct _ze_event_handle_t*;
using ze_module_handle_t = struct _ze_module_handle_t*;
using ze_module_build_log_handle_t = struct _ze_module_build_log_handle_t*;
using ze_kernel_handle_t = struct _ze_kernel_handle_t*;

inline constexpr uint32_t ZE_RESULT_SUCCESS = 0;
inline constexpr uint32_t ZE_RESULT_NOT_READY = 1;
inline constexpr uint32_t ZE_RESULT_ERROR_DEVICE_LOST = 0x70000001;
inline constexpr uint32_t ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY = 0x70000002;
inline constexpr uint32_t ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY = 0x70000003;
inline constexpr uint32_t ZE_RESULT_ERROR_MODULE_BUILD_FAILURE = 0x70000004;
inline constexpr uint32_t ZE_RESULT_ERROR_UNINITIALIZED = 0x78000001;
inline constexpr uint32_t ZE_RESULT_ERROR_INVALID_ARGUMENT = 0x78000004;
inline constexpr uint32_t ZE_RESULT_ERROR_UNSUPPORTED_SIZE = 0x78000009;
inline constexpr uint32_t ZE_RESULT_ERROR_INVALID_KERNEL_NAME = 0x78000011;
inline constexpr uint32_t ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION = 0x78000013;
inline constexpr uint32_t ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX = 0x78000015;
inline constexpr uint32_t ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE = 0x78000016;

inline constexpr uint32_t ZE_INIT_FLAG_GPU_ONLY = 1 << 0;
inline constexpr uint32_t ZE_DEVICE_TYPE_GPU = 1;
inline constexpr uint32_t ZE_DEVICE_TYPE_CPU = 2;
inline constexpr uint32_t ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE = 1 << 0;
inline constexpr uint32_t ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS = 2;
inline constexpr uint32_t ZE_EVENT_POOL_FLAG_HOST_VISIBLE = 1 << 0;
inline constexpr uint32_t ZE_EVENT_SCOPE_FLAG_HOST = 1 << 2;
inline constexpr uint32_t ZE_MEMORY_TYPE_UNKNOWN = 0;
inline constexpr uint32_t ZE_MEMORY_TYPE_HOST = 1;
inline constexpr uint32_t ZE_MEMORY_TYPE_DEVICE = 2;
inline constexpr uint32_t ZE_MEMORY_TYPE_SHARED = 3;
inline constexpr uint32_t ZE_MODULE_FORMAT_IL_SPIRV = 0;
inline constexpr uint32_t ZE_MODULE_FORMAT_NATIVE = 1;

inline constexpr uint32_t ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES = 0x1;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES = 0x4;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES = 0x5;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES = 0x6;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES = 0x7;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_CONTEXT_DESC = 0xd;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC = 0xe;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC = 0xf;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_EVENT_POOL_DESC = 0x10;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_EVENT_DESC = 0x11;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_FENCE_DESC = 0x12;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC = 0x15;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC = 0x16;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES = 0x17;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_MODULE_DESC = 0x1b;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_KERNEL_DESC = 0x1d;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES = 0x1e;
inline constexpr uint32_t ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 = 0x20006;

struct ze_driver_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES;
  void* pNext = nullptr;
  uint8_t uuid[16];
  uint32_t driverVersion;
};

struct ze_device_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  void* pNext = nullptr;
  uint32_t type, vendorId, deviceId, flags, subdeviceId, coreClockRate;
  uint64_t maxMemAllocSize;
  uint32_t maxHardwareContexts, maxCommandQueuePriority;
  uint32_t numThreadsPerEU, physicalEUSimdWidth, numEUsPerSubslice, numSubslicesPerSlice, numSlices;
  // Under this `stype`, in ticks a second.
  uint64_t timerResolution;
  uint32_t timestampValidBits, kernelTimestampValidBits;
  uint8_t uuid[16];
  char name[256];
};

struct ze_device_compute_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
  void* pNext = nullptr;
  uint32_t maxTotalGroupSize, maxGroupSizeX, maxGroupSizeY, maxGroupSizeZ;
  uint32_t maxGroupCountX, maxGroupCountY, maxGroupCountZ, maxSharedLocalMemory;
  uint32_t numSubGroupSizes, subGroupSizes[8];
};

inline constexpr uint32_t ZE_DEVICE_MODULE_FLAG_FP64 = 1 << 1;

struct ze_device_module_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES;
  void* pNext = nullptr;
  uint32_t spirvVersionSupported, flags, fp16flags, fp32flags, fp64flags, maxArgumentsSize, printfBufferSize;
  uint8_t nativeKernelSupported[16];
};

struct ze_command_queue_group_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
  void* pNext = nullptr;
  uint32_t flags;
  size_t maxMemoryFillPatternSize;
  uint32_t numQueues;
};

struct ze_device_memory_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
  void* pNext = nullptr;
  uint32_t flags, maxClockRate, maxBusWidth;
  uint64_t totalSize;
  char name[256];
};

struct ze_memory_allocation_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES;
  void* pNext = nullptr;
  uint32_t type;
  uint64_t id, pageSize;
};

struct ze_kernel_properties_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES;
  void* pNext = nullptr;
  uint32_t numKernelArgs, requiredGroupSizeX, requiredGroupSizeY, requiredGroupSizeZ;
  uint32_t requiredNumSubGroups, requiredSubgroupSize, maxSubgroupSize, maxNumSubgroups;
  uint32_t localMemSize, privateMemSize, spillMemSize;
  uint8_t uuid[32];
};

struct ze_context_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC;
  const void* pNext = nullptr;
  uint32_t flags = 0;
};

struct ze_command_queue_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
  const void* pNext = nullptr;
  uint32_t ordinal = 0, index = 0, flags = 0, mode = 0, priority = 0;
};

struct ze_command_list_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC;
  const void* pNext = nullptr;
  uint32_t commandQueueGroupOrdinal = 0, flags = 0;
};

struct ze_event_pool_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC;
  const void* pNext = nullptr;
  uint32_t flags = 0, count = 0;
};

struct ze_event_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_EVENT_DESC;
  const void* pNext = nullptr;
  uint32_t index = 0, signal = 0, wait = 0;
};

struct ze_fence_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_FENCE_DESC;
  const void* pNext = nullptr;
  uint32_t flags = 0;
};

struct ze_device_mem_alloc_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
  const void* pNext = nullptr;
  uint32_t flags = 0, ordinal = 0;
};

struct ze_host_mem_alloc_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
  const void* pNext = nullptr;
  uint32_t flags = 0;
};

struct ze_module_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_MODULE_DESC;
  const void* pNext = nullptr;
  uint32_t format = 0;
  size_t inputSize = 0;
  const uint8_t* pInputModule = nullptr;
  const char* pBuildFlags = nullptr;
  const void* pConstants = nullptr;
};

struct ze_kernel_desc_t {
  uint32_t stype = ZE_STRUCTURE_TYPE_KERNEL_DESC;
  const void* pNext = nullptr;
  uint32_t flags = 0;
  const char* pKernelName = nullptr;
};

struct ze_group_count_t {
  uint32_t groupCountX, groupCountY, groupCountZ;
};

}  // namespace tsdnn::ze
