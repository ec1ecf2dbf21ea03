// An OpenCL device as a Device: it builds programs and makes everything else.
#pragma once

#include "queue.h"
#include "tsdnn/signal_guard.h"

namespace tsdnn::ocl {

class ClDevice : public Device {
 public:
  ClDevice(cl_device_id device, size_t load_threads)
      : load_threads_(load_threads), context_(device), staging_(context_) {}

  size_t LoadThreads() const override { return load_threads_; }

  std::vector<std::shared_ptr<Kernel>> Load(const Code& code) override {
    const SignalGuard guard;
    const std::shared_ptr<_cl_program> program = Build(code.body);
    std::vector<std::shared_ptr<Kernel>> kernels;
    for (const Signature& signature : code.kernels) {
      auto kernel = std::make_shared<ClKernel>();
      kernel->program = program;
      kernel->signature = signature;
      CheckSignature(*kernel);
      kernels.push_back(std::move(kernel));
    }
    return kernels;
  }

  std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind) override {
    auto storage = std::make_shared<ClStorage>();
    // OpenCL has no empty buffers.
    storage->buffer = context_.CreateBuffer(CL_MEM_READ_WRITE, std::max<size_t>(byte_length, 1));
    storage->serial = ++last_serial_;
    return storage;
  }

  std::shared_ptr<Plan> Record(PlanDescription description) override {
    return std::make_shared<ClPlan>(std::move(description));
  }

  std::shared_ptr<Queue> CreateQueue() override { return std::make_shared<ClQueue>(context_, staging_); }

 private:
  Owned<cl_program> Build(const std::string& source) const {
    const char* text = source.c_str();
    auto program = Create("read a program", Cl().clCreateProgramWithSource, context_.get(), 1, &text, nullptr);
    const cl_device_id device = context_.device();
    // No option that trades accuracy for speed.
    const cl_int status = Cl().clBuildProgram(program.get(), 1, &device, "-cl-std=CL1.2", nullptr, nullptr);
    if (status == CL_SUCCESS) return program;
    throw Error(kBuildFailed, StatusError(status, "build a program").what(),
                QueryText(Cl().clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG));
  }

  static void CheckSignature(const ClKernel& kernel) {
    const Signature& signature = kernel.signature;
    Owned<cl_kernel> instance;
    try {
      instance = kernel.Instantiate();
    } catch (const Error& error) {
      throw Error(kBuildFailed, "the program has no usable kernel " + signature.name, error.what());
    }
    const size_t expected = 2 * signature.buffer_count + signature.scalar_count;
    const size_t found = Query<cl_uint>(Cl().clGetKernelInfo, instance.get(), CL_KERNEL_NUM_ARGS);
    if (found == expected) return;
    throw Error(kBuildFailed, "the kernel " + signature.name + " takes " + std::to_string(found) +
                                  " arguments, but its signature makes " + std::to_string(expected));
  }

  const size_t load_threads_;
  const Context context_;
  StagingPool staging_;
  int64_t last_serial_ = 0;
};

}  // namespace tsdnn::ocl
