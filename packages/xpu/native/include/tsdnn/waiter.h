// The thread that waits for a queue's commands in their order, and ends them on the queue's timeline.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "tsdnn/timeline.h"

namespace tsdnn {

// A Command holds all that it uses. Its `std::optional<Error> Await()` blocks until it has ended.
template <typename Command>
class Waiter {
 public:
  // A driver cannot cancel commands, so this waits for them.
  ~Waiter() {
    {
      std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  Timeline& timeline() { return *timeline_; }

  // For the commands of other queues, which may outlive this one.
  std::shared_ptr<Timeline> ShareTimeline() const { return timeline_; }

  // Takes a command that the driver has been given.
  Ticket Track(Command command) {
    {
      std::lock_guard lock(mutex_);
      commands_.push_back(std::move(command));
    }
    changed_.notify_one();
    return timeline_->Issue();
  }

 private:
  void Serve() {
    while (std::optional<Command> command = Next()) {
      std::optional<Error> error = command->Await();
      command.reset();
      timeline_->EndNext(std::move(error));
    }
  }

  std::optional<Command> Next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closing_ || !commands_.empty(); });
    if (commands_.empty()) return std::nullopt;
    std::optional<Command> command = std::move(commands_.front());
    commands_.pop_front();
    return command;
  }

  const std::shared_ptr<Timeline> timeline_ = std::make_shared<Timeline>();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Command> commands_;
  bool is_closing_ = false;
  std::thread thread_{[this] { Serve(); }};
};

}  // namespace tsdnn
