// Keeps the pool's threads on different processors, without pinning them.
//
// Linux may wake two of them on one processor while JavaScript still occupies another. Since they never sleep between
// runs, and JavaScript keeps coming back, it can leave them so for a long time, at the speed of one thread.
#pragma once

#include <sched.h>

#include <atomic>
#include <thread>
#include <vector>

namespace tsdnn::cpu {

// The processors that the calling thread may run on.
class Affinity {
 public:
  Affinity() : is_known_(sched_getaffinity(0, sizeof sets_, sets_) == 0) {}

  size_t Count() const {
    return is_known_ ? CPU_COUNT_S(sizeof sets_, sets_) : std::max(1u, std::thread::hardware_concurrency());
  }

  void Remove(int processor) { CPU_CLR_S(processor, sizeof sets_, sets_); }
  bool Apply() const { return is_known_ && sched_setaffinity(0, sizeof sets_, sets_) == 0; }

 private:
  // Enough for 8,192 processors, the most that Linux supports.
  cpu_set_t sets_[8] = {};
  const bool is_known_;
};

class Places {
 public:
  explicit Places(size_t seats) : processors_(seats), can_move_(seats <= Affinity().Count()) {
    for (size_t seat = 0; seat < seats; seat++) Leave(seat);
  }

  // Tells the others where the calling thread is.
  int Take(size_t seat) {
    const int processor = sched_getcpu();
    if (At(seat) != processor) processors_[seat].store(processor, std::memory_order_relaxed);
    return processor;
  }

  void Leave(size_t seat) { processors_[seat].store(kNowhere, std::memory_order_relaxed); }

  // The same as Take, after moving to a processor without a seat if this one has another.
  void TakeOwn(size_t seat) {
    if (!can_move_.load(std::memory_order_relaxed) || !IsShared(seat, Take(seat))) return;
    const Affinity allowed;
    Affinity vacant = allowed;
    for (size_t other = 0; other < processors_.size(); other++) {
      if (const int processor = At(other); processor != kNowhere) vacant.Remove(processor);
    }
    // Otherwise the thread that it leaves behind might move too.
    Leave(seat);
    if (vacant.Apply())
      allowed.Apply();
    else if (vacant.Count() > 0 || allowed.Count() < processors_.size())
      can_move_.store(false, std::memory_order_relaxed);
    Take(seat);
  }

 private:
  // Also what sched_getcpu gives if it fails.
  static constexpr int kNowhere = -1;

  int At(size_t seat) const { return processors_[seat].load(std::memory_order_relaxed); }

  bool IsShared(size_t seat, int processor) const {
    for (size_t other = 0; other < processors_.size() && processor != kNowhere; other++) {
      if (other != seat && At(other) == processor) return true;
    }
    return false;
  }

  std::vector<std::atomic<int>> processors_;
  std::atomic<bool> can_move_;
};

}  // namespace tsdnn::cpu
