// Host memory that transfers pass through. It is pinned, because a GPU driver makes a transfer with ordinary memory
// block its caller until the queue has caught up.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace tsdnn {

// Pinning is slow, so blocks are used again. The pool must outlive them; any thread may drop one.
class StagingPool {
 public:
  // Gives that many bytes of the driver's pinned memory, which are freed with their last owner.
  using Pin = std::function<std::shared_ptr<std::byte>(size_t)>;

  explicit StagingPool(Pin pin) : pin_(std::move(pin)) {}

  std::shared_ptr<std::byte> Take(size_t byte_length) {
    const size_t size = byte_length > kMaxSpareBytes ? byte_length : std::bit_ceil(std::max(byte_length, kMinBlock));
    Block block{TakeSpare(size), size};
    if (!block.data) block.data = pin_(size);
    return {block.data.get(), [this, block](std::byte*) mutable { Give(std::move(block)); }};
  }

 private:
  static constexpr size_t kMinBlock = 64 << 10;
  // Pinned pages cannot be swapped, so no more than this stays idle.
  static constexpr size_t kMaxSpareBytes = 64 << 20;

  struct Block {
    std::shared_ptr<std::byte> data;
    size_t size;
  };

  std::shared_ptr<std::byte> TakeSpare(size_t size) {
    std::lock_guard lock(mutex_);
    const auto spare = std::ranges::find(spares_, size, &Block::size);
    if (spare == spares_.end()) return nullptr;
    auto data = std::move(spare->data);
    spares_.erase(spare);
    spare_bytes_ -= size;
    return data;
  }

  // The blocks that have lain longest go first: a model's weights pass once, and its inputs again and again.
  void Give(Block block) {
    if (block.size > kMaxSpareBytes) return;
    std::lock_guard lock(mutex_);
    spare_bytes_ += block.size;
    spares_.push_front(std::move(block));
    for (; spare_bytes_ > kMaxSpareBytes; spares_.pop_back()) spare_bytes_ -= spares_.back().size;
  }

  const Pin pin_;
  std::mutex mutex_;
  std::list<Block> spares_;
  size_t spare_bytes_ = 0;
};

}  // namespace tsdnn
