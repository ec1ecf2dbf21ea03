// An in-order command queue, and the thread that waits for its commands. Event callbacks would need no thread,
// but NVIDIA's driver calls them milliseconds late.
#pragma once

#include <condition_variable>
#include <cstring>
#include <deque>
#include <thread>

#include "plan.h"
#include "staging.h"

namespace tsdnn::ocl {

class ClQueue : public Queue {
 public:
  ClQueue(const Context& context, StagingPool& staging)
      : staging_(staging), queue_(context.CreateQueue()), waiter_([this] { AwaitCommands(); }) {}

  // A driver cannot cancel commands, so this waits for them.
  ~ClQueue() override {
    {
      std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_one();
    waiter_.join();
  }

  Timeline& timeline() override { return timeline_; }

  Ticket Write(Binding destination, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return Track({Mark()});
    const auto staged = staging_.Take(bytes.size());
    std::memcpy(staged.get(), bytes.data(), bytes.size());
    auto event = Enqueue("write", Cl().clEnqueueWriteBuffer, ClStorage::Of(destination), CL_FALSE, destination.offset,
                         bytes.size(), staged.get());
    return Track({.event = std::move(event), .buffers = {destination}, .staged = staged});
  }

  Ticket Read(Binding source, std::span<std::byte> bytes) override {
    if (bytes.empty()) return Track({Mark()});
    const auto staged = staging_.Take(bytes.size());
    auto event = Enqueue("read", Cl().clEnqueueReadBuffer, ClStorage::Of(source), CL_FALSE, source.offset, bytes.size(),
                         staged.get());
    return Track({.event = std::move(event), .buffers = {source}, .staged = staged, .target = bytes});
  }

  Ticket Copy(Binding destination, Binding source, size_t byte_length) override {
    if (byte_length == 0) return Track({Mark()});
    return Track({Enqueue("copy", Cl().clEnqueueCopyBuffer, ClStorage::Of(source), ClStorage::Of(destination),
                          source.offset, destination.offset, byte_length),
                  {destination, source}});
  }

  Ticket Fill(Binding destination, uint8_t byte, size_t byte_length) override {
    if (byte_length == 0) return Track({Mark()});
    // Drivers store one pattern at a time, so a word is faster than a byte where the range allows it.
    const uint32_t pattern = byte * 0x01010101u;
    const size_t pattern_size = (destination.offset | byte_length) % sizeof pattern == 0 ? sizeof pattern : 1;
    return Track({Enqueue("fill", Cl().clEnqueueFillBuffer, ClStorage::Of(destination), &pattern, pattern_size,
                          destination.offset, byte_length),
                  {destination}});
  }

  Ticket Run(const std::shared_ptr<Plan>& plan, RunArguments& arguments) override {
    Owned<cl_event> event;
    try {
      event.reset(static_cast<ClPlan&>(*plan).Enqueue(queue_.get(), arguments));
    } catch (...) {
      // The launches before the one that failed will run, but have no event to keep their buffers by.
      Cl().clFinish(queue_.get());
      throw;
    }
    return Track({.event = event ? std::move(event) : Mark(), .buffers = std::move(arguments.buffers), .plan = plan});
  }

  void Follow(Queue& leader) override {
    auto& other = static_cast<ClQueue&>(leader);
    const Owned<cl_event> mark = other.Mark();
    Cl().clFlush(other.queue_.get());
    const cl_event awaited = mark.get();
    cl_event barrier = nullptr;
    Check(Cl().clEnqueueBarrierWithWaitList(queue_.get(), 1, &awaited, &barrier), "wait for another stream");
    Track({Owned<cl_event>(barrier)});
  }

  void PrepareForExit() override { timeline_.BlockUntilIdle(); }

 private:
  // A command in flight, with all that it uses.
  struct Command {
    Owned<cl_event> event;
    std::vector<Binding> buffers = {};
    std::shared_ptr<Plan> plan = nullptr;
    std::shared_ptr<std::byte> staged = nullptr;
    // Where a read's staged bytes go.
    std::span<std::byte> target = {};
  };

  template <typename Function, typename... Arguments>
  Owned<cl_event> Enqueue(const char* action, Function enqueue, Arguments... arguments) {
    cl_event event = nullptr;
    Check(enqueue(queue_.get(), arguments..., 0, nullptr, &event), action);
    return Owned<cl_event>(event);
  }

  // The end of the commands so far. It also stands in for the empty commands that OpenCL refuses.
  Owned<cl_event> Mark() { return Enqueue("mark a place in a stream", Cl().clEnqueueMarkerWithWaitList); }

  Ticket Track(Command command) {
    Cl().clFlush(queue_.get());
    {
      std::lock_guard lock(mutex_);
      commands_.push_back(std::move(command));
    }
    changed_.notify_one();
    return timeline_.Issue();
  }

  void AwaitCommands() {
    while (std::optional<Command> command = NextCommand()) {
      std::optional<Error> error = Await(*command);
      command.reset();
      timeline_.EndNext(std::move(error));
    }
  }

  std::optional<Command> NextCommand() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closing_ || !commands_.empty(); });
    if (commands_.empty()) return std::nullopt;
    Command command = std::move(commands_.front());
    commands_.pop_front();
    return command;
  }

  static std::optional<Error> Await(const Command& command) {
    const cl_event event = command.event.get();
    if (const cl_int status = Cl().clWaitForEvents(1, &event); status != CL_SUCCESS) {
      const auto cause = Query<cl_int>(Cl().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
      return StatusError(cause < 0 ? cause : status, "finish a command");
    }
    std::copy_n(command.staged.get(), command.target.size(), command.target.data());
    return std::nullopt;
  }

  StagingPool& staging_;
  Owned<cl_command_queue> queue_;
  Timeline timeline_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Command> commands_;
  bool is_closing_ = false;
  std::thread waiter_;
};

}  // namespace tsdnn::ocl
