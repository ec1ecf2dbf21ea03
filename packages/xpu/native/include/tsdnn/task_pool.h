// Threads for slow driver calls. Node's own pool has four, which file access would then have to wait for.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tsdnn {

// Threads start as they are needed.
class TaskPool {
 public:
  explicit TaskPool(size_t max_threads) : max_threads_(max_threads) {}

  ~TaskPool() { Stop(); }

  // Waits for the running tasks. No other task will run.
  void Stop() {
    {
      std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
    for (auto& thread : threads_) thread.join();
    threads_.clear();
  }

  // `task` must not throw.
  void Add(std::function<void()> task) {
    std::lock_guard lock(mutex_);
    if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) threads_.emplace_back([this] { Serve(); });
    tasks_.push_back(std::move(task));
    unfinished_++;
    changed_.notify_one();
  }

 private:
  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
      if (stopping_) return;
      auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      unfinished_--;
    }
  }

  const size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  size_t unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tsdnn
