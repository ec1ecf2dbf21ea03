// The progress of a queue. Its commands are numbered from 1 by tickets, and end in that order.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "tsdnn/error.h"

namespace tsdnn {

using Ticket = uint64_t;

// Stands for a command that ended as it was submitted.
inline constexpr Ticket kEnded = 0;

class Timeline {
 public:
  // It gets the error, if the command failed.
  using Listener = std::function<void(const std::optional<Error>&)>;

  // For the JavaScript thread only.
  Ticket Issue() { return ++issued_; }
  Ticket issued() const { return issued_; }
  bool IsIdle() const { return HasEnded(issued_); }

  bool HasEnded(Ticket ticket) const { return ended_.load(std::memory_order_acquire) >= ticket; }

  std::optional<Error> ErrorOf(Ticket ticket) {
    std::lock_guard lock(mutex_);
    return first_failed_ != 0 && ticket >= first_failed_ ? error_ : std::nullopt;
  }

  // Calls `listener` on the thread that ends the command, or at once if it has ended.
  void Listen(Ticket ticket, Listener listener) {
    {
      std::lock_guard lock(mutex_);
      if (!HasEnded(ticket)) {
        listeners_.emplace(ticket, std::move(listener));
        return;
      }
    }
    listener(ErrorOf(ticket));
  }

  // Returns the command's error, if it failed.
  std::optional<Error> BlockUntil(Ticket ticket) {
    const auto ended = std::make_shared<std::promise<std::optional<Error>>>();
    auto outcome = ended->get_future();
    Listen(ticket, [ended](const std::optional<Error>& error) { ended->set_value(error); });
    return outcome.get();
  }

  // For the JavaScript thread only.
  void BlockUntilIdle() { BlockUntil(issued_); }

  // Ends the oldest command. After an error the queue is lost, and all later commands fail with it.
  void EndNext(std::optional<Error> error = std::nullopt) {
    std::lock_guard lock(mutex_);
    const Ticket ticket = ended_.load(std::memory_order_relaxed) + 1;
    if (error && !error_) {
      error_ = std::move(error);
      first_failed_ = ticket;
    }
    ended_.store(ticket, std::memory_order_release);
    while (auto entry = listeners_.extract(ticket)) entry.mapped()(error_);
  }

 private:
  Ticket issued_ = 0;
  std::atomic<Ticket> ended_ = 0;
  std::mutex mutex_;
  std::multimap<Ticket, Listener> listeners_;
  std::optional<Error> error_;
  Ticket first_failed_ = 0;
};

}  // namespace tsdnn
