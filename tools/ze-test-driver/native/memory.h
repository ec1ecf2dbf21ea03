// Contexts and their allocations. All three kinds of memory are the host's.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "device.h"

namespace tsdnn::ze {

inline const Allocation* _ze_context_handle_t::Find(const void* address, size_t byte_length) const {
  const auto* first = static_cast<const std::byte*>(address);
  const auto after = allocations.upper_bound(first);
  if (after == allocations.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return first + byte_length <= allocation.start + allocation.byte_length ? &allocation : nullptr;
}

inline SharedUsage _ze_context_handle_t::UsageOf(const void* address, size_t byte_length) const {
  std::lock_guard lock(state_mutex);
  const Allocation* allocation = Find(address, byte_length);
  Require(allocation, "a command names memory that is not inside an allocation of its context");
  return allocation->usage;
}

ze_result_t zeContextCreate(ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t* context) {
  *context = new _ze_context_handle_t;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextDestroy(ze_context_handle_t context) {
  Require(context->allocations.empty(), "a context was destroyed before its memory was freed");
  delete context;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t, void* start, size_t size) {
  context->UsageOf(start, size);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t Allocate(ze_context_handle_t context, uint32_t type, size_t size, size_t alignment, void** result) {
  if (size > MaxAllocationBytes()) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  Require(alignment <= static_cast<size_t>(getpagesize()), "an allocation asks for more alignment than a page");
  // Unlike malloc's, these pages go back to the system when they are freed.
  *result = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*result == MAP_FAILED) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  auto* start = static_cast<std::byte*>(*result);
  std::lock_guard lock(state_mutex);
  context->allocations.emplace(start, Allocation{start, size, type});
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t*,
                             const ze_host_mem_alloc_desc_t*, size_t size, size_t alignment, ze_device_handle_t,
                             void** result) {
  return Allocate(context, ZE_MEMORY_TYPE_SHARED, size, alignment, result);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t*, size_t size,
                             size_t alignment, ze_device_handle_t, void** result) {
  return Allocate(context, ZE_MEMORY_TYPE_DEVICE, size, alignment, result);
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t*, size_t size, size_t alignment,
                           void** result) {
  return Allocate(context, ZE_MEMORY_TYPE_HOST, size, alignment, result);
}

ze_result_t zeMemFree(ze_context_handle_t context, void* start) {
  context->UsageOf(start)->Destroy();
  std::lock_guard lock(state_mutex);
  const auto freed = context->allocations.extract(static_cast<std::byte*>(start));
  Require(!freed.empty(), "memory was freed from its middle");
  munmap(start, freed.mapped().byte_length);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t context, const void* address,
                                    ze_memory_allocation_properties_t* properties, ze_device_handle_t* device) {
  std::lock_guard lock(state_mutex);
  const Allocation* allocation = context->Find(address);
  properties->type = allocation ? allocation->type : ZE_MEMORY_TYPE_UNKNOWN;
  if (device) *device = allocation && allocation->type != ZE_MEMORY_TYPE_HOST ? &the_device : nullptr;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t context, const void* address, void** start, size_t* size) {
  std::lock_guard lock(state_mutex);
  const Allocation* allocation = context->Find(address);
  if (!allocation) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (start) *start = allocation->start;
  if (size) *size = allocation->byte_length;
  return ZE_RESULT_SUCCESS;
}

}  // namespace tsdnn::ze
