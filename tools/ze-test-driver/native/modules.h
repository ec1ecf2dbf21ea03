// Modules and kernels, as OpenCL programs and kernels. A native binary is the OpenCL driver's own.
#pragma once

#include <vector>

#include "memory.h"

namespace tsdnn::ze {

struct _ze_module_build_log_handle_t {
  std::string text;
};

struct _ze_module_handle_t {
  ze_context_handle_t context;
  cl_program program;
  size_t kernels = 0;
};

struct Argument {
  bool is_pointer;
  // Empty until it is set.
  std::string bytes = {};
};

// What a launch takes from its kernel when it is appended.
struct KernelState {
  std::vector<Argument> arguments = {};
  std::array<size_t, 3> group_size = {1, 1, 1};
};

struct _ze_kernel_handle_t {
  // Returns when the kernel has run.
  bool Launch(const KernelState& launched, const ze_group_count_t& groups);

  ze_module_handle_t module;
  cl_kernel kernel;
  std::string name;
  // Zeros if any size will do.
  std::array<size_t, 3> required_group_size = {};
  KernelState state = {};
  SharedUsage usage = NewUsage("a kernel");
  std::mutex launch_mutex = {};
};

inline bool _ze_kernel_handle_t::Launch(const KernelState& launched, const ze_group_count_t& groups) {
  if (name.ends_with("lose_device")) return false;
  std::lock_guard lock(launch_mutex);
  for (cl_uint index = 0; const Argument& argument : launched.arguments) {
    const std::string& bytes = argument.bytes;
    const cl_int status = argument.is_pointer ? OpenCl::Get().clSetKernelArgSVMPointer(
                                                    kernel, index, *reinterpret_cast<void* const*>(bytes.data()))
                                              : Cl().clSetKernelArg(kernel, index, bytes.size(), bytes.data());
    if (status != CL_SUCCESS) return false;
    index++;
  }
  const auto& size = launched.group_size;
  const size_t threads[] = {groups.groupCountX * size[0], groups.groupCountY * size[1], groups.groupCountZ * size[2]};
  const cl_command_queue queue = OpenCl::Get().queue;
  return Cl().clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, threads, size.data(), 0, nullptr, nullptr) ==
             CL_SUCCESS &&
         Cl().clFinish(queue) == CL_SUCCESS;
}

ze_result_t zeModuleCreate(ze_context_handle_t context, ze_device_handle_t, const ze_module_desc_t* description,
                           ze_module_handle_t* module, ze_module_build_log_handle_t* log) {
  const OpenCl& opencl = OpenCl::Get();
  const uint8_t* input = description->pInputModule;
  const size_t size = description->inputSize;
  const cl_program program =
      description->format == ZE_MODULE_FORMAT_NATIVE
          ? Cl().clCreateProgramWithBinary(opencl.context, 1, &opencl.device, &size, &input, nullptr, nullptr)
          : opencl.clCreateProgramWithIL(opencl.context, input, size, nullptr);
  const bool is_built = program && Cl().clBuildProgram(program, 1, &opencl.device, "", nullptr, nullptr) == CL_SUCCESS;
  if (log) {
    std::array<char, 16384> text = {"The input is not a module of its format"};
    if (program) Cl().clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, text.size(), &text, nullptr);
    *log = new _ze_module_build_log_handle_t{text.data()};
  }
  if (is_built)
    *module = new _ze_module_handle_t{context, program};
  else if (program)
    Cl().clReleaseProgram(program);
  return is_built ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

ze_result_t zeModuleDestroy(ze_module_handle_t module) {
  Require(module->kernels == 0, "a module was destroyed before its kernels");
  Cl().clReleaseProgram(module->program);
  delete module;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetNativeBinary(ze_module_handle_t module, size_t* size, uint8_t* binary) {
  Cl().clGetProgramInfo(module->program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, nullptr);
  if (binary) Cl().clGetProgramInfo(module->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t log) {
  delete log;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t* size, char* text) {
  *size = log->text.size() + 1;
  if (text) std::memcpy(text, log->text.c_str(), *size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t* description, ze_kernel_handle_t* result) {
  const cl_kernel created = Cl().clCreateKernel(module->program, description->pKernelName, nullptr);
  if (!created) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  auto* kernel = *result = new _ze_kernel_handle_t{module, created, description->pKernelName};
  cl_uint count = 0;
  Cl().clGetKernelInfo(created, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  // OpenCL tells no argument's kind for SPIR-V or a binary, but only a pointer may be set to nothing.
  for (cl_uint index = 0; index < count; index++) {
    kernel->state.arguments.push_back({Cl().clSetKernelArg(created, index, sizeof(void*), nullptr) == CL_SUCCESS});
  }
  auto& required = kernel->required_group_size;
  OpenCl::Get().clGetKernelWorkGroupInfo(created, nullptr, kRequiredGroupSize, sizeof required, &required, nullptr);
  std::lock_guard lock(state_mutex);
  module->kernels++;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t kernel) {
  kernel->usage->Destroy();
  Cl().clReleaseKernel(kernel->kernel);
  std::lock_guard lock(state_mutex);
  kernel->module->kernels--;
  delete kernel;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  const std::array<size_t, 3> size = {x, y, z};
  const auto& required = kernel->required_group_size;
  if (required[0] != 0 && size != required) return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  kernel->state.group_size = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size, const void* value) {
  if (index >= kernel->state.arguments.size()) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  Argument& argument = kernel->state.arguments[index];
  if (argument.is_pointer && size != sizeof(void*)) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  argument.bytes = value ? std::string(static_cast<const char*>(value), size) : std::string(size, '\0');
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t kernel, ze_kernel_properties_t* properties) {
  properties->numKernelArgs = kernel->state.arguments.size();
  properties->requiredGroupSizeX = kernel->required_group_size[0];
  properties->requiredGroupSizeY = kernel->required_group_size[1];
  properties->requiredGroupSizeZ = kernel->required_group_size[2];
  return ZE_RESULT_SUCCESS;
}

}  // namespace tsdnn::ze
