// The CPU as a Device. It decides what runs on the calling thread and what goes to the pool.
#pragma once

#include "pool.h"

namespace tsdnn::cpu {

// All queues of a device feed one pool: each launch wants every core, so overlapping two would gain nothing.
class HostQueue : public Queue {
 public:
  HostQueue(std::shared_ptr<Pool> pool, size_t threads, bool is_timed)
      : pool_(std::move(pool)), threads_(threads), is_timed_(is_timed) {}

  Timeline& timeline() override { return pool_->timeline(); }

  // Whatever its size, a write has to copy its bytes at once; on an idle queue that copy is the only one.
  Ticket Write(Binding destination, std::span<const std::byte> bytes) override {
    const bool is_slow = TakeColdness(destination) && bytes.size() < kMaxColdWriteBytes;
    if (!is_slow && CanRunInline()) {
      CopyBytes(Address(destination), bytes);
      return kEnded;
    }
    return Submit({.transfer = [destination, staged = std::vector(bytes.begin(), bytes.end())] {
      CopyBytes(Address(destination), staged);
    }});
  }

  Ticket Read(Binding source, std::span<std::byte> bytes) override {
    return Transfer(source, bytes.size(), [=] { CopyBytes(bytes.data(), {Address(source), bytes.size()}); });
  }

  Ticket Copy(Binding destination, Binding source, size_t byte_length) override {
    return Transfer(destination, byte_length,
                    [=] { CopyBytes(Address(destination), {Address(source), byte_length}); });
  }

  Ticket Fill(Binding destination, uint8_t byte, size_t byte_length) override {
    return Transfer(destination, byte_length, [=] { std::memset(Address(destination), byte, byte_length); });
  }

  Ticket Run(const std::shared_ptr<Plan>& plan, RunArguments& arguments) override {
    const auto& host_plan = static_cast<const HostPlan&>(*plan);
    const double microseconds = host_plan.description.estimated_microseconds;
    bool is_cold = false;
    for (const Binding& buffer : arguments.buffers) is_cold |= TakeColdness(buffer);
    const bool may_be_inline = !is_cold && CanRunInline();
    if (may_be_inline && microseconds < kMaxInlineMicroseconds * threads_) {
      pool_->RunInline(host_plan, arguments, microseconds >= kMinSharedMicroseconds);
      return kEnded;
    }
    if (may_be_inline && HasProvedShort(host_plan) && borrowed_time_ < kMaxBorrowedTime) {
      const auto start = Clock::now();
      pool_->RunInline(host_plan, arguments, true);
      const auto time = Clock::now() - start;
      host_plan.last_time.store(time, std::memory_order_relaxed);
      borrowed_time_ += time;
      return kEnded;
    }
    borrowed_time_ = {};
    return Submit({std::static_pointer_cast<const HostPlan>(plan), std::move(arguments)});
  }

  void Follow(Queue&) override {}

  std::vector<double> LastTimes() override {
    std::vector<double> times;
    for (size_t end = 1; end < instants_->size(); end++) {
      times.push_back(std::chrono::duration<double, std::micro>((*instants_)[end] - (*instants_)[end - 1]).count());
    }
    return times;
  }

 private:
  // Below this for each thread, the hand-off to the pool and back would be a large part of a run.
  static constexpr double kMaxInlineMicroseconds = 100;
  // An estimate can be this many times too high, when the data is in the caches.
  static constexpr double kMaxOverestimate = 10;
  // Where a run has proved shorter than this, the hand-off would still add a tenth or more.
  static constexpr std::chrono::microseconds kMaxProvedTime{400};
  // After this much of such runs, one goes to the pool, so that a loop that awaits them lets the event loop turn.
  static constexpr std::chrono::milliseconds kMaxBorrowedTime{3};
  // Below this, passing cache lines between cores costs more than a second thread saves.
  static constexpr double kMinSharedMicroseconds = 2;
  // About a millisecond of the event loop's time, if the pages are new.
  static constexpr size_t kMaxInlineBytes = 4 << 20;
  // Staging a larger write would fault about as much memory in as the write itself.
  static constexpr size_t kMaxColdWriteBytes = 256 << 10;

  // A virtual machine can take 20 ms over a new huge page, so the command that meets one is left to the pool.
  static bool TakeColdness(const Binding& binding) {
    return std::exchange(static_cast<HostStorage&>(*binding.storage).is_cold, false);
  }

  static void CopyBytes(std::byte* destination, std::span<const std::byte> bytes) {
    std::copy(bytes.begin(), bytes.end(), destination);
  }

  // The estimate still counts, since the last run may have had smaller sizes.
  bool HasProvedShort(const HostPlan& plan) const {
    return plan.description.estimated_microseconds < kMaxOverestimate * kMaxInlineMicroseconds * threads_ &&
           plan.last_time.load(std::memory_order_relaxed) < kMaxProvedTime;
  }

  // Only the pool notes times.
  bool CanRunInline() { return !is_timed_ && timeline().IsIdle(); }

  Ticket Submit(Job job) {
    if (is_timed_) job.instants = instants_ = std::make_shared<Instants>();
    return pool_->Submit(std::move(job));
  }

  template <typename Body>
  Ticket Transfer(const Binding& place, size_t byte_length, Body body) {
    const bool is_slow = TakeColdness(place) || byte_length > kMaxInlineBytes;
    if (is_slow || !CanRunInline()) return Submit({.transfer = std::move(body)});
    body();
    return kEnded;
  }

  const std::shared_ptr<Pool> pool_;
  const size_t threads_;
  const bool is_timed_;
  Clock::duration borrowed_time_{};
  // Those of the last command.
  std::shared_ptr<Instants> instants_;
};

class HostDevice : public Device {
 public:
  HostDevice(size_t threads, size_t local_memory_bytes, Guard guard)
      : threads_(threads), guard_(guard), pool_(std::make_shared<Pool>(threads, local_memory_bytes)) {}

  // The kinds are all the same memory here, so that code which asks for one runs on any engine.
  Traits traits() const override {
    return {.memory_kinds = {MemoryKind::kHost, MemoryKind::kShared, MemoryKind::kDevice}, .has_timer = true};
  }

  size_t LoadThreads() const override { return 0; }

  std::vector<std::shared_ptr<Kernel>> Load(const Code& code) override {
    const auto pages = std::make_shared<Pages>(code.body.size(), kPage);
    std::memcpy(pages->data(), code.body.data(), code.body.size());
    pages->MakeExecutable();
    const Pages& local_memory = pool_->local_memory();
    std::vector<std::shared_ptr<Kernel>> kernels;
    for (const Signature& signature : code.kernels) {
      if (signature.buffer_count + signature.scalar_count > Grid::kMaxArguments) {
        throw Error(kBuildFailed, "the kernel " + signature.name + " has too many arguments");
      }
      auto kernel = std::make_shared<HostKernel>();
      kernel->code = pages;
      kernel->entry = reinterpret_cast<KernelEntry*>(pages->data() + signature.entry_offset);
      kernel->local_memory_offset = Place(local_memory, signature.local_memory_bytes, guard_) - local_memory.data();
      kernels.push_back(std::move(kernel));
    }
    return kernels;
  }

  std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind) override {
    return std::make_shared<OwnedStorage>(byte_length, heap_, guard_);
  }

  std::shared_ptr<Storage> Borrow(DataHandle handle, size_t byte_length) override {
    if (handle.is_buffer) throw InvalidArgument("handle", "expected a pointer, since the CPU has no buffer objects");
    FromHandle<void*>("handle", handle.value, byte_length);
    auto storage = std::make_shared<HostStorage>();
    storage->handle = handle;
    storage->kind = MemoryKind::kHost;
    return storage;
  }

  std::shared_ptr<Plan> Record(PlanDescription description) override {
    auto plan = std::make_shared<HostPlan>();
    plan->description = std::move(description);
    return plan;
  }

  std::shared_ptr<Queue> CreateQueue() override { return std::make_shared<HostQueue>(pool_, threads_, false); }
  std::shared_ptr<Queue> CreateTimedQueue() override { return std::make_shared<HostQueue>(pool_, threads_, true); }

 private:
  const size_t threads_;
  const Guard guard_;
  const std::shared_ptr<Heap> heap_ = std::make_shared<Heap>();
  const std::shared_ptr<Pool> pool_;
};

}  // namespace tsdnn::cpu
