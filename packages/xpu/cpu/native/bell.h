// How threads wait for work: by spinning while more is likely to come soon, and then by sleeping.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "memory.h"

namespace tsdnn::cpu {

// To miss no work, read `count()`, then look for work, and only then wait for that count to change.
class alignas(kCacheLine) Bell {
 public:
  uint32_t count() const { return count_.load(); }

  // It takes a lock only if a thread sleeps.
  void Ring() {
    count_.fetch_add(1);
    if (!has_sleepers_.load() || !has_sleepers_.exchange(false)) return;
    // A thread that has set the flag holds the lock until it really sleeps.
    std::unique_lock(mutex_).unlock();
    rung_.notify_all();
  }

  // For work that spinning threads see by themselves. Unlike Ring, it writes no cache line that they watch.
  // A sequentially consistent write or fence must come between offering the work and this. Returns whether any slept.
  bool WakeSleepers() {
    if (!has_sleepers_.load()) return false;
    Ring();
    return true;
  }

  // Returns true when the bell has rung or `has_work()`, and false when it is time to sleep. `is_urgent()` says
  // whether the next launch is about to come. `on_return()` is called whenever others may have had the processor.
  bool Spin(uint32_t seen, auto has_work, auto is_urgent, auto on_return) {
    const auto is_due = [&] { return has_work() || count() != seen; };
    std::optional<Clock::time_point> deadline;
    do {
      for (int spin = 0; spin < kPausesBetweenYields && is_urgent(); spin++) {
        if (is_due()) return true;
        Pause();
      }
      if (is_due()) return true;
      if (!deadline) deadline = Clock::now() + kSpinTime;
      // Gives the core to whoever needs it, above all JavaScript after a run, without the cost of a wake-up.
      std::this_thread::yield();
      on_return();
    } while (Clock::now() < *deadline);
    return false;
  }

  // The same for a time so short that it never yields.
  bool SpinFor(std::chrono::nanoseconds time, uint32_t seen, auto has_work) {
    for (const auto deadline = Clock::now() + time; !has_work() && count() == seen; Pause()) {
      if (Clock::now() >= deadline) return false;
    }
    return true;
  }

  void Sleep(uint32_t seen, auto has_work) {
    std::unique_lock lock(mutex_);
    rung_.wait(lock, [&] {
      has_sleepers_.store(true);
      return has_work() || count() != seen;
    });
  }

 private:
  // Longer than most launches, and than JavaScript takes between two runs.
  static constexpr std::chrono::microseconds kSpinTime{500};
  // From 10 to 25 µs, by processor: a wait at the end of a well-balanced launch makes no system call.
  static constexpr int kPausesBetweenYields = 512;

  static void Pause() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }

  std::atomic<uint32_t> count_ = 0;
  std::atomic<bool> has_sleepers_ = false;
  std::mutex mutex_;
  std::condition_variable rung_;
};

}  // namespace tsdnn::cpu
