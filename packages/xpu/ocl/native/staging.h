// Host memory that transfers pass through. It is pinned, because a GPU driver makes a transfer with ordinary memory
// block its caller until the queue has caught up.
#pragma once

#include <algorithm>
#include <bit>
#include <list>
#include <mutex>

#include "calls.h"

namespace tsdnn::ocl {

// Pinning is slow, so blocks are used again. The pool must outlive them; any thread may drop one.
class StagingPool {
 public:
  explicit StagingPool(const Context& context) : context_(context), queue_(context.CreateQueue()) {}

  std::shared_ptr<std::byte> Take(size_t byte_length) {
    const size_t size = byte_length > kMaxSpareBytes ? byte_length : std::bit_ceil(std::max(byte_length, kMinBlock));
    Block* block = TakeSpare(size);
    if (!block) block = new Block(context_, queue_.get(), size);
    return {block->data, [this, block](std::byte*) { Give(std::unique_ptr<Block>(block)); }};
  }

 private:
  static constexpr size_t kMinBlock = 64 << 10;
  // Pinned pages cannot be swapped, so no more than this stays idle.
  static constexpr size_t kMaxSpareBytes = 64 << 20;

  struct Block {
    Block(const Context& context, cl_command_queue queue, size_t size)
        : queue(queue), size(size), buffer(context.CreateBuffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size)) {
      cl_int status = CL_SUCCESS;
      data = static_cast<std::byte*>(Cl().clEnqueueMapBuffer(queue, buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                             0, size, 0, nullptr, nullptr, &status));
      Check(status, "pin host memory");
    }

    ~Block() {
      Cl().clEnqueueUnmapMemObject(queue, buffer.get(), data, 0, nullptr, nullptr);
      Cl().clFinish(queue);
    }

    cl_command_queue queue;
    size_t size;
    Owned<cl_mem> buffer;
    std::byte* data;
  };

  Block* TakeSpare(size_t size) {
    std::lock_guard lock(mutex_);
    const auto spare = std::ranges::find(spares_, size, &Block::size);
    if (spare == spares_.end()) return nullptr;
    Block* block = spare->release();
    spares_.erase(spare);
    spare_bytes_ -= size;
    return block;
  }

  // The blocks that have lain longest go first: a model's weights pass once, and its inputs again and again.
  void Give(std::unique_ptr<Block> block) {
    if (block->size > kMaxSpareBytes) return;
    std::lock_guard lock(mutex_);
    spare_bytes_ += block->size;
    spares_.push_front(std::move(block));
    for (; spare_bytes_ > kMaxSpareBytes; spares_.pop_back()) spare_bytes_ -= spares_.back()->size;
  }

  const Context& context_;
  // Apart from the streams' queues, so that mapping never waits for their work.
  Owned<cl_command_queue> queue_;
  std::mutex mutex_;
  std::list<std::unique_ptr<Block>> spares_;
  size_t spare_bytes_ = 0;
};

}  // namespace tsdnn::ocl
