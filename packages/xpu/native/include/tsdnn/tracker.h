// The commands that a driver's queue has in flight, and the thread that waits for them in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "tsdnn/timeline.h"

namespace tsdnn {

// A `Command` holds all that it uses. Its `std::optional<Error> Await()` blocks until it has ended.
template <typename Command>
class Tracker {
 public:
  Tracker() : waiter_([this] { AwaitCommands(); }) {}

  // A driver cannot cancel commands, so this waits for them.
  ~Tracker() {
    {
      std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_one();
    waiter_.join();
  }

  Timeline& timeline() { return timeline_; }

  Ticket Track(Command command) {
    {
      std::lock_guard lock(mutex_);
      commands_.push_back(std::move(command));
    }
    changed_.notify_one();
    return timeline_.Issue();
  }

 private:
  void AwaitCommands() {
    while (std::optional<Command> command = NextCommand()) {
      std::optional<Error> error = command->Await();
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

  Timeline timeline_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Command> commands_;
  bool is_closing_ = false;
  std::thread waiter_;
};

}  // namespace tsdnn
