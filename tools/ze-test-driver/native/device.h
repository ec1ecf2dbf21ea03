// The one driver and its one device.
#pragma once

#include <array>
#include <cstring>

#include "driver.h"
#include "opencl.h"

namespace tsdnn::ze {

struct _ze_driver_handle_t {};
struct _ze_device_handle_t {};

inline _ze_driver_handle_t the_driver;
inline _ze_device_handle_t the_device;

// Answers a call that gives a count first, and then that many items.
template <typename Item>
ze_result_t AnswerList(std::initializer_list<Item> items, uint32_t* count, Item* answer) {
  if (*count == 0 || *count > items.size()) *count = items.size();
  if (answer) std::copy_n(items.begin(), *count, answer);
  return ZE_RESULT_SUCCESS;
}

inline uint64_t MemoryBytes() { return OpenCl::Get().Query<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE); }
inline uint64_t MaxAllocationBytes() { return OpenCl::Get().Query<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE); }

ze_result_t zeInit(uint32_t) {
  try {
    OpenCl::Get();
    return ZE_RESULT_SUCCESS;
  } catch (const Error&) {
    return ZE_RESULT_ERROR_UNINITIALIZED;
  }
}

ze_result_t zeDriverGet(uint32_t* count, ze_driver_handle_t* drivers) {
  return AnswerList({&the_driver}, count, drivers);
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t, ze_driver_properties_t* properties) {
  // Binaries are the OpenCL driver's, so caches must see its version.
  const auto version = OpenCl::Get().Query<std::array<char, 256>>(CL_DRIVER_VERSION);
  properties->driverVersion = std::hash<std::string_view>()(version.data());
  std::memcpy(properties->uuid, "ze-test-driver 1", sizeof properties->uuid);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGet(ze_driver_handle_t, uint32_t* count, ze_device_handle_t* devices) {
  return AnswerList({&the_device}, count, devices);
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t, ze_device_properties_t* properties) {
  constexpr uint32_t kIntel = 0x8086;
  const auto name = OpenCl::Get().Query<std::array<char, 200>>(CL_DEVICE_NAME);
  properties->type = ZE_DEVICE_TYPE_CPU;
  properties->vendorId = kIntel;
  properties->maxMemAllocSize = MaxAllocationBytes();
  properties->numSlices = 1;
  properties->numSubslicesPerSlice = OpenCl::Get().Query<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  properties->timerResolution =
      properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? kTicksPerSecond : std::nano::den / kTicksPerSecond;
  properties->timestampValidBits = kTimestampBits;
  // As on a real GPU, both interfaces give the device the same UUID.
  constexpr cl_uint kUuid = 0x106A;
  const auto uuid = OpenCl::Get().Query<std::array<uint8_t, sizeof properties->uuid>>(kUuid);
  std::memcpy(properties->uuid, uuid.data(), uuid.size());
  std::snprintf(properties->name, sizeof properties->name, "Test driver on %s", name.data());
  return ZE_RESULT_SUCCESS;
}

// The limits are those of Intel's Xe GPUs, or the OpenCL device's where that has less.
ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t, ze_device_compute_properties_t* properties) {
  const uint32_t group = std::min<size_t>(512, OpenCl::Get().Query<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
  const uint32_t local = std::min<cl_ulong>(64 << 10, OpenCl::Get().Query<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
  *properties = {properties->stype, properties->pNext, group,      group, group, group,
                 UINT32_MAX,        UINT32_MAX,        UINT32_MAX, local, 3,     {8, 16, 32}};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t, ze_device_module_properties_t* properties) {
  constexpr uint32_t kVersion1_2 = 0x10002;
  properties->spirvVersionSupported = kVersion1_2;
  constexpr cl_uint kDoubleConfiguration = 0x1032;
  properties->flags = OpenCl::Get().Query<uint64_t>(kDoubleConfiguration) != 0 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0;
  properties->maxArgumentsSize = OpenCl::Get().Query<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE);
  return ZE_RESULT_SUCCESS;
}

// The first group cannot compute, which catches a caller that does not ask.
inline constexpr uint32_t kComputeGroup = 1;
inline constexpr size_t kMaxFillPatternBytes = 16;

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t, uint32_t* count,
                                                   ze_command_queue_group_properties_t* groups) {
  constexpr uint32_t kCopy = 1 << 1;
  constexpr uint32_t kCompute = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
  return AnswerList({{.flags = kCopy, .maxMemoryFillPatternSize = 1, .numQueues = 1},
                     {.flags = kCopy | kCompute, .maxMemoryFillPatternSize = kMaxFillPatternBytes, .numQueues = 1}},
                    count, groups);
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t, uint32_t* count, ze_device_memory_properties_t* memories) {
  ze_device_memory_properties_t memory{};
  memory.totalSize = MemoryBytes();
  return AnswerList({memory}, count, memories);
}

}  // namespace tsdnn::ze
