// The thread behind a queue or an immediate list. Of the commands that may run, it takes the newest, so that a missing
// barrier gives wrong results here as it could on a GPU.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "events.h"

namespace tsdnn::ze {

struct Command {
  // It returns false if the device is lost.
  std::function<bool()> work = nullptr;
  std::vector<SharedUsage> uses = {};
  std::vector<const Flag*> waits = {};
  Flag* signal = nullptr;
  bool follows_earlier = false;
  bool precedes_later = false;
};

class Executor {
 public:
  explicit Executor(ze_context_handle_t context) : context_(context), thread_([this] { Serve(); }) {}

  ~Executor() {
    {
      std::lock_guard lock(state_mutex);
      Require(commands_.empty() && !is_working_, "a queue or list was destroyed while the device was using it");
      is_closing_ = true;
    }
    state_changed.notify_all();
    thread_.join();
  }

  // The caller holds the lock.
  void Submit(const Command& command) {
    if (context_->is_lost) return;
    for (const SharedUsage& usage : command.uses) {
      Require(usage->exists, std::string(usage->kind) + " was destroyed before a command that needs it was submitted");
      usage->pending++;
    }
    commands_.push_back(command);
    state_changed.notify_all();
  }

  // Drops the waiting commands of a lost device. The caller holds the lock.
  void Abandon() {
    for (const Command& command : commands_) Release(command);
    commands_.clear();
  }

  // Those of the process, under the lock.
  static std::set<Executor*>& All() {
    static auto& all = *new std::set<Executor*>;
    return all;
  }

 private:
  using Position = std::deque<Command>::iterator;

  void Serve() {
    std::unique_lock lock(state_mutex);
    All().insert(this);
    while (true) {
      Position next;
      state_changed.wait(lock, [&] { return (next = FindReady()) != commands_.end() || is_closing_; });
      if (is_closing_) break;
      const Command command = std::move(*next);
      commands_.erase(next);
      Run(command, lock);
    }
    All().erase(this);
  }

  void Run(const Command& command, std::unique_lock<std::mutex>& lock) {
    if (command.work) {
      is_working_ = true;
      lock.unlock();
      const bool survived = command.work();
      lock.lock();
      is_working_ = false;
      if (!survived) LoseDevice();
    }
    Release(command);
    if (command.signal && !context_->is_lost) {
      Require(!command.signal->is_set, "an event or fence was signalled again without a reset");
      command.signal->is_set = true;
    }
    if (command.signal || context_->is_lost) state_changed.notify_all();
  }

  void LoseDevice() {
    context_->is_lost = true;
    for (Executor* executor : All()) {
      if (executor->context_ == context_) executor->Abandon();
    }
  }

  Position FindReady() {
    Position ready = commands_.end();
    for (Position command = commands_.begin(); command != commands_.end(); ++command) {
      const bool has_turn = !command->follows_earlier || command == commands_.begin();
      if (has_turn && std::ranges::all_of(command->waits, &Flag::is_set)) ready = command;
      if (command->precedes_later) break;
    }
    return ready;
  }

  static void Release(const Command& command) {
    for (const SharedUsage& usage : command.uses) usage->pending--;
  }

  const ze_context_handle_t context_;
  std::deque<Command> commands_;
  bool is_working_ = false;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace tsdnn::ze
