// Builds programs from source or a binary, and checks their kernels against the signatures.
#pragma once

#include <algorithm>

#include "calls.h"
#include "tsdnn/arguments.h"

namespace tsdnn::ocl {

struct ClKernel : Kernel {
  Owned<cl_kernel> Instantiate() const {
    return Create("create a kernel", Cl().clCreateKernel, program.get(), signature.name.c_str());
  }

  // The kernels of one program share it.
  std::shared_ptr<_cl_program> program;
  Signature signature;
};

inline Owned<cl_program> ReadProgram(const Context& context, const Code& code) {
  const char* text = code.body.c_str();
  if (code.format != "binary") {
    return Create("read a program", Cl().clCreateProgramWithSource, context.get(), 1, &text, nullptr);
  }
  const cl_device_id device = context.device();
  const size_t size = code.body.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  try {
    return Create("read a binary", Cl().clCreateProgramWithBinary, context.get(), 1, &device, &size, &bytes, nullptr);
  } catch (const Error& error) {
    throw Error(kBuildFailed, "the binary is not one for this device and driver", error.what());
  }
}

inline Owned<cl_program> BuildProgram(const Context& context, const Code& code) {
  auto program = ReadProgram(context, code);
  const cl_device_id device = context.device();
  const bool is_ordinary =
      std::ranges::any_of(code.kernels, [](const Signature& kernel) { return !!kernel.parameters; });
  // No option that trades accuracy for speed.
  const char* options = is_ordinary ? "-cl-std=CL1.2 -cl-kernel-arg-info" : "-cl-std=CL1.2";
  const cl_int status = Cl().clBuildProgram(program.get(), 1, &device, options, nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  throw Error(kBuildFailed, StatusError(status, "build a program").what(),
              QueryText(Cl().clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG));
}

// A program has a place for a binary for each device of its context, which may be native code's and have several.
inline std::string ProgramBinary(cl_program program, cl_device_id device) {
  const auto devices = QueryList<cl_device_id>(Cl().clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = QueryList<size_t>(Cl().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const size_t position = std::ranges::find(devices, device) - devices.begin();
  if (position >= sizes.size() || sizes[position] == 0) throw Unimplemented("binary for this program");
  std::vector<std::string> binaries(sizes.size());
  std::vector<char*> places;
  for (size_t index = 0; index < sizes.size(); index++) {
    binaries[index].resize(sizes[index]);
    places.push_back(binaries[index].data());
  }
  Check(Cl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr),
        "give a program's binary");
  return std::move(binaries[position]);
}

// A driver would follow a value that it takes for a buffer. It may not know the address spaces of a binary's kernels.
inline bool Matches(cl_kernel kernel, cl_uint index, Parameter parameter) {
  const auto space = Query<cl_uint>(Cl().clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const Parameter::Kind kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? Parameter::kValue
                               : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Parameter::kLocalMemory
                                                                      : Parameter::kBuffer;
  if (space != 0 && kind != parameter.kind) return false;
  if (parameter.kind != Parameter::kValue) return true;
  const std::vector<std::byte> zeros(parameter.value_bytes);
  return Cl().clSetKernelArg(kernel, index, zeros.size(), zeros.data()) == CL_SUCCESS;
}

inline void CheckSignature(const ClKernel& kernel) {
  const Signature& signature = kernel.signature;
  const std::string& name = signature.name;
  const auto& parameters = signature.parameters;
  Owned<cl_kernel> instance;
  try {
    instance = kernel.Instantiate();
  } catch (const Error& error) {
    throw Error(kBuildFailed, "the program has no usable kernel " + name, error.what());
  }
  CheckArgumentCount(signature, Query<cl_uint>(Cl().clGetKernelInfo, instance.get(), CL_KERNEL_NUM_ARGS));
  for (cl_uint index = 0; parameters && index < parameters->size(); index++) {
    if (Matches(instance.get(), index, (*parameters)[index])) continue;
    throw Error(kBuildFailed, "parameter " + std::to_string(index) + " of the kernel " + name +
                                  " differs from its signature's in size or address space");
  }
}

}  // namespace tsdnn::ocl
