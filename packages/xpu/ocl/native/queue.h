// An in-order command queue, and the thread that waits for its commands. Event callbacks would need no thread,
// but NVIDIA's driver calls them milliseconds late.
#pragma once

#include <chrono>
#include <cstring>

#include "plan.h"
#include "staging.h"
#include "tsdnn/waiter.h"

namespace tsdnn::ocl {

struct ClEvent : Event {
  Owned<cl_event> event;
};

class ClQueue : public Queue {
 public:
  ClQueue(Owned<cl_command_queue> queue, cl_context context, StagingPool& staging, bool is_timed)
      : context_(context), staging_(staging), is_timed_(is_timed), queue_(std::move(queue)) {}

  Timeline& timeline() override { return waiter_.timeline(); }

  Ticket Write(Binding destination, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return Track({Mark()});
    const auto staged = staging_.Take(bytes.size());
    std::memcpy(staged.get(), bytes.data(), bytes.size());
    auto event = Transfer("write", &ClStorage::Write, destination, staged.get(), bytes.size());
    return Track({.event = std::move(event), .buffers = {destination}, .staged = staged});
  }

  Ticket Read(Binding source, std::span<std::byte> bytes) override {
    if (bytes.empty()) return Track({Mark()});
    const auto staged = staging_.Take(bytes.size());
    auto event = Transfer("read", &ClStorage::Read, source, staged.get(), bytes.size());
    return Track({.event = std::move(event), .buffers = {source}, .staged = staged, .target = bytes});
  }

  Ticket Copy(Binding destination, Binding source, size_t byte_length) override {
    if (byte_length == 0) return Track({Mark()});
    if (destination.storage->handle.is_buffer == source.storage->handle.is_buffer) {
      return Track({Transfer("copy", &ClStorage::Copy, destination, source, byte_length), {destination, source}});
    }
    // OpenCL has no command that copies between a buffer and a pointer to device memory.
    const auto staged = staging_.Take(byte_length);
    auto read = Transfer("copy", &ClStorage::Read, source, staged.get(), byte_length);
    Track({.event = std::move(read), .buffers = {source}, .staged = staged});
    auto written = Transfer("copy", &ClStorage::Write, destination, staged.get(), byte_length);
    return Track({.event = std::move(written), .buffers = {destination}, .staged = staged});
  }

  Ticket Fill(Binding destination, uint8_t byte, size_t byte_length) override {
    if (byte_length == 0) return Track({Mark()});
    return Track({Transfer("fill", &ClStorage::Fill, destination, byte, byte_length), {destination}});
  }

  Ticket Run(const std::shared_ptr<Plan>& plan, RunArguments& arguments) override {
    auto& launches = static_cast<ClPlan&>(*plan);
    Owned<cl_event> event;
    try {
      if (is_timed_)
        timed_events_ = launches.EnqueueWithEvents(queue_.get(), arguments);
      else
        event.reset(launches.Enqueue(queue_.get(), arguments));
    } catch (...) {
      // The launches before the one that failed will run, and need their buffers.
      Track({.event = Mark(), .buffers = std::move(arguments.buffers), .plan = plan});
      throw;
    }
    return Track({.event = event ? std::move(event) : Mark(), .buffers = std::move(arguments.buffers), .plan = plan});
  }

  void Follow(Queue& leader) override {
    auto& other = static_cast<ClQueue&>(leader);
    const Owned<cl_event> mark = other.Mark();
    Cl().clFlush(other.queue_.get());
    Track({.event = Barrier(mark.get()),
           .awaited = Retain(mark.get()),
           .leader = other.waiter_.ShareTimeline(),
           .leader_ticket = other.timeline().issued()});
  }

  std::vector<double> LastTimes() override {
    std::vector<double> times;
    for (const auto& event : std::exchange(timed_events_, {})) times.push_back(event ? MicrosecondsOf(event.get()) : 0);
    return times;
  }

  NativeHandle handle() const override { return ToHandle(queue_.get()); }

  Ticket Import(NativeHandle handle) override {
    const auto event = FromHandle<cl_event>("handle", handle);
    if (Query<cl_context>(Cl().clGetEventInfo, event, CL_EVENT_CONTEXT) != context_) {
      throw InvalidArgument("handle", "expected an event of the engine's context");
    }
    return Track({.event = Barrier(event), .awaited = Retain(event)});
  }

  std::pair<Ticket, std::shared_ptr<Event>> Export() override {
    const auto exported = std::make_shared<ClEvent>();
    exported->event = Mark();
    exported->handle = ToHandle(exported->event.get());
    return {Track({Retain(exported->event.get())}), exported};
  }

  void PrepareForExit() override { timeline().BlockUntilIdle(); }

 private:
  // A command in flight, with all that it uses.
  struct Command {
    Owned<cl_event> event;
    std::vector<Binding> buffers = {};
    std::shared_ptr<Plan> plan = nullptr;
    std::shared_ptr<std::byte> staged = nullptr;
    // Where a read's staged bytes go.
    std::span<std::byte> target = {};
    // What a barrier waits for: an event, and the queue whose place it marks. Not every driver passes errors on.
    Owned<cl_event> awaited = nullptr;
    std::shared_ptr<Timeline> leader = nullptr;
    Ticket leader_ticket = kEnded;
    std::vector<Owned<cl_event>>* failed_events = nullptr;

    std::optional<Error> Await() {
      std::optional<Error> error = Outcome(*this);
      if (!error) return std::nullopt;
      failed_events->push_back(std::move(event));
      failed_events->push_back(std::move(awaited));
      return error;
    }
  };

  // Calls one of the transfers of the storage in `at`.
  template <typename Method, typename... Arguments>
  Owned<cl_event> Transfer(const char* action, Method method, const Binding& at, const Arguments&... arguments) {
    cl_event event = nullptr;
    Check((ClStorage::Of(*at.storage).*method)(queue_.get(), at.offset, arguments..., &event), action);
    if (is_timed_) timed_events_.push_back(Retain(event));
    return Owned<cl_event>(event);
  }

  // The end of the commands so far. It also stands in for the empty commands that OpenCL refuses.
  Owned<cl_event> Mark() {
    cl_event event = nullptr;
    Check(Cl().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "mark a place in a stream");
    return Owned<cl_event>(event);
  }

  Owned<cl_event> Barrier(cl_event awaited) {
    cl_event barrier = nullptr;
    Check(Cl().clEnqueueBarrierWithWaitList(queue_.get(), 1, &awaited, &barrier), "wait for an event");
    return Owned<cl_event>(barrier);
  }

  static double MicrosecondsOf(cl_event event) {
    const auto start = Query<cl_ulong>(Cl().clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    const auto end = Query<cl_ulong>(Cl().clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    return std::chrono::duration<double, std::micro>(std::chrono::nanoseconds(std::max(start, end) - start)).count();
  }

  Ticket Track(Command command) {
    Cl().clFlush(queue_.get());
    command.failed_events = &failed_events_;
    return waiter_.Track(std::move(command));
  }

  static std::optional<Error> Outcome(const Command& command) {
    for (const cl_event event : {command.awaited.get(), command.event.get()}) {
      const cl_int status = event ? Cl().clWaitForEvents(1, &event) : CL_SUCCESS;
      if (status == CL_SUCCESS) continue;
      const auto cause = Query<cl_int>(Cl().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
      return StatusError(cause < 0 ? cause : status, "finish a command");
    }
    std::copy_n(command.staged.get(), command.target.size(), command.target.data());
    return command.leader ? command.leader->BlockUntil(command.leader_ticket) : std::nullopt;
  }

  const cl_context context_;
  StagingPool& staging_;
  const bool is_timed_;
  std::vector<Owned<cl_event>> timed_events_;
  Owned<cl_command_queue> queue_;
  // PoCL 3 still uses an event after it has reported its failure, and aborts if that is released.
  std::vector<Owned<cl_event>> failed_events_;
  Waiter<Command> waiter_;
};

}  // namespace tsdnn::ocl
