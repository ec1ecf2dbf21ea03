// The functions of Level Zero that the adapter calls. All are in version 1.2 of the API, so that old loaders and
// drivers serve too.
#pragma once

#include "types.h"

// Most commands end with these: the event to signal, and those to wait for.
#define TSDNN_ZE_EVENTS ze_event_handle_t, uint32_t, ze_event_handle_t*

// Each has a name and parameters, and returns a ze_result_t.
#define TSDNN_ZE_FUNCTIONS(X)                                                                                          \
  X(zeInit, uint32_t)                                                                                                  \
  X(zeDriverGet, uint32_t*, ze_driver_handle_t*)                                                                       \
  X(zeDriverGetProperties, ze_driver_handle_t, ze_driver_properties_t*)                                                \
  X(zeDeviceGet, ze_driver_handle_t, uint32_t*, ze_device_handle_t*)                                                   \
  X(zeDeviceGetProperties, ze_device_handle_t, ze_device_properties_t*)                                                \
  X(zeDeviceGetComputeProperties, ze_device_handle_t, ze_device_compute_properties_t*)                                 \
  X(zeDeviceGetModuleProperties, ze_device_handle_t, ze_device_module_properties_t*)                                   \
  X(zeDeviceGetCommandQueueGroupProperties, ze_device_handle_t, uint32_t*, ze_command_queue_group_properties_t*)       \
  X(zeDeviceGetMemoryProperties, ze_device_handle_t, uint32_t*, ze_device_memory_properties_t*)                        \
  X(zeContextCreate, ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t*)                               \
  X(zeContextDestroy, ze_context_handle_t)                                                                             \
  X(zeContextMakeMemoryResident, ze_context_handle_t, ze_device_handle_t, void*, size_t)                               \
  X(zeMemAllocShared, ze_context_handle_t, const ze_device_mem_alloc_desc_t*, const ze_host_mem_alloc_desc_t*, size_t, \
    size_t, ze_device_handle_t, void**)                                                                                \
  X(zeMemAllocDevice, ze_context_handle_t, const ze_device_mem_alloc_desc_t*, size_t, size_t, ze_device_handle_t,      \
    void**)                                                                                                            \
  X(zeMemAllocHost, ze_context_handle_t, const ze_host_mem_alloc_desc_t*, size_t, size_t, void**)                      \
  X(zeMemFree, ze_context_handle_t, void*)                                                                             \
  X(zeMemGetAllocProperties, ze_context_handle_t, const void*, ze_memory_allocation_properties_t*,                     \
    ze_device_handle_t*)                                                                                               \
  X(zeMemGetAddressRange, ze_context_handle_t, const void*, void**, size_t*)                                           \
  X(zeCommandQueueCreate, ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t*,                     \
    ze_command_queue_handle_t*)                                                                                        \
  X(zeCommandQueueDestroy, ze_command_queue_handle_t)                                                                  \
  X(zeCommandQueueExecuteCommandLists, ze_command_queue_handle_t, uint32_t, ze_command_list_handle_t*,                 \
    ze_fence_handle_t)                                                                                                 \
  X(zeCommandListCreate, ze_context_handle_t, ze_device_handle_t, const ze_command_list_desc_t*,                       \
    ze_command_list_handle_t*)                                                                                         \
  X(zeCommandListCreateImmediate, ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t*,             \
    ze_command_list_handle_t*)                                                                                         \
  X(zeCommandListDestroy, ze_command_list_handle_t)                                                                    \
  X(zeCommandListClose, ze_command_list_handle_t)                                                                      \
  X(zeCommandListReset, ze_command_list_handle_t)                                                                      \
  X(zeCommandListAppendWriteGlobalTimestamp, ze_command_list_handle_t, uint64_t*, TSDNN_ZE_EVENTS)                     \
  X(zeCommandListAppendBarrier, ze_command_list_handle_t, TSDNN_ZE_EVENTS)                                             \
  X(zeCommandListAppendMemoryCopy, ze_command_list_handle_t, void*, const void*, size_t, TSDNN_ZE_EVENTS)              \
  X(zeCommandListAppendMemoryFill, ze_command_list_handle_t, void*, const void*, size_t, size_t, TSDNN_ZE_EVENTS)      \
  X(zeCommandListAppendWaitOnEvents, ze_command_list_handle_t, uint32_t, ze_event_handle_t*)                           \
  X(zeCommandListAppendLaunchKernel, ze_command_list_handle_t, ze_kernel_handle_t, const ze_group_count_t*,            \
    TSDNN_ZE_EVENTS)                                                                                                   \
  X(zeFenceCreate, ze_command_queue_handle_t, const ze_fence_desc_t*, ze_fence_handle_t*)                              \
  X(zeFenceDestroy, ze_fence_handle_t)                                                                                 \
  X(zeFenceHostSynchronize, ze_fence_handle_t, uint64_t)                                                               \
  X(zeEventPoolCreate, ze_context_handle_t, const ze_event_pool_desc_t*, uint32_t, ze_device_handle_t*,                \
    ze_event_pool_handle_t*)                                                                                           \
  X(zeEventPoolDestroy, ze_event_pool_handle_t)                                                                        \
  X(zeEventCreate, ze_event_pool_handle_t, const ze_event_desc_t*, ze_event_handle_t*)                                 \
  X(zeEventDestroy, ze_event_handle_t)                                                                                 \
  X(zeEventHostSignal, ze_event_handle_t)                                                                              \
  X(zeEventHostSynchronize, ze_event_handle_t, uint64_t)                                                               \
  X(zeEventHostReset, ze_event_handle_t)                                                                               \
  X(zeModuleCreate, ze_context_handle_t, ze_device_handle_t, const ze_module_desc_t*, ze_module_handle_t*,             \
    ze_module_build_log_handle_t*)                                                                                     \
  X(zeModuleDestroy, ze_module_handle_t)                                                                               \
  X(zeModuleGetNativeBinary, ze_module_handle_t, size_t*, uint8_t*)                                                    \
  X(zeModuleBuildLogDestroy, ze_module_build_log_handle_t)                                                             \
  X(zeModuleBuildLogGetString, ze_module_build_log_handle_t, size_t*, char*)                                           \
  X(zeKernelCreate, ze_module_handle_t, const ze_kernel_desc_t*, ze_kernel_handle_t*)                                  \
  X(zeKernelDestroy, ze_kernel_handle_t)                                                                               \
  X(zeKernelSetGroupSize, ze_kernel_handle_t, uint32_t, uint32_t, uint32_t)                                            \
  X(zeKernelSetArgumentValue, ze_kernel_handle_t, uint32_t, size_t, const void*)                                       \
  X(zeKernelGetProperties, ze_kernel_handle_t, ze_kernel_properties_t*)
