// A stream: an immediate command list with a barrier after each command, and beside it a queue for recorded lists.
#pragma once

#include "plan.h"
#include "tsdnn/waiter.h"

namespace tsdnn::ze {

// What the streams of a device share.
struct Commons {
  const std::shared_ptr<const Context> context;
  EventPools events{*context};
  StagingPool staging{[this](size_t size) { return context->Allocate(size, MemoryKind::kHost); }};
};

class ZeQueue : public Queue {
 public:
  struct Options {
    bool is_timed = false;
    // Native code's immediate list, to use in place of a new one.
    ze_command_list_handle_t foreign = nullptr;
  };

  ZeQueue(Commons& commons, Options options)
      : commons_(commons),
        is_timed_(options.is_timed),
        is_shared_(options.foreign),
        own_list_(options.foreign ? nullptr : commons.context->CreateImmediateList()),
        list_(options.foreign ? options.foreign : own_list_.get()) {}

  Timeline& timeline() override { return waiter_.timeline(); }

  Ticket Write(Binding destination, std::span<const std::byte> bytes) override {
    const auto staged = commons_.staging.Take(bytes.size());
    std::ranges::copy(bytes, staged.get());
    return SubmitCopy({.buffers = {destination}, .staged = staged}, ZeStorage::AddressOf(destination), staged.get(),
                      bytes.size());
  }

  Ticket Read(Binding source, std::span<std::byte> bytes) override {
    const auto staged = commons_.staging.Take(bytes.size());
    return SubmitCopy({.buffers = {source}, .staged = staged, .target = bytes}, staged.get(),
                      ZeStorage::AddressOf(source), bytes.size());
  }

  Ticket Copy(Binding destination, Binding source, size_t byte_length) override {
    return SubmitCopy({.buffers = {destination, source}}, ZeStorage::AddressOf(destination),
                      ZeStorage::AddressOf(source), byte_length);
  }

  Ticket Fill(Binding destination, uint8_t byte, size_t byte_length) override {
    std::byte* const start = ZeStorage::AddressOf(destination);
    return SubmitTransfer({.buffers = {destination}}, byte_length, [&] {
      Check(Ze().zeCommandListAppendMemoryFill(list_, start, &byte, sizeof byte, byte_length, nullptr, 0, nullptr),
            "fill");
    });
  }

  Ticket Run(const std::shared_ptr<Plan>& given, RunArguments& run) override {
    auto& plan = static_cast<ZePlan&>(*given);
    return Submit({.buffers = run.buffers, .plan = given}, [&](Command& command) {
      if (!is_timed_) command.recording = plan.TakeRecording(run);
      if (command.recording)
        Replay(command);
      else
        plan.Append(list_, run, StartStopwatch(command, plan.launch_count()));
    });
  }

  void Follow(Queue& leader) override {
    const SharedEvent mark = static_cast<ZeQueue&>(leader).Mark().second;
    Submit({.awaited = mark}, [&](Command&) { AppendWait(list_, mark.get()); });
  }

  void PrepareForExit() override { timeline().BlockUntilIdle(); }

  std::vector<double> LastTimes() override { return last_stopwatch_->Microseconds(commons_.context->properties); }

  NativeHandle handle() const override {
    is_shared_ = true;
    return ToHandle(list_);
  }

  Ticket Import(NativeHandle handle) override {
    const auto event = FromHandle<ze_event_handle_t>("handle", handle);
    return Submit({}, [&](Command&) { AppendWait(list_, event); });
  }

  std::pair<Ticket, std::shared_ptr<Event>> Export() override {
    const auto exported = std::make_shared<ExportedEvent>();
    const auto [ticket, mark] = Mark();
    exported->kept = mark;
    exported->handle = ToHandle(mark.get());
    return {ticket, exported};
  }

 private:
  struct ExportedEvent : Event {
    SharedEvent kept;
  };

  // A command in flight, with all that it uses: Level Zero counts no references.
  struct Command {
    std::optional<Error> Await() const {
      ze_result_t result = Synchronize(Ze().zeEventHostSynchronize, ended.get());
      // A list's last event may be signalled while the device is still reading the list.
      if (fence && result == ZE_RESULT_SUCCESS) result = Synchronize(Ze().zeFenceHostSynchronize, fence.get());
      if (result != ZE_RESULT_SUCCESS) return ResultError(result, "finish a command");
      std::copy_n(staged.get(), target.size(), target.data());
      return std::nullopt;
    }

    SharedEvent ended = nullptr;
    SharedEvent awaited = nullptr;
    std::vector<Binding> buffers = {};
    std::shared_ptr<std::byte> staged = nullptr;
    // Where a read's staged bytes go.
    std::span<std::byte> target = {};
    std::shared_ptr<Plan> plan = nullptr;
    std::shared_ptr<const Recording> recording = nullptr;
    Owned<ze_fence_handle_t> fence = nullptr;
    std::shared_ptr<const Stopwatch> stopwatch = nullptr;
  };

  template <typename Append>
  Ticket Submit(Command command, Append append) {
    if (!command.ended) command.ended = commons_.events.Take();
    // Native code may have appended commands without a barrier after them.
    if (is_shared_) AppendBarrier(list_);
    try {
      append(command);
    } catch (...) {
      // What was appended before the failure will run, but must not write to the caller's array.
      command.target = {};
      Finish(std::move(command));
      throw;
    }
    return Finish(std::move(command));
  }

  Ticket Finish(Command command) {
    try {
      AppendBarrier(list_, command.ended.get());
    } catch (...) {
      stranded_.push_back(std::move(command));
      throw;
    }
    return waiter_.Track(std::move(command));
  }

  // Drivers refuse empty transfers.
  template <typename Append>
  Ticket SubmitTransfer(Command transfer, size_t byte_length, Append append) {
    return Submit(std::move(transfer), [&](Command& command) {
      const Stopwatch* stopwatch = StartStopwatch(command, 1);
      if (byte_length > 0) Stopwatch::Time(stopwatch, 0, list_, append);
    });
  }

  Ticket SubmitCopy(Command command, void* destination, const void* source, size_t byte_length) {
    return SubmitTransfer(std::move(command), byte_length, [&] {
      Check(Ze().zeCommandListAppendMemoryCopy(list_, destination, source, byte_length, nullptr, 0, nullptr), "copy");
    });
  }

  // An empty command, and its event.
  std::pair<Ticket, SharedEvent> Mark() {
    const SharedEvent event = commons_.events.Take();
    return {Submit({.ended = event}, [](Command&) {}), event};
  }

  // Each wait is submitted after its signal, so this cannot deadlock where list and queue share a hardware engine.
  void Replay(Command& command) {
    const Recording& recording = *command.recording;
    if (!queue_) queue_ = commons_.context->CreateQueue();
    const ze_fence_desc_t description;
    auto fence = Create<ze_fence_handle_t>("create a fence", Ze().zeFenceCreate, queue_.get(), &description);
    AppendBarrier(list_, recording.start.get());
    ze_command_list_handle_t recorded = recording.list.get();
    Check(Ze().zeCommandQueueExecuteCommandLists(queue_.get(), 1, &recorded, fence.get()), "run a plan");
    command.fence = std::move(fence);
    AppendWait(list_, recording.end.get());
  }

  // Null unless the queue is timed.
  const Stopwatch* StartStopwatch(Command& command, size_t parts) {
    if (is_timed_) command.stopwatch = last_stopwatch_ = std::make_shared<Stopwatch>(commons_.staging, parts);
    return command.stopwatch.get();
  }

  Commons& commons_;
  const bool is_timed_;
  // Whether native code has the list too.
  mutable bool is_shared_;
  const Owned<ze_command_list_handle_t> own_list_;
  const ze_command_list_handle_t list_;
  Owned<ze_command_queue_handle_t> queue_;
  std::shared_ptr<const Stopwatch> last_stopwatch_;
  // Commands whose end cannot be known, since the driver refused their event. They keep what they use.
  std::deque<Command> stranded_;
  Waiter<Command> waiter_;
};

}  // namespace tsdnn::ze
