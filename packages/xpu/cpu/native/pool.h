// The threads that run commands, in the order of their submission.
#pragma once

#include <pthread.h>

#include <chrono>
#include <deque>
#include <functional>

#include "bell.h"
#include "grid.h"
#include "places.h"

namespace tsdnn::cpu {

struct HostPlan : Plan {
  PlanDescription description;
  // How long its last run took, if that was measured.
  mutable std::atomic<Clock::duration> last_time = Clock::duration::max();
};

using Instants = std::vector<Clock::time_point>;

// A run of a plan, or else a transfer of bytes.
struct Job {
  std::shared_ptr<const HostPlan> plan = nullptr;
  RunArguments arguments = {};
  std::function<void()> transfer = nullptr;
  // If the job is timed: when each launch or the transfer began, and when the last ended.
  std::shared_ptr<Instants> instants = nullptr;
};

// No thread leads. The one that ends a launch starts the next, or the next job, so any other may be descheduled
// without holding the rest up. The public methods are for the JavaScript thread.
class Pool {
 public:
  Pool(size_t threads, size_t local_memory_bytes) : grid_(threads), places_(threads), seats_(threads) {
    // One more for the JavaScript thread.
    for (size_t seat = 0; seat <= threads; seat++) local_memory_.emplace_back(local_memory_bytes, kHugePage);
    try {
      for (size_t seat = 0; seat < threads; seat++) threads_.emplace_back([this, seat] { Serve(seat); });
    } catch (...) {
      Stop();
      throw;
    }
  }

  // It abandons what is in flight.
  ~Pool() { Stop(); }

  Timeline& timeline() { return timeline_; }
  const Pages& local_memory() const { return local_memory_.back(); }

  Ticket Submit(Job job) {
    std::unique_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    const bool was_busy = std::exchange(is_busy_, true);
    lock.unlock();
    if (!was_busy) {
      is_caller_seated_.store(false, std::memory_order_relaxed);
      needs_start_.store(true);
      // One thread wakes the rest with its first launch. By then the caller has usually left its core; woken now,
      // two of them would be put on one core, and stay there for a scheduler tick.
      first_seat_bell_.Ring();
    }
    return timeline_.Issue();
  }

  // Runs a plan before it returns. The timeline must be idle. The caller takes the first seat, whose thread rests.
  void RunInline(const HostPlan& plan, const RunArguments& arguments, bool is_helped) {
    std::byte* local_memory = local_memory_.back().data();
    if (!is_helped) {
      for (const Launch& launch : plan.description.launches) {
        grid_.Prepare(launch, arguments);
        grid_.RunAlone(local_memory);
      }
      return;
    }
    if (!is_caller_seated_.load(std::memory_order_relaxed)) is_caller_seated_.store(true, std::memory_order_relaxed);
    is_caller_running_.store(true, std::memory_order_relaxed);
    places_.Take(0);
    Begin(plan, arguments, caller_bell_);
    Advance(local_memory);
    while (true) {
      const uint32_t seen = caller_bell_.count();
      TakePart(0, local_memory, caller_bell_, seen);
      if (!is_caller_running_.load(std::memory_order_acquire)) return;
      const auto has_work = [this] { return grid_.HasWorkFor(0); };
      if (!caller_bell_.Spin(
              seen, has_work, [] { return true; }, [] {}))
        caller_bell_.Sleep(seen, has_work);
    }
  }

 private:
  // How long a thread waits for the others before it takes their work. Groups that move take their data to another
  // core and back, which costs more than so short a wait.
  static constexpr std::chrono::microseconds kPatience{3};

  void Serve(size_t seat) {
    pthread_setname_np(pthread_self(), "tsdnn-cpu");
    Bell& bell = seat == 0 ? first_seat_bell_ : helpers_bell_;
    const auto is_needed = [this, seat] { return is_pool_running_.load() || (seat != 0 && is_caller_seated_.load()); };
    const auto has_work = [&] { return needs_start_.load() || (is_needed() && grid_.HasWorkFor(seat)); };
    const auto is_seated = [this, seat] { return seat != 0 || !is_caller_seated_.load(std::memory_order_relaxed); };
    const auto keep_apart = [&] {
      if (is_seated()) places_.TakeOwn(seat);
    };
    std::byte* local_memory = local_memory_[seat].data();
    while (true) {
      const uint32_t seen = bell.count();
      if (is_stopping_.load()) return;
      if (needs_start_.load() && needs_start_.exchange(false) && TakeJob()) Advance(local_memory);
      TakePart(seat, local_memory, bell, seen);
      if (bell.Spin(seen, has_work, is_needed, keep_apart)) continue;
      if (is_seated()) places_.Leave(seat);
      bell.Sleep(seen, has_work);
      keep_apart();
    }
  }

  // Works on launches until one has nothing left for this thread, or the bell rings.
  void TakePart(size_t seat, std::byte* local_memory, Bell& bell, uint32_t seen) {
    const auto has_work = [this, seat] { return grid_.HasWorkFor(seat); };
    while (true) {
      const bool is_patient = has_work() && !grid_.HasStoodIn(seat);
      if (!grid_.Work(seat, local_memory, is_stopping_)) {
        if (is_patient && bell.SpinFor(kPatience, seen, has_work)) {
          if (bell.count() != seen) return;
          continue;
        }
        if (!grid_.Help(seat, local_memory, is_stopping_)) return;
      }
      if (!Advance(local_memory)) return;
    }
  }

  void Begin(const HostPlan& plan, const RunArguments& arguments, Bell& first_seat) {
    launches_ = plan.description.launches;
    arguments_ = &arguments;
    first_seat_ = &first_seat;
  }

  // Goes on from the end of a launch until there is one to share, or nothing is left. One thread at a time is here.
  // Returns whether it has dealt one.
  bool Advance(std::byte* local_memory) {
    while (!is_stopping_.load(std::memory_order_relaxed)) {
      NoteTime();
      if (launches_.empty()) {
        if (EndRun()) continue;
        return false;
      }
      const uint64_t groups = grid_.Prepare(launches_.front(), *arguments_);
      launches_ = launches_.subspan(1);
      if (groups > 1 && seats_ > 1) {
        Bell& first_seat = *first_seat_;
        grid_.Deal();
        first_seat.WakeSleepers();
        // A thread that wakes on this processor can move away only once it runs.
        if (helpers_bell_.WakeSleepers()) std::this_thread::yield();
        return true;
      }
      grid_.RunAlone(local_memory);
    }
    return false;
  }

  void NoteTime() {
    if (job_.instants) job_.instants->push_back(Clock::now());
  }

  // Returns whether another run has begun.
  bool EndRun() {
    if (first_seat_ == &caller_bell_) {
      is_caller_running_.store(false, std::memory_order_release);
      caller_bell_.Ring();
      return false;
    }
    is_pool_running_.store(false, std::memory_order_relaxed);
    job_.plan->last_time.store(Clock::now() - job_start_, std::memory_order_relaxed);
    EndJob();
    return TakeJob();
  }

  // What the job holds is freed before anybody hears of its end.
  void EndJob() {
    job_ = {};
    timeline_.EndNext();
  }

  // Does the waiting transfers up to the next run. Returns whether one has begun.
  bool TakeJob() {
    while (!is_stopping_.load(std::memory_order_relaxed)) {
      {
        std::lock_guard lock(mutex_);
        is_busy_ = !jobs_.empty();
        if (!is_busy_) return false;
        job_ = std::move(jobs_.front());
        jobs_.pop_front();
      }
      if (job_.plan) {
        is_pool_running_.store(true, std::memory_order_relaxed);
        job_start_ = Clock::now();
        Begin(*job_.plan, job_.arguments, first_seat_bell_);
        return true;
      }
      NoteTime();
      job_.transfer();
      NoteTime();
      EndJob();
    }
    return false;
  }

  void Stop() {
    is_stopping_.store(true);
    helpers_bell_.Ring();
    first_seat_bell_.Ring();
    for (auto& thread : threads_) thread.join();
  }

  Grid grid_;
  Places places_;
  // The threads of the other seats, the first seat's own thread, and the JavaScript thread in its place.
  Bell helpers_bell_;
  Bell first_seat_bell_;
  Bell caller_bell_;

  // Read by spinning threads and seldom written.
  alignas(2 * kCacheLine) const size_t seats_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> needs_start_ = false;
  std::atomic<bool> is_pool_running_ = false;
  // Whether the last run was the JavaScript thread's, whose next one may then follow within nanoseconds.
  std::atomic<bool> is_caller_seated_ = false;

  // What is left of the run under way. It belongs to the thread in Advance.
  alignas(2 * kCacheLine) std::span<const Launch> launches_;
  const RunArguments* arguments_ = nullptr;
  Bell* first_seat_ = nullptr;
  Job job_;
  Clock::time_point job_start_;
  std::atomic<bool> is_caller_running_ = false;

  std::mutex mutex_;
  std::deque<Job> jobs_;
  bool is_busy_ = false;

  Timeline timeline_;
  std::deque<Pages> local_memory_;
  std::vector<std::thread> threads_;
};

}  // namespace tsdnn::cpu
