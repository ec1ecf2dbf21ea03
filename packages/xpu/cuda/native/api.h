// The part of the CUDA driver API that the adapter uses, declared here so that a build needs no toolkit.
// The names are those of cuda.h, and for functions those of the driver's symbols. CUDA 11.4 has them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tsdnn/library.h"

namespace tsdnn::cuda {

using CUresult = int;
using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;
using CUevent = struct CUevent_st*;
using CUlinkState = struct CUlinkState_st*;
using CUmodule = struct CUmod_st*;
using CUfunction = struct CUfunc_st*;
using CUgraph = struct CUgraph_st*;
using CUgraphNode = struct CUgraphNode_st*;
using CUgraphExec = struct CUgraphExec_st*;
using CUmemoryPool = struct CUmemPoolHandle_st*;

inline constexpr int CUDA_SUCCESS = 0;
inline constexpr int CUDA_ERROR_OUT_OF_MEMORY = 2;
inline constexpr int CUDA_ERROR_NOT_READY = 600;

inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7;
inline constexpr int CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10;
inline constexpr int CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
inline constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
inline constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
inline constexpr int CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89;
inline constexpr int CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97;
inline constexpr int CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115;

inline constexpr int CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
inline constexpr int CU_POINTER_ATTRIBUTE_IS_MANAGED = 8;
inline constexpr int CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;
inline constexpr int CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11;
inline constexpr int CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12;
inline constexpr int CU_MEMORYTYPE_HOST = 1;
inline constexpr int CU_MEMORYTYPE_DEVICE = 2;
inline constexpr int CU_MEMHOSTALLOC_DEVICEMAP = 2;
inline constexpr int CU_MEM_ATTACH_GLOBAL = 1;
inline constexpr int CU_MEM_ALLOCATION_TYPE_PINNED = 1;
inline constexpr int CU_MEM_LOCATION_TYPE_DEVICE = 1;
inline constexpr int CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4;

inline constexpr int CU_STREAM_NON_BLOCKING = 1;
inline constexpr int CU_EVENT_BLOCKING_SYNC = 1;
inline constexpr int CU_EVENT_DISABLE_TIMING = 2;

inline constexpr int CU_JIT_ERROR_LOG_BUFFER = 5;
inline constexpr int CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;
inline constexpr int CU_JIT_INPUT_PTX = 1;
inline constexpr int CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

inline constexpr int CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0;
inline constexpr int CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 = 11;
inline constexpr int CU_TENSOR_MAP_INTERLEAVE_NONE = 0;
inline constexpr int CU_TENSOR_MAP_SWIZZLE_NONE = 0;
inline constexpr int CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2;
inline constexpr int CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0;

inline constexpr int CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6;
inline constexpr int CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1;
inline constexpr int CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1;

struct CUuuid {
  unsigned char bytes[16];
};

struct CUmemLocation {
  int type;
  int id;
};

struct CUmemPoolProps {
  int allocType;
  int handleTypes;
  CUmemLocation location;
  void* win32SecurityAttributes;
  unsigned char zeros[64];
};

struct CUDA_KERNEL_NODE_PARAMS_v1 {
  CUfunction func;
  unsigned gridDimX;
  unsigned gridDimY;
  unsigned gridDimZ;
  unsigned blockDimX;
  unsigned blockDimY;
  unsigned blockDimZ;
  unsigned sharedMemBytes;
  void** kernelParams;
  void** extra;
};

struct CUtensorMap {
  alignas(128) uint64_t opaque[16];
};

struct CUlaunchAttribute {
  int id;
  char pad[4];
  // A union, of which only the first integer is used.
  alignas(8) int value[16];
};

struct CUlaunchConfig {
  unsigned gridDimX;
  unsigned gridDimY;
  unsigned gridDimZ;
  unsigned blockDimX;
  unsigned blockDimY;
  unsigned blockDimZ;
  unsigned sharedMemBytes;
  CUstream hStream;
  CUlaunchAttribute* attrs;
  unsigned numAttrs;
};

struct CUgraphEdgeData {
  unsigned char from_port;
  unsigned char to_port;
  unsigned char type;
  unsigned char zeros[5];
};

// Each function's name and parameters. All return a CUresult.
#define TSDNN_CUDA_FUNCTIONS(X)                                                                                 \
  X(cuInit, unsigned)                                                                                           \
  X(cuDriverGetVersion, int*)                                                                                   \
  X(cuGetErrorName, CUresult, const char**)                                                                     \
  X(cuGetErrorString, CUresult, const char**)                                                                   \
  X(cuDeviceGetCount, int*)                                                                                     \
  X(cuDeviceGet, CUdevice*, int)                                                                                \
  X(cuDeviceGetName, char*, int, CUdevice)                                                                      \
  X(cuDeviceGetUuid_v2, CUuuid*, CUdevice)                                                                      \
  X(cuDeviceGetAttribute, int*, int, CUdevice)                                                                  \
  X(cuDeviceTotalMem_v2, size_t*, CUdevice)                                                                     \
  X(cuDevicePrimaryCtxRetain, CUcontext*, CUdevice)                                                             \
  X(cuCtxPushCurrent_v2, CUcontext)                                                                             \
  X(cuCtxPopCurrent_v2, CUcontext*)                                                                             \
  X(cuCtxGetDevice, CUdevice*)                                                                                  \
  X(cuMemGetInfo_v2, size_t*, size_t*)                                                                          \
  X(cuMemAlloc_v2, CUdeviceptr*, size_t)                                                                        \
  X(cuMemAllocManaged, CUdeviceptr*, size_t, unsigned)                                                          \
  X(cuMemFree_v2, CUdeviceptr)                                                                                  \
  X(cuMemHostAlloc, void**, size_t, unsigned)                                                                   \
  X(cuMemFreeHost, void*)                                                                                       \
  X(cuMemPoolCreate, CUmemoryPool*, const CUmemPoolProps*)                                                      \
  X(cuMemPoolSetAttribute, CUmemoryPool, int, void*)                                                            \
  X(cuMemPoolDestroy, CUmemoryPool)                                                                             \
  X(cuMemAllocFromPoolAsync, CUdeviceptr*, size_t, CUmemoryPool, CUstream)                                      \
  X(cuMemFreeAsync, CUdeviceptr, CUstream)                                                                      \
  X(cuPointerGetAttributes, unsigned, int*, void**, CUdeviceptr)                                                \
  X(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                                  \
  X(cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                                              \
  X(cuStreamCreate, CUstream*, unsigned)                                                                        \
  X(cuStreamGetCtx, CUstream, CUcontext*)                                                                       \
  X(cuStreamWaitEvent, CUstream, CUevent, unsigned)                                                             \
  X(cuLaunchHostFunc, CUstream, void (*)(void*), void*)                                                         \
  X(cuStreamSynchronize, CUstream)                                                                              \
  X(cuStreamDestroy_v2, CUstream)                                                                               \
  X(cuEventCreate, CUevent*, unsigned)                                                                          \
  X(cuEventRecord, CUevent, CUstream)                                                                           \
  X(cuEventQuery, CUevent)                                                                                      \
  X(cuEventSynchronize, CUevent)                                                                                \
  X(cuEventElapsedTime, float*, CUevent, CUevent)                                                               \
  X(cuEventDestroy_v2, CUevent)                                                                                 \
  X(cuLinkCreate_v2, unsigned, int*, void**, CUlinkState*)                                                      \
  X(cuLinkAddData_v2, CUlinkState, int, void*, size_t, const char*, unsigned, int*, void**)                     \
  X(cuLinkComplete, CUlinkState, void**, size_t*)                                                               \
  X(cuLinkDestroy, CUlinkState)                                                                                 \
  X(cuModuleLoadDataEx, CUmodule*, const void*, unsigned, int*, void**)                                         \
  X(cuModuleGetFunction, CUfunction*, CUmodule, const char*)                                                    \
  X(cuModuleUnload, CUmodule)                                                                                   \
  X(cuFuncGetAttribute, int*, int, CUfunction)                                                                  \
  X(cuFuncSetAttribute, CUfunction, int, int)                                                                   \
  X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
    void**, void**)                                                                                             \
  X(cuGraphCreate, CUgraph*, unsigned)                                                                          \
  X(cuGraphAddKernelNode, CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_KERNEL_NODE_PARAMS_v1*) \
  X(cuGraphDestroy, CUgraph)                                                                                    \
  X(cuGraphInstantiateWithFlags, CUgraphExec*, CUgraph, unsigned long long)                                     \
  X(cuGraphExecKernelNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v1*)                \
  X(cuGraphLaunch, CUgraphExec, CUstream)                                                                       \
  X(cuGraphExecDestroy, CUgraphExec)

// These may be null before CUDA 12.4.
#define TSDNN_CUDA_OPTIONAL_FUNCTIONS(X)                                                                           \
  X(cuFuncGetParamInfo, CUfunction, size_t, size_t*, size_t*)                                                      \
  X(cuLaunchKernelEx, const CUlaunchConfig*, CUfunction, void**, void**)                                           \
  X(cuGraphAddDependencies_v2, CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData*, size_t)    \
  X(cuTensorMapEncodeTiled, CUtensorMap*, int, uint32_t, void*, const uint64_t*, const uint64_t*, const uint32_t*, \
    const uint32_t*, int, int, int, int)                                                                           \
  X(cuTensorMapEncodeIm2col, CUtensorMap*, int, uint32_t, void*, const uint64_t*, const uint64_t*, const int*,     \
    const int*, uint32_t, uint32_t, const uint32_t*, int, int, int, int)

struct Api {
  Library library{"libcuda.so.1"};
#define TSDNN_FIND(name, ...) CUresult (*name)(__VA_ARGS__) = library.Find<CUresult(__VA_ARGS__)>(#name);
  TSDNN_CUDA_FUNCTIONS(TSDNN_FIND)
#undef TSDNN_FIND
#define TSDNN_FIND(name, ...) CUresult (*name)(__VA_ARGS__) = library.TryFind<CUresult(__VA_ARGS__)>(#name);
  TSDNN_CUDA_OPTIONAL_FUNCTIONS(TSDNN_FIND)
#undef TSDNN_FIND
};

// The first call opens the driver, or throws.
inline const Api& Cu() {
  static const Api api;
  return api;
}

}  // namespace tsdnn::cuda
