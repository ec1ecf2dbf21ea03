// A CUDA context as a Device.
#pragma once

#include "queue.h"

namespace tsdnn::cuda {

class CudaDevice : public Device {
 public:
  CudaDevice(CUdevice device, CUcontext foreign, size_t load_threads)
      : load_threads_(load_threads),
        context_(std::make_shared<Context>(device, foreign)),
        allocator_(context_),
        staging_([this](size_t size) { return Pin(size); }) {}

  Traits traits() const override {
    return {
        .memory_kinds = allocator_.Kinds(),
        .has_binaries = true,
        .has_timer = true,
        .handles = {{"context", ToHandle(context_->get())}},
    };
  }

  size_t LoadThreads() const override { return load_threads_; }

  std::vector<std::shared_ptr<Kernel>> Load(const Code& code) override {
    const Current current(context_->get());
    const auto module = std::make_shared<Module>(*context_, code.format == "binary" ? code.body : Compile(code.body));
    std::vector<std::shared_ptr<Kernel>> kernels;
    for (const Signature& signature : code.kernels) kernels.push_back(std::make_shared<CudaKernel>(module, signature));
    return kernels;
  }

  std::string BinaryOf(const Kernel& kernel) override {
    return static_cast<const CudaKernel&>(kernel).module->binary();
  }

  std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind kind) override {
    return allocator_.Allocate(byte_length, kind);
  }

  std::shared_ptr<Storage> Borrow(DataHandle handle, size_t byte_length) override {
    return allocator_.Borrow(handle, byte_length);
  }

  std::shared_ptr<Plan> Record(PlanDescription description) override {
    return std::make_shared<CudaPlan>(std::move(description));
  }

  std::shared_ptr<Queue> CreateQueue() override { return MakeQueue<CudaQueue>(nullptr); }
  std::shared_ptr<Queue> CreateTimedQueue() override { return MakeQueue<TimedQueue>(nullptr); }

  std::shared_ptr<Queue> WrapQueue(NativeHandle handle) override {
    const auto stream = FromHandle<CUstream>("native", handle);
    const Current current(context_->get());
    CUcontext owner = nullptr;
    if (Cu().cuStreamGetCtx(stream, &owner) != CUDA_SUCCESS || owner != context_->get()) {
      throw InvalidArgument("native", "expected a CUstream of the engine's context");
    }
    return MakeQueue<CudaQueue>(stream);
  }

 private:
  template <typename Kind>
  std::shared_ptr<Queue> MakeQueue(CUstream foreign) {
    const Current current(context_->get());
    return std::make_shared<Kind>(*context_, staging_, foreign);
  }

  std::shared_ptr<std::byte> Pin(size_t size) {
    const auto storage = allocator_.Allocate(size, MemoryKind::kHost);
    return {storage, reinterpret_cast<std::byte*>(storage->handle.value)};
  }

  const size_t load_threads_;
  const std::shared_ptr<Context> context_;
  Allocator allocator_;
  StagingPool staging_;
};

}  // namespace tsdnn::cuda
