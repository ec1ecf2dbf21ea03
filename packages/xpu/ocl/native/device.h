// An OpenCL device as a Device.
#pragma once

#include "queue.h"
#include "tsdnn/signal_guard.h"

namespace tsdnn::ocl {

class ClDevice : public Device {
 public:
  // `memory` is usm, svm or buffers. Pointers are allocated at multiples of `alignment`.
  ClDevice(Context context, const std::string& memory, cl_uint alignment, size_t load_threads)
      : load_threads_(load_threads), alignment_(alignment), context_(std::move(context)), staging_(PinIn(context_)) {
    if (memory == "usm") pointers_ = std::make_shared<UnifiedMemory>(context_);
    if (memory == "svm") pointers_ = std::make_shared<VirtualMemory>(context_);
  }

  Traits traits() const override {
    return {
        .memory_kinds = pointers_ ? pointers_->kinds() : std::vector{MemoryKind::kDevice},
        .has_binaries = true,
        .has_timer = true,
        .handles = {{"platform", ToHandle(context_.platform())},
                    {"device", ToHandle(context_.device())},
                    {"context", ToHandle(context_.get())}},
    };
  }

  size_t LoadThreads() const override { return load_threads_; }

  std::vector<std::shared_ptr<Kernel>> Load(const Code& code) override {
    const SignalGuard guard;
    const std::shared_ptr<_cl_program> program = BuildProgram(context_, code);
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

  // PoCL compiles when it is asked for a binary.
  std::string BinaryOf(const Kernel& kernel) override {
    const SignalGuard guard;
    return ProgramBinary(static_cast<const ClKernel&>(kernel).program.get(), context_.device());
  }

  std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind kind) override {
    // OpenCL has no empty allocations.
    const size_t size = std::max<size_t>(byte_length, 1);
    if (!pointers_) return std::make_shared<ClStorage>(context_.CreateBuffer(CL_MEM_READ_WRITE, size));
    void* pointer = pointers_->Allocate(size, kind, alignment_);
    if (!pointer) throw Error(kOutOfMemory, "OpenCL has no room for " + std::to_string(size) + " more bytes");
    return std::make_shared<ClStorage>(pointers_, pointer, true);
  }

  std::shared_ptr<Storage> Borrow(DataHandle handle, size_t byte_length) override {
    if (handle.is_buffer) return BorrowBuffer(FromHandle<cl_mem>("handle", handle.value), byte_length);
    if (!pointers_) throw InvalidArgument("handle", "expected a buffer, since the engine's memory option is buffers");
    auto* pointer = reinterpret_cast<std::byte*>(handle.value);
    auto storage = std::make_shared<ClStorage>(pointers_, pointer, false);
    storage->kind = pointers_->Identify(pointer, byte_length);
    return storage;
  }

  std::shared_ptr<Plan> Record(PlanDescription description) override {
    return std::make_shared<ClPlan>(std::move(description));
  }

  std::shared_ptr<Queue> CreateQueue() override { return Adopt(context_.CreateQueue(), false); }

  std::shared_ptr<Queue> CreateTimedQueue() override {
    return Adopt(context_.CreateQueue(CL_QUEUE_PROFILING_ENABLE), true);
  }

  std::shared_ptr<Queue> WrapQueue(NativeHandle handle) override {
    const auto queue = FromHandle<cl_command_queue>("native", handle);
    const auto ask = Cl().clGetCommandQueueInfo;
    if (Query<cl_context>(ask, queue, CL_QUEUE_CONTEXT) != context_.get() ||
        Query<cl_device_id>(ask, queue, CL_QUEUE_DEVICE) != context_.device() ||
        Query<cl_ulong>(ask, queue, CL_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
      throw InvalidArgument("native", "expected an in-order queue of the engine's context and device");
    }
    return Adopt(Retain(queue), false);
  }

 private:
  std::shared_ptr<Queue> Adopt(Owned<cl_command_queue> queue, bool is_timed) {
    return std::make_shared<ClQueue>(std::move(queue), context_.get(), staging_, is_timed);
  }

  std::shared_ptr<Storage> BorrowBuffer(cl_mem buffer, size_t byte_length) const {
    if (Query<cl_context>(Cl().clGetMemObjectInfo, buffer, CL_MEM_CONTEXT) != context_.get()) {
      throw InvalidArgument("handle", "expected a buffer of the engine's context");
    }
    CheckRoom(byte_length, Query<size_t>(Cl().clGetMemObjectInfo, buffer, CL_MEM_SIZE));
    auto storage = std::make_shared<ClStorage>(Retain(buffer));
    storage->kind = MemoryKind::kDevice;
    return storage;
  }

  const size_t load_threads_;
  const cl_uint alignment_;
  const Context context_;
  StagingPool staging_;
  // Null where storages are buffers.
  std::shared_ptr<const PointerMemory> pointers_;
};

}  // namespace tsdnn::ocl
