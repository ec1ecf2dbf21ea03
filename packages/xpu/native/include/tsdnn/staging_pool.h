// Host memory that transfers pass through. It is pinned, because a GPU driver makes a transfer with ordinary memory
// block its caller until the queue has caught up.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace tsdnn {

// Pinning is slow, so blocks are used again. The pool must outlive them; any thread may drop one.
class StagingPool {
 public:
  using Block = std::shared_ptr<std::byte>;

  // `pin` makes a block of the given size, which unpins itself when it is dropped.
  explicit StagingPool(std::function<Block(size_t)> pin) : pin_(std::move(pin)) {}

  Block Take(size_t byte_length) {
    const size_t size = byte_length > kMaxSpareBytes ? byte_length : std::bit_ceil(std::max(byte_length, kMinBlock));
    Block block = TakeSpare(size);
    if (!block) block = pin_(size);
    return {block.get(), [this, block, size](std::byte*) mutable { Give(size, std::move(block)); }};
  }

 private:
  static constexpr size_t kMinBlock = 64 << 10;
  // Pinned pages cannot be swapped, so no more than this stays idle.
  static constexpr size_t kMaxSpareBytes = 64 << 20;

  Block TakeSpare(size_t size) {
    std::lock_guard lock(mutex_);
    auto spare = spares_.extract(size);
    if (!spare) return nullptr;
    spare_bytes_ -= size;
    return std::move(spare.mapped());
  }

  // The largest blocks go first: a model's weights pass once, and its small inputs again and again.
  void Give(size_t size, Block block) {
    std::lock_guard lock(mutex_);
    spares_.emplace(size, std::move(block));
    spare_bytes_ += size;
    while (spare_bytes_ > kMaxSpareBytes) spare_bytes_ -= spares_.extract(std::prev(spares_.end())).key();
  }

  const std::function<Block(size_t)> pin_;
  std::mutex mutex_;
  std::multimap<size_t, Block> spares_;
  size_t spare_bytes_ = 0;
};

}  // namespace tsdnn
