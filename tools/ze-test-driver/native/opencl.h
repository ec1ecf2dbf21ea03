// The OpenCL device that compiles and runs the kernels. It shares the process's memory, so kernels take any pointer.
#pragma once

#include "ocl/native/api.h"

namespace tsdnn::ze {

using namespace ocl;

inline constexpr cl_uint kRequiredGroupSize = 0x11B1;

class OpenCl {
 public:
  // The first call opens the device, or throws.
  static const OpenCl& Get() {
    static const OpenCl instance;
    return instance;
  }

  template <typename Answer>
  Answer Query(cl_uint question) const {
    return QueryDevice<Answer>(device, question);
  }

  cl_device_id device = FindDevice();
  cl_context context = Cl().clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = Cl().clCreateCommandQueue(context, device, 0, nullptr);

#define TSDNN_FIND(name, type) std::add_pointer_t<type> name = Cl().library.Find<type>(#name);
  TSDNN_FIND(clCreateProgramWithIL, cl_program(cl_context, const void*, size_t, cl_int*))
  TSDNN_FIND(clGetKernelWorkGroupInfo, cl_int(cl_kernel, cl_device_id, cl_uint, TSDNN_ANSWER))
  TSDNN_FIND(clSetKernelArgSVMPointer, cl_int(cl_kernel, cl_uint, const void*))
#undef TSDNN_FIND

 private:
  static constexpr cl_ulong kFineGrainSystem = 1 << 2;

  template <typename Answer>
  static Answer QueryDevice(cl_device_id device, cl_uint question) {
    Answer answer{};
    Cl().clGetDeviceInfo(device, question, sizeof answer, &answer, nullptr);
    return answer;
  }

  // tools/with-runtimes shows the OpenCL loader one driver only.
  static cl_device_id FindDevice() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (Cl().clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS &&
        Cl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS &&
        QueryDevice<cl_ulong>(device, CL_DEVICE_SVM_CAPABILITIES) & kFineGrainSystem) {
      return device;
    }
    throw Error(kUnavailable, "the first OpenCL platform has no CPU device that shares system memory");
  }
};

}  // namespace tsdnn::ze
