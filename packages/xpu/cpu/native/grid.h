// One launch, and how threads share its groups without a lock or a barrier.
#pragma once

#include <algorithm>
#include <atomic>

#include "memory.h"

namespace tsdnn::cpu {

using KernelEntry = void(const uint64_t* arguments, int64_t x, int64_t y, int64_t z, void* local_memory);

struct HostKernel : Kernel {
  std::shared_ptr<const Pages> code;
  KernelEntry* entry;
  // From the start of a thread's local memory.
  size_t local_memory_offset;
};

// Each seat of the pool owns a contiguous range of the groups, so that data stays in one core from launch to launch.
// A thread that has run out takes from the far end of the others' ranges.
//
// A thread reads the launch only between claiming a part of it and reporting that part. The launch cannot end
// meanwhile, so a thread that comes late never sees one that is gone, and nobody has to wait for it.
class Grid {
 public:
  // At least the most buffers and scalars that a kernel may take.
  static constexpr size_t kMaxArguments = 512;

  explicit Grid(size_t seats) : ranges_(seats) {}

  // Makes `launch` the current one, which the one before must have ended for. Returns the number of its groups.
  uint64_t Prepare(const Launch& launch, const RunArguments& run) {
    const auto& kernel = static_cast<const HostKernel&>(*launch.kernel);
    entry_ = kernel.entry;
    local_memory_offset_ = kernel.local_memory_offset;
    width_ = launch.groups[0].In(run);
    height_ = launch.groups[1].In(run);
    group_count_ = width_ * height_ * launch.groups[2].In(run);
    uint64_t* argument = arguments_;
    for (const PlanBuffer& buffer : launch.buffers) {
      *argument++ = reinterpret_cast<uintptr_t>(Address(buffer.StorageIn(run), buffer.OffsetIn(run)));
    }
    for (const Quantity& scalar : launch.scalars) *argument++ = scalar.In(run);
    return group_count_;
  }

  void RunAlone(std::byte* local_memory) const { RunGroups(0, group_count_, local_memory); }

  // Offers the groups to the threads that call Work. From here on, one of them may end the launch.
  void Deal() {
    const uint64_t seats = ranges_.size();
    const uint64_t chunks = std::min(group_count_, seats * kMaxChunksPerSeat);
    chunk_count_ = chunks;
    unfinished_.store(chunks, std::memory_order_relaxed);
    for (uint64_t seat = 0; seat < seats; seat++) {
      const Span span{static_cast<uint32_t>(chunks * seat / seats), static_cast<uint32_t>(chunks * (seat + 1) / seats)};
      // Storing an empty range could overwrite one of the next launch. The last is never empty, and orders the rest
      // before whatever the caller reads next.
      if (seat + 1 == seats)
        ranges_[seat].span.store(span, std::memory_order_seq_cst);
      else if (span.begin < span.end)
        ranges_[seat].span.store(span, std::memory_order_release);
    }
  }

  bool HasWorkFor(size_t seat) const {
    const Span left = ranges_[seat].span.load();
    return left.begin < left.end;
  }

  // Runs the groups of the seat's own range. Returns whether this thread ended the launch, as does Help.
  bool Work(size_t seat, std::byte* local_memory, const std::atomic<bool>& is_abandoned) {
    // The launch's lines come over from the dealer's core while the claim does.
    __builtin_prefetch(&entry_);
    __builtin_prefetch(reinterpret_cast<const std::byte*>(&entry_) + kCacheLine);
    return Drain(seat, seat, local_memory, is_abandoned);
  }

  // Runs the others' groups until none is left to claim.
  bool Help(size_t seat, std::byte* local_memory, const std::atomic<bool>& is_abandoned) {
    const size_t seats = ranges_.size();
    ranges_[seat].has_stood_in.store(false, std::memory_order_relaxed);
    for (size_t step = 1; step < seats; step++) {
      if (Drain(seat + step < seats ? seat + step : seat + step - seats, seat, local_memory, is_abandoned)) return true;
    }
    return false;
  }

  // Whether the seat last helped one whose thread had not even begun, and may well be without a processor.
  bool HasStoodIn(size_t seat) const { return ranges_[seat].has_stood_in.load(std::memory_order_relaxed); }

 private:
  // Groups are claimed in chunks. This many balance the load finely, and keep the claims of tiny groups cheap.
  static constexpr uint64_t kMaxChunksPerSeat = 64;

  struct alignas(uint64_t) Span {
    uint32_t begin;
    uint32_t end;
  };

  // Two lines, because processors fetch them in pairs.
  struct alignas(2 * kCacheLine) Range {
    std::atomic<Span> span{Span{0, 0}};
    std::atomic<bool> has_stood_in = false;
  };

  bool Drain(size_t owner, size_t seat, std::byte* local_memory, const std::atomic<bool>& is_abandoned) {
    uint32_t finished = 0;
    Span claimed;
    while (!is_abandoned.load(std::memory_order_relaxed) && Claim(ranges_[owner], owner == seat, claimed)) {
      if (owner != seat && claimed.begin == chunk_count_ * owner / ranges_.size()) {
        ranges_[seat].has_stood_in.store(true, std::memory_order_relaxed);
      }
      RunGroups(FirstGroupOf(claimed.begin), FirstGroupOf(claimed.end), local_memory);
      finished += claimed.end - claimed.begin;
    }
    return finished > 0 && unfinished_.fetch_sub(finished, std::memory_order_acq_rel) == finished;
  }

  // The owner takes the first chunk. Others take their share of what is left, so that they too walk forwards.
  bool Claim(Range& range, bool is_owner, Span& claimed) const {
    Span left = range.span.load(std::memory_order_relaxed);
    while (left.begin < left.end) {
      const uint32_t cut =
          is_owner ? left.begin + 1 : left.end - std::max<uint32_t>(1, (left.end - left.begin) / ranges_.size());
      const Span front{left.begin, cut};
      const Span back{cut, left.end};
      claimed = is_owner ? front : back;
      if (range.span.compare_exchange_weak(left, is_owner ? back : front, std::memory_order_acquire)) return true;
    }
    return false;
  }

  uint64_t FirstGroupOf(uint64_t chunk) const {
    if (chunk_count_ == group_count_) return chunk;
    return group_count_ / chunk_count_ * chunk + group_count_ % chunk_count_ * chunk / chunk_count_;
  }

  void RunGroups(uint64_t begin, uint64_t end, std::byte* local_memory) const {
    if (begin == end) return;
    const uint64_t line = begin < width_ ? 0 : begin / width_;
    uint64_t x = begin - line * width_;
    uint64_t z = line < height_ ? 0 : line / height_;
    uint64_t y = line - z * height_;
    for (uint64_t group = begin; group < end; group++) {
      entry_(arguments_, x, y, z, local_memory + local_memory_offset_);
      if (++x < width_) continue;
      x = 0;
      if (++y < height_) continue;
      y = 0;
      z++;
    }
  }

  std::vector<Range> ranges_;
  alignas(2 * kCacheLine) std::atomic<uint32_t> unfinished_ = 0;

  alignas(2 * kCacheLine) KernelEntry* entry_;
  size_t local_memory_offset_;
  uint64_t width_;
  uint64_t height_;
  uint64_t group_count_;
  uint64_t chunk_count_;
  uint64_t arguments_[kMaxArguments];
};

}  // namespace tsdnn::cpu
