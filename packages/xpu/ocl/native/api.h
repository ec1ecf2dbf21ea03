// The part of OpenCL and its extensions that the adapter uses, declared here so that a build needs no SDK.
// The names are the specification's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tsdnn/library.h"

namespace tsdnn::ocl {

using cl_int = int32_t;
using cl_uint = uint32_t;
using cl_long = int64_t;
using cl_ulong = uint64_t;
using cl_platform_id = struct _cl_platform_id*;
using cl_device_id = struct _cl_device_id*;
using cl_context = struct _cl_context*;
using cl_command_queue = struct _cl_command_queue*;
using cl_mem = struct _cl_mem*;
using cl_program = struct _cl_program*;
using cl_kernel = struct _cl_kernel*;
using cl_event = struct _cl_event*;

inline constexpr cl_int CL_SUCCESS = 0;
inline constexpr cl_int CL_MEM_OBJECT_ALLOCATION_FAILURE = -4;
inline constexpr cl_int CL_OUT_OF_RESOURCES = -5;
inline constexpr cl_int CL_OUT_OF_HOST_MEMORY = -6;
inline constexpr cl_int CL_INVALID_WORK_GROUP_SIZE = -54;
inline constexpr cl_int CL_INVALID_BUFFER_SIZE = -61;

inline constexpr cl_uint CL_FALSE = 0;
inline constexpr cl_uint CL_TRUE = 1;
inline constexpr cl_ulong CL_DEVICE_TYPE_CPU = 1 << 1;
inline constexpr cl_ulong CL_DEVICE_TYPE_GPU = 1 << 2;
inline constexpr cl_ulong CL_DEVICE_TYPE_ALL = 0xFFFFFFFF;
inline constexpr cl_ulong CL_MEM_READ_WRITE = 1 << 0;
inline constexpr cl_ulong CL_MEM_ALLOC_HOST_PTR = 1 << 4;
inline constexpr cl_ulong CL_MEM_SVM_FINE_GRAIN_BUFFER = 1 << 10;
inline constexpr cl_ulong CL_DEVICE_SVM_COARSE_GRAIN_BUFFER = 1 << 0;
inline constexpr cl_ulong CL_DEVICE_SVM_FINE_GRAIN_BUFFER = 1 << 1;
inline constexpr cl_ulong CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0;
inline constexpr cl_ulong CL_QUEUE_PROFILING_ENABLE = 1 << 1;
inline constexpr cl_uint CL_UUID_SIZE_KHR = 16;
inline constexpr cl_ulong CL_MAP_READ = 1 << 0;
inline constexpr cl_ulong CL_MAP_WRITE = 1 << 1;

inline constexpr cl_uint CL_PLATFORM_NAME = 0x0902;
inline constexpr cl_uint CL_DEVICE_TYPE = 0x1000;
inline constexpr cl_uint CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002;
inline constexpr cl_uint CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004;
inline constexpr cl_uint CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010;
inline constexpr cl_uint CL_DEVICE_MAX_PARAMETER_SIZE = 0x1017;
inline constexpr cl_uint CL_DEVICE_MEM_BASE_ADDR_ALIGN = 0x1019;
inline constexpr cl_uint CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F;
inline constexpr cl_uint CL_DEVICE_LOCAL_MEM_SIZE = 0x1023;
inline constexpr cl_uint CL_DEVICE_AVAILABLE = 0x1027;
inline constexpr cl_uint CL_DEVICE_COMPILER_AVAILABLE = 0x1028;
inline constexpr cl_uint CL_DEVICE_NAME = 0x102B;
inline constexpr cl_uint CL_DEVICE_VENDOR = 0x102C;
inline constexpr cl_uint CL_DRIVER_VERSION = 0x102D;
inline constexpr cl_uint CL_DEVICE_EXTENSIONS = 0x1030;
inline constexpr cl_uint CL_DEVICE_PLATFORM = 0x1031;
inline constexpr cl_uint CL_DEVICE_SVM_CAPABILITIES = 0x1053;
inline constexpr cl_uint CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x1067;
inline constexpr cl_uint CL_DEVICE_UUID_KHR = 0x106A;
inline constexpr cl_uint CL_CONTEXT_DEVICES = 0x1081;
inline constexpr cl_uint CL_CONTEXT_PLATFORM = 0x1084;
inline constexpr cl_uint CL_QUEUE_CONTEXT = 0x1090;
inline constexpr cl_uint CL_QUEUE_DEVICE = 0x1091;
inline constexpr cl_uint CL_QUEUE_PROPERTIES = 0x1093;
inline constexpr cl_uint CL_MEM_SIZE = 0x1102;
inline constexpr cl_uint CL_MEM_CONTEXT = 0x1106;
inline constexpr cl_uint CL_PROGRAM_DEVICES = 0x1163;
inline constexpr cl_uint CL_PROGRAM_BINARY_SIZES = 0x1165;
inline constexpr cl_uint CL_PROGRAM_BINARIES = 0x1166;
inline constexpr cl_uint CL_PROGRAM_BUILD_LOG = 0x1183;
inline constexpr cl_uint CL_KERNEL_NUM_ARGS = 0x1191;
inline constexpr cl_uint CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196;
inline constexpr cl_uint CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C;
inline constexpr cl_uint CL_KERNEL_ARG_ADDRESS_PRIVATE = 0x119E;
inline constexpr cl_uint CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3;
inline constexpr cl_uint CL_EVENT_CONTEXT = 0x11D4;
inline constexpr cl_uint CL_BUFFER_CREATE_TYPE_REGION = 0x1220;
inline constexpr cl_uint CL_PROFILING_COMMAND_START = 0x1282;
inline constexpr cl_uint CL_PROFILING_COMMAND_END = 0x1283;
inline constexpr cl_uint CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000;
inline constexpr cl_uint CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001;
inline constexpr cl_uint CL_DEVICE_WARP_SIZE_NV = 0x4003;
inline constexpr cl_uint CL_DEVICE_WAVEFRONT_WIDTH_AMD = 0x4043;
inline constexpr cl_uint CL_DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108;
inline constexpr cl_uint CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL = 0x4190;
inline constexpr cl_uint CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL = 0x4191;
inline constexpr cl_uint CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4192;
inline constexpr cl_uint CL_MEM_TYPE_HOST_INTEL = 0x4197;
inline constexpr cl_uint CL_MEM_TYPE_DEVICE_INTEL = 0x4198;
inline constexpr cl_uint CL_MEM_TYPE_SHARED_INTEL = 0x4199;
inline constexpr cl_uint CL_MEM_ALLOC_TYPE_INTEL = 0x419A;
inline constexpr cl_uint CL_MEM_ALLOC_BASE_PTR_INTEL = 0x419B;
inline constexpr cl_uint CL_MEM_ALLOC_SIZE_INTEL = 0x419C;
inline constexpr cl_uint CL_MEM_ALLOC_DEVICE_INTEL = 0x419D;

// Every command that is enqueued ends with these: the events to wait for, and its own.
#define TSDNN_EVENTS cl_uint, const cl_event*, cl_event*
// Every query ends with these: the room for the answer, the answer, and its size.
#define TSDNN_ANSWER size_t, void*, size_t*

#define TSDNN_OPENCL_FUNCTIONS(X)                                                                                      \
  X(clGetPlatformIDs, cl_int(cl_uint, cl_platform_id*, cl_uint*))                                                      \
  X(clGetPlatformInfo, cl_int(cl_platform_id, cl_uint, TSDNN_ANSWER))                                                  \
  X(clGetExtensionFunctionAddressForPlatform, void*(cl_platform_id, const char*))                                      \
  X(clGetDeviceIDs, cl_int(cl_platform_id, cl_ulong, cl_uint, cl_device_id*, cl_uint*))                                \
  X(clGetDeviceInfo, cl_int(cl_device_id, cl_uint, TSDNN_ANSWER))                                                      \
  X(clCreateContext, cl_context(const intptr_t*, cl_uint, const cl_device_id*,                                         \
                                void (*)(const char*, const void*, size_t, void*), void*, cl_int*))                    \
  X(clGetContextInfo, cl_int(cl_context, cl_uint, TSDNN_ANSWER))                                                       \
  X(clRetainContext, cl_int(cl_context))                                                                               \
  X(clReleaseContext, cl_int(cl_context))                                                                              \
  X(clCreateCommandQueue, cl_command_queue(cl_context, cl_device_id, cl_ulong, cl_int*))                               \
  X(clGetCommandQueueInfo, cl_int(cl_command_queue, cl_uint, TSDNN_ANSWER))                                            \
  X(clRetainCommandQueue, cl_int(cl_command_queue))                                                                    \
  X(clReleaseCommandQueue, cl_int(cl_command_queue))                                                                   \
  X(clCreateBuffer, cl_mem(cl_context, cl_ulong, size_t, void*, cl_int*))                                              \
  X(clCreateSubBuffer, cl_mem(cl_mem, cl_ulong, cl_uint, const void*, cl_int*))                                        \
  X(clGetMemObjectInfo, cl_int(cl_mem, cl_uint, TSDNN_ANSWER))                                                         \
  X(clRetainMemObject, cl_int(cl_mem))                                                                                 \
  X(clReleaseMemObject, cl_int(cl_mem))                                                                                \
  X(clCreateProgramWithSource, cl_program(cl_context, cl_uint, const char**, const size_t*, cl_int*))                  \
  X(clCreateProgramWithBinary,                                                                                         \
    cl_program(cl_context, cl_uint, const cl_device_id*, const size_t*, const unsigned char**, cl_int*, cl_int*))      \
  X(clBuildProgram, cl_int(cl_program, cl_uint, const cl_device_id*, const char*, void (*)(cl_program, void*), void*)) \
  X(clGetProgramBuildInfo, cl_int(cl_program, cl_device_id, cl_uint, TSDNN_ANSWER))                                    \
  X(clGetProgramInfo, cl_int(cl_program, cl_uint, TSDNN_ANSWER))                                                       \
  X(clReleaseProgram, cl_int(cl_program))                                                                              \
  X(clCreateKernel, cl_kernel(cl_program, const char*, cl_int*))                                                       \
  X(clGetKernelInfo, cl_int(cl_kernel, cl_uint, TSDNN_ANSWER))                                                         \
  X(clGetKernelArgInfo, cl_int(cl_kernel, cl_uint, cl_uint, TSDNN_ANSWER))                                             \
  X(clSetKernelArg, cl_int(cl_kernel, cl_uint, size_t, const void*))                                                   \
  X(clReleaseKernel, cl_int(cl_kernel))                                                                                \
  X(clEnqueueWriteBuffer, cl_int(cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void*, TSDNN_EVENTS))        \
  X(clEnqueueReadBuffer, cl_int(cl_command_queue, cl_mem, cl_uint, size_t, size_t, void*, TSDNN_EVENTS))               \
  X(clEnqueueCopyBuffer, cl_int(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, TSDNN_EVENTS))               \
  X(clEnqueueFillBuffer, cl_int(cl_command_queue, cl_mem, const void*, size_t, size_t, size_t, TSDNN_EVENTS))          \
  X(clEnqueueMapBuffer, void*(cl_command_queue, cl_mem, cl_uint, cl_ulong, size_t, size_t, TSDNN_EVENTS, cl_int*))     \
  X(clEnqueueUnmapMemObject, cl_int(cl_command_queue, cl_mem, void*, TSDNN_EVENTS))                                    \
  X(clEnqueueNDRangeKernel,                                                                                            \
    cl_int(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*, const size_t*, TSDNN_EVENTS))           \
  X(clEnqueueMarkerWithWaitList, cl_int(cl_command_queue, TSDNN_EVENTS))                                               \
  X(clEnqueueBarrierWithWaitList, cl_int(cl_command_queue, TSDNN_EVENTS))                                              \
  X(clFlush, cl_int(cl_command_queue))                                                                                 \
  X(clFinish, cl_int(cl_command_queue))                                                                                \
  X(clWaitForEvents, cl_int(cl_uint, const cl_event*))                                                                 \
  X(clGetEventInfo, cl_int(cl_event, cl_uint, TSDNN_ANSWER))                                                           \
  X(clGetEventProfilingInfo, cl_int(cl_event, cl_uint, TSDNN_ANSWER))                                                  \
  X(clRetainEvent, cl_int(cl_event))                                                                                   \
  X(clReleaseEvent, cl_int(cl_event))

// From OpenCL 2.0.
#define TSDNN_SVM_FUNCTIONS(X)                                                                       \
  X(clSVMAlloc, void*(cl_context, cl_ulong, size_t, cl_uint))                                        \
  X(clSVMFree, void(cl_context, void*))                                                              \
  X(clSetKernelArgSVMPointer, cl_int(cl_kernel, cl_uint, const void*))                               \
  X(clEnqueueSVMMemcpy, cl_int(cl_command_queue, cl_uint, void*, const void*, size_t, TSDNN_EVENTS)) \
  X(clEnqueueSVMMemFill, cl_int(cl_command_queue, void*, const void*, size_t, size_t, TSDNN_EVENTS))

// From cl_intel_unified_shared_memory.
#define TSDNN_USM_FUNCTIONS(X)                                                                         \
  X(clHostMemAllocINTEL, void*(cl_context, const cl_ulong*, size_t, cl_uint, cl_int*))                 \
  X(clDeviceMemAllocINTEL, void*(cl_context, cl_device_id, const cl_ulong*, size_t, cl_uint, cl_int*)) \
  X(clSharedMemAllocINTEL, void*(cl_context, cl_device_id, const cl_ulong*, size_t, cl_uint, cl_int*)) \
  X(clMemFreeINTEL, cl_int(cl_context, void*))                                                         \
  X(clGetMemAllocInfoINTEL, cl_int(cl_context, const void*, cl_uint, TSDNN_ANSWER))                    \
  X(clSetKernelArgMemPointerINTEL, cl_int(cl_kernel, cl_uint, const void*))                            \
  X(clEnqueueMemcpyINTEL, cl_int(cl_command_queue, cl_uint, void*, const void*, size_t, TSDNN_EVENTS)) \
  X(clEnqueueMemFillINTEL, cl_int(cl_command_queue, void*, const void*, size_t, size_t, TSDNN_EVENTS))

#define TSDNN_FIND(name, type) std::add_pointer_t<type> name = library.Find<type>(#name);

struct Api {
  Library library{"libOpenCL.so.1"};
  TSDNN_OPENCL_FUNCTIONS(TSDNN_FIND)
};

// The first call opens the loader, or throws.
inline const Api& Cl() {
  static const Api api;
  return api;
}

// Apart from the rest, since an old loader lacks them.
struct SvmApi {
  const Library& library = Cl().library;
  TSDNN_SVM_FUNCTIONS(TSDNN_FIND)
};

// The loader does not export an extension's functions; each platform has its own.
struct ExtensionLibrary {
  template <typename Function>
  Function* Find(const char* name) const {
    void* function = Cl().clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!function) throw Error(kUnavailable, std::string("the driver has no function ") + name);
    return reinterpret_cast<Function*>(function);
  }

  cl_platform_id platform;
};

struct UsmApi {
  ExtensionLibrary library;
  TSDNN_USM_FUNCTIONS(TSDNN_FIND)
};

#undef TSDNN_FIND

}  // namespace tsdnn::ocl
