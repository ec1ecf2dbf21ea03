// The driver's exports. The loader asks each for a table of functions, in the order of the official ze_ddi.h.
#include "lists.h"

namespace tsdnn::ze {
namespace {

// The loader hands over a zeroed table for a newer version than these functions, so its tail stays empty.
template <typename... Entries>
ze_result_t Fill([[maybe_unused]] void** table, Entries... entries) {
  ((*table++ = reinterpret_cast<void*>(+entries)), ...);
  return ZE_RESULT_SUCCESS;
}

constexpr void (*kNone)() = nullptr;

ze_result_t GetApiVersion(ze_driver_handle_t, uint32_t* version) {
  constexpr uint32_t kVersion1_2 = 0x10002;
  *version = kVersion1_2;
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetExtensions(ze_driver_handle_t, uint32_t* count, void*) {
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

#define TSDNN_TABLE(name, ...)                                                                                \
  extern "C" __attribute__((visibility("default"))) ze_result_t name##ProcAddrTable(uint32_t, void** table) { \
    return Fill(table __VA_OPT__(, ) __VA_ARGS__);                                                            \
  }

TSDNN_TABLE(zeGetGlobal, zeInit)
TSDNN_TABLE(zeGetDriver, zeDriverGet, GetApiVersion, zeDriverGetProperties, kNone, GetExtensions)
TSDNN_TABLE(zeGetDevice, zeDeviceGet, kNone, zeDeviceGetProperties, zeDeviceGetComputeProperties,
            zeDeviceGetModuleProperties, zeDeviceGetCommandQueueGroupProperties, zeDeviceGetMemoryProperties)
TSDNN_TABLE(zeGetContext, zeContextCreate, zeContextDestroy, kNone, kNone, zeContextMakeMemoryResident)
TSDNN_TABLE(zeGetMem, zeMemAllocShared, zeMemAllocDevice, zeMemAllocHost, zeMemFree, zeMemGetAllocProperties,
            zeMemGetAddressRange)
TSDNN_TABLE(zeGetCommandQueue, zeCommandQueueCreate, zeCommandQueueDestroy, zeCommandQueueExecuteCommandLists)
TSDNN_TABLE(zeGetCommandList, zeCommandListCreate, zeCommandListCreateImmediate, zeCommandListDestroy,
            zeCommandListClose, zeCommandListReset, zeCommandListAppendWriteGlobalTimestamp, zeCommandListAppendBarrier,
            kNone, zeCommandListAppendMemoryCopy, zeCommandListAppendMemoryFill, kNone, kNone, kNone, kNone, kNone,
            kNone, kNone, kNone, kNone, zeCommandListAppendWaitOnEvents, kNone, kNone, zeCommandListAppendLaunchKernel)
TSDNN_TABLE(zeGetFence, zeFenceCreate, zeFenceDestroy, zeFenceHostSynchronize)
TSDNN_TABLE(zeGetEventPool, zeEventPoolCreate, zeEventPoolDestroy)
TSDNN_TABLE(zeGetEvent, zeEventCreate, zeEventDestroy, zeEventHostSignal, zeEventHostSynchronize, kNone,
            zeEventHostReset)
TSDNN_TABLE(zeGetModule, zeModuleCreate, zeModuleDestroy, kNone, zeModuleGetNativeBinary)
TSDNN_TABLE(zeGetModuleBuildLog, zeModuleBuildLogDestroy, zeModuleBuildLogGetString)
TSDNN_TABLE(zeGetKernel, zeKernelCreate, zeKernelDestroy, kNone, zeKernelSetGroupSize, kNone, kNone,
            zeKernelSetArgumentValue, kNone, kNone, kNone, zeKernelGetProperties)

}  // namespace tsdnn::ze
