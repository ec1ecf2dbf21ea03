// Pages from the operating system, and the heap that storages come from.
#pragma once

#include <sys/mman.h>

#include <chrono>
#include <cstring>
#include <list>
#include <map>
#include <mutex>

#include "tsdnn/foreign.h"

namespace tsdnn::cpu {

using Clock = std::chrono::steady_clock;

inline constexpr size_t kCacheLine = 64;
inline constexpr size_t kPage = 4 << 10;
inline constexpr size_t kHugePage = 2 << 20;

constexpr size_t RoundUp(size_t value, size_t multiple) { return (value + multiple - 1) / multiple * multiple; }

// Readable and writable pages between two that cannot be accessed. They take memory only once they are touched.
class Pages {
 public:
  // `page_size` is kPage or kHugePage.
  Pages(size_t byte_length, size_t page_size)
      : size_(SizeFor(byte_length, page_size)), reserved_size_(size_ + page_size + kPage) {
    reserved_ = mmap(nullptr, reserved_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    data_ = reinterpret_cast<std::byte*>(RoundUp(reinterpret_cast<uintptr_t>(reserved_) + kPage, page_size));
    if (reserved_ == MAP_FAILED || mprotect(data_, size_, PROT_READ | PROT_WRITE) != 0) {
      if (reserved_ != MAP_FAILED) munmap(reserved_, reserved_size_);
      throw Error(kOutOfMemory, "the operating system refused " + std::to_string(byte_length) + " bytes of memory");
    }
    // Where this fails, small pages serve as well.
    if (page_size == kHugePage) madvise(data_, size_, MADV_HUGEPAGE);
  }

  ~Pages() { munmap(reserved_, reserved_size_); }

  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  // They stop being writable in the same step.
  void MakeExecutable() {
    if (mprotect(data_, size_, PROT_READ | PROT_EXEC) == 0) return;
    throw Error(kDeviceFailed, std::string("the operating system refused executable memory: ") + strerror(errno));
  }

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  // What would leave half of a huge page or more unused lies in small ones.
  static size_t SizeFor(size_t byte_length, size_t page_size) {
    return RoundUp(byte_length, byte_length % page_size > page_size / 2 ? page_size : kPage);
  }

  size_t size_;
  size_t reserved_size_;
  void* reserved_;
  std::byte* data_;
};

// For tests: which end of each allocation touches a page that cannot be accessed.
enum class Guard { kNone, kBefore, kAfter };

// Where `byte_length` bytes start in `pages`. Alignment can leave up to 63 bytes before the guard page.
inline std::byte* Place(const Pages& pages, size_t byte_length, Guard guard) {
  return pages.data() + (guard == Guard::kAfter ? pages.size() - RoundUp(byte_length, kCacheLine) : 0);
}

// Packs small storages into regions of huge pages: a model's weights then cost one page fault for each 2 MiB,
// not 512. Any thread may free.
class Heap {
 public:
  // Larger storages get pages of their own, so that what is left over at a region's end stays small.
  static constexpr size_t kMaxBlock = 4 << 20;

  struct Block {
    std::byte* data;
    // Whether it is the first to reach into a huge page, in a heap that has outgrown one region.
    bool is_cold;
  };

  // `size` is a positive multiple of kCacheLine.
  Block Allocate(size_t size) {
    std::lock_guard lock(mutex_);
    for (Region& region : regions_) {
      if (std::byte* block = region.Take(size)) return {block, region.Reach(block + size) && regions_.size() > 1};
    }
    if (Clock::now() < churn_end_ && spare_regions_ < kMaxSpareRegions) spare_regions_++;
    Region& added = regions_.emplace_back();
    std::byte* block = added.Take(size);
    return {block, added.Reach(block + size) && regions_.size() > 1};
  }

  void Free(std::byte* block, size_t size) {
    std::lock_guard lock(mutex_);
    for (Region& region : regions_) {
      if (region.Holds(block)) region.Give(block, size);
    }
    size_t empty = 0;
    const auto is_surplus = [&](const Region& region) { return region.IsEmpty() && ++empty > spare_regions_; };
    if (regions_.remove_if(is_surplus) > 0) churn_end_ = Clock::now() + kChurnTime;
  }

 private:
  // A region that is needed this soon after one was unmapped should have been kept.
  static constexpr std::chrono::seconds kChurnTime{5};
  static constexpr size_t kMaxSpareRegions = 16;

  class Region {
   public:
    bool Holds(const std::byte* block) const { return block >= pages_.data() && block < pages_.data() + kSize; }
    bool IsEmpty() const { return !gaps_.empty() && gaps_.begin()->second == kSize; }

    // From the first gap that fits, or null.
    std::byte* Take(size_t size) {
      for (auto gap = gaps_.begin(); gap != gaps_.end(); gap++) {
        const auto [start, length] = *gap;
        if (length < size) continue;
        if (length > size) gaps_.emplace(start + size, length - size);
        gaps_.erase(gap);
        return start;
      }
      return nullptr;
    }

    // Notes that a block ends at `end`. Returns whether that lies in a later huge page than any before.
    bool Reach(const std::byte* end) {
      const size_t reached = RoundUp(end - pages_.data(), kHugePage);
      return std::exchange(reached_, std::max(reached_, reached)) < reached;
    }

    void Give(std::byte* block, size_t size) {
      if (const auto after = gaps_.extract(block + size)) size += after.mapped();
      const auto gap = gaps_.emplace(block, size).first;
      if (gap == gaps_.begin()) return;
      const auto before = std::prev(gap);
      if (before->first + before->second != block) return;
      before->second += size;
      gaps_.erase(gap);
    }

   private:
    static constexpr size_t kSize = 4 * kMaxBlock;

    Pages pages_{kSize, kHugePage};
    size_t reached_ = 0;
    // The length of each free range, by its start. No two of them touch.
    std::map<std::byte*, size_t> gaps_{{pages_.data(), kSize}};
  };

  std::mutex mutex_;
  std::list<Region> regions_;
  // The empty regions that stay mapped. Faulting a huge page in can take milliseconds, on whichever thread touches it.
  size_t spare_regions_ = 1;
  Clock::time_point churn_end_;
};

// It serves borrowed storages too.
inline std::byte* Address(const Storage& storage, size_t offset) {
  return reinterpret_cast<std::byte*>(storage.handle.value) + offset;
}

inline std::byte* Address(const Binding& binding) { return Address(*binding.storage, binding.offset); }

// Borrowed memory is no more than this.
struct HostStorage : Storage {
  // Whether no command has used it yet, and the first will fault a huge page in.
  bool is_cold = false;
};

class OwnedStorage : public HostStorage {
 public:
  OwnedStorage(size_t byte_length, std::shared_ptr<Heap> heap, Guard guard)
      : size_(RoundUp(std::max<size_t>(byte_length, 1), kCacheLine)) {
    if (guard != Guard::kNone) {
      data_ = Place(pages_.emplace(size_, kPage), byte_length, guard);
      // NaN in every floating-point type, so that a read of unwritten memory shows.
      std::memset(pages_->data(), 0xff, pages_->size());
    } else if (size_ > Heap::kMaxBlock) {
      data_ = pages_.emplace(size_, kHugePage).data();
    } else {
      const Heap::Block block = heap->Allocate(size_);
      data_ = block.data;
      is_cold = block.is_cold;
      heap_ = std::move(heap);
    }
    handle = {ToHandle(data_)};
  }

  ~OwnedStorage() override {
    if (heap_) heap_->Free(data_, size_);
  }

 private:
  size_t size_;
  std::byte* data_;
  // It comes from one of these two.
  std::optional<Pages> pages_;
  std::shared_ptr<Heap> heap_;
};

}  // namespace tsdnn::cpu
