// A Level Zero device as a Device.
#pragma once

#include "queue.h"
#include "tsdnn/signal_guard.h"

namespace tsdnn::ze {

class ZeDevice : public Device {
 public:
  ZeDevice(std::shared_ptr<const Context> context, size_t load_threads)
      : load_threads_(load_threads), commons_{std::move(context)} {}

  Traits traits() const override {
    return {.memory_kinds = {MemoryKind::kDevice, MemoryKind::kHost, MemoryKind::kShared},
            .has_binaries = true,
            .has_timer = true,
            .handles = {{"driver", ToHandle(context().driver)},
                        {"device", ToHandle(context().device)},
                        {"context", ToHandle(context().get())}}};
  }

  size_t LoadThreads() const override { return load_threads_; }

  std::vector<std::shared_ptr<Kernel>> Load(const Code& code) override {
    const SignalGuard guard;
    const SharedModule module = BuildModule(context(), code);
    std::vector<std::shared_ptr<Kernel>> kernels;
    for (const Signature& signature : code.kernels) kernels.push_back(std::make_shared<ZeKernel>(module, signature));
    return kernels;
  }

  std::string BinaryOf(const Kernel& kernel) override { return static_cast<const ZeKernel&>(kernel).Binary(); }

  std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind kind) override {
    auto memory = context().Allocate(byte_length, kind);
    const auto storage = NewStorage(ToHandle(memory.get()), kind);
    storage->memory = std::move(memory);
    return storage;
  }

  std::shared_ptr<Storage> Borrow(DataHandle handle, size_t byte_length) override {
    if (handle.is_buffer) throw InvalidArgument("handle", "expected { pointer }, since Level Zero has no buffers");
    return NewStorage(handle.value, context().CheckForeign(reinterpret_cast<void*>(handle.value), byte_length));
  }

  std::shared_ptr<Plan> Record(PlanDescription description) override {
    return std::make_shared<ZePlan>(context(), commons_.events, std::move(description.launches));
  }

  std::shared_ptr<Queue> CreateQueue() override { return NewQueue({}); }
  std::shared_ptr<Queue> CreateTimedQueue() override { return NewQueue({.is_timed = true}); }

  std::shared_ptr<Queue> WrapQueue(NativeHandle list) override {
    return NewQueue({.foreign = FromHandle<ze_command_list_handle_t>("native", list)});
  }

 private:
  const Context& context() const { return *commons_.context; }

  std::shared_ptr<Queue> NewQueue(ZeQueue::Options options) { return std::make_shared<ZeQueue>(commons_, options); }

  std::shared_ptr<ZeStorage> NewStorage(NativeHandle address, MemoryKind kind) {
    auto storage = std::make_shared<ZeStorage>();
    storage->handle = {address};
    storage->kind = kind;
    storage->serial = ++last_serial_;
    return storage;
  }

  const size_t load_threads_;
  Commons commons_;
  int64_t last_serial_ = 0;
};

}  // namespace tsdnn::ze
