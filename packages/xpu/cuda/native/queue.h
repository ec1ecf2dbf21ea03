// A CUDA stream as a Queue.
#pragma once

#include "command.h"
#include "plan.h"
#include "tsdnn/staging.h"
#include "tsdnn/waiter.h"

namespace tsdnn::cuda {

class CudaQueue : public Queue {
 public:
  // Without `foreign` it makes a stream of its own, for which the context must be current.
  CudaQueue(Context& context, StagingPool& staging, CUstream foreign = nullptr)
      : context_(context),
        staging_(staging),
        owned_(foreign ? nullptr : CreateStream()),
        stream_(foreign ? foreign : owned_.get()) {}

  Timeline& timeline() override { return waiter_.timeline(); }
  NativeHandle handle() const override { return ToHandle(stream_); }

  Ticket Write(Binding destination, std::span<const std::byte> bytes) override {
    const auto staged = bytes.empty() ? nullptr : staging_.Take(bytes.size());
    std::copy(bytes.begin(), bytes.end(), staged.get());
    return Transfer({.buffers = {destination}, .staged = staged}, PlaceOf(destination), {ToHandle(staged.get()), true},
                    bytes.size());
  }

  Ticket Read(Binding source, std::span<std::byte> bytes) override {
    const auto staged = bytes.empty() ? nullptr : staging_.Take(bytes.size());
    return Transfer({.buffers = {source}, .staged = staged, .target = bytes}, {ToHandle(staged.get()), true},
                    PlaceOf(source), bytes.size());
  }

  Ticket Copy(Binding destination, Binding source, size_t byte_length) override {
    return Transfer({.buffers = {destination, source}}, PlaceOf(destination), PlaceOf(source), byte_length);
  }

  Ticket Fill(Binding destination, uint8_t byte, size_t byte_length) override {
    return Submit({.buffers = {destination}}, [&](Command&) {
      if (byte_length > 0)
        Check(Cu().cuMemsetD8Async(PlaceOf(destination).address, byte, byte_length, stream_), "fill");
      AfterStep(false);
    });
  }

  Ticket Run(const std::shared_ptr<Plan>& plan, RunArguments& arguments) override {
    return Submit({.buffers = arguments.buffers, .plan = plan},
                  [&](Command&) { Start(static_cast<CudaPlan&>(*plan), arguments); });
  }

  void Follow(Queue& leader) override {
    const Current current(context_.get());
    WaitFor(RecordEvent(static_cast<CudaQueue&>(leader).stream_, CU_EVENT_DISABLE_TIMING).get());
  }

  Ticket Import(NativeHandle handle) override {
    const auto event = FromHandle<CUevent>("handle", handle);
    return Submit({}, [&](Command&) { WaitFor(event); });
  }

  // The driver lets an event be destroyed while it is pending, so the command need not keep it.
  std::pair<Ticket, std::shared_ptr<Event>> Export() override {
    const auto exported = std::make_shared<ExportedEvent>();
    const Ticket ticket =
        Submit({}, [&](Command&) { exported->event = RecordEvent(stream_, CU_EVENT_DISABLE_TIMING); });
    exported->handle = ToHandle(exported->event.get());
    return {ticket, exported};
  }

  void PrepareForExit() override {
    timeline().BlockUntilIdle();
    context_.FinishReleases();
  }

 protected:
  // A timed queue marks these places. A step is a transfer or a launch.
  virtual void BeforeCommand() {}
  virtual void AfterStep(bool /* was_empty */) {}
  virtual void Start(CudaPlan& plan, const RunArguments& run) { plan.Start(stream_, run); }

  CUstream stream() const { return stream_; }
  const Context& context() const { return context_; }

 private:
  struct ExportedEvent : Event {
    Owned<CUevent> event;
  };

  struct Place {
    CUdeviceptr address;
    bool is_host;
  };

  static Place PlaceOf(const Binding& binding) {
    return {AddressOf(*binding.storage, binding.offset), binding.storage->kind == MemoryKind::kHost};
  }

  void WaitFor(CUevent event) { Check(Cu().cuStreamWaitEvent(stream_, event, 0), "wait for an event"); }

  Ticket Transfer(Command transfer, Place to, Place from, size_t byte_length) {
    return Submit(std::move(transfer), [&](Command& command) {
      if (to.is_host && from.is_host) {
        // The driver's own copy between host addresses would block its caller until the stream had caught up.
        command.host_copy.reset(new HostCopy{reinterpret_cast<std::byte*>(to.address),
                                             {reinterpret_cast<const std::byte*>(from.address), byte_length}});
        Check(Cu().cuLaunchHostFunc(stream_, HostCopy::Run, command.host_copy.get()), "copy");
      } else if (byte_length > 0) {
        Check(Cu().cuMemcpyAsync(to.address, from.address, byte_length, stream_), "copy");
      }
      AfterStep(false);
    });
  }

  Ticket Submit(Command command, auto enqueue) {
    const Current current(context_.get());
    try {
      BeforeCommand();
      enqueue(command);
      command.end = RecordEvent(stream_, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
    } catch (...) {
      // What was enqueued before the failure will run, but has no event to keep its memory by.
      Cu().cuStreamSynchronize(stream_);
      throw;
    }
    command.context = context_.get();
    return waiter_.Track(std::move(command));
  }

  Context& context_;
  StagingPool& staging_;
  const Owned<CUstream> owned_;
  const CUstream stream_;
  Waiter<Command> waiter_;
};

// It launches a plan's kernels one by one, with an event between each two.
class TimedQueue : public CudaQueue {
 public:
  using CudaQueue::CudaQueue;

  std::vector<double> LastTimes() override {
    const Current current(context().get());
    std::vector<double> times;
    CUevent start = start_.get();
    for (const auto& end : ends_) {
      const float milliseconds =
          end ? Get("read its timer", Cu().cuEventElapsedTime, std::exchange(start, end.get()), end.get()) : 0;
      times.push_back(milliseconds * kMicrosecondsPerMillisecond);
    }
    return times;
  }

 private:
  static constexpr double kMicrosecondsPerMillisecond = 1000;

  void BeforeCommand() override {
    ends_.clear();
    start_ = RecordEvent(stream(), 0);
  }

  void AfterStep(bool was_empty) override { ends_.push_back(was_empty ? nullptr : RecordEvent(stream(), 0)); }

  void Start(CudaPlan& plan, const RunArguments& run) override {
    plan.StartEach(stream(), run, [this](bool was_empty) { AfterStep(was_empty); });
  }

  Owned<CUevent> start_;
  // Null for an empty launch.
  std::vector<Owned<CUevent>> ends_;
};

}  // namespace tsdnn::cuda
