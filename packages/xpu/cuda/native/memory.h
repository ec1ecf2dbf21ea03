// Storages of each kind. Commands keep the storages that they use, so no work in flight uses one that is being freed.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "context.h"
#include "tsdnn/foreign.h"

namespace tsdnn::cuda {

// With unified addressing, host and device know a storage by the same address.
inline CUdeviceptr AddressOf(const Storage& storage, size_t offset) { return storage.handle.value + offset; }

// Any thread may drop a storage. Those on the device must not outlive this.
class Allocator {
 public:
  explicit Allocator(std::shared_ptr<Context> context) : context_(std::move(context)) {
    if (!AttributeOf(context_->device(), CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)) return;
    const Current current(context_->get());
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, context_->device()};
    pool_.reset(Get("create a memory pool", Cu().cuMemPoolCreate, &properties));
    Check(CountInUse(0), "size a memory pool");
    stream_ = CreateStream();
  }

  // Without concurrent access, the host would crash if it touched shared memory while any kernel ran.
  std::vector<MemoryKind> Kinds() const {
    if (!AttributeOf(context_->device(), CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)) {
      return {MemoryKind::kDevice, MemoryKind::kHost};
    }
    return {MemoryKind::kDevice, MemoryKind::kHost, MemoryKind::kShared};
  }

  std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind kind) {
    const Current current(context_->get());
    // CUDA has no empty allocations.
    const size_t size = std::max<size_t>(byte_length, 1);
    if (kind == MemoryKind::kHost) return AllocateOnHost(size);
    if (kind == MemoryKind::kShared) return AllocateShared(size);
    return pool_ ? AllocateInPool(size) : AllocateOnDevice(size);
  }

  std::shared_ptr<Storage> Borrow(DataHandle handle, size_t byte_length) const {
    if (handle.is_buffer) throw InvalidArgument("handle", "expected a pointer, since CUDA has no buffer objects");
    const Current current(context_->get());
    unsigned type = 0, is_managed = 0;
    int ordinal = 0;
    size_t start = 0, size = 0;
    int questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void* answers[] = {&type, &is_managed, &ordinal, &start, &size};
    const CUresult status = Cu().cuPointerGetAttributes(std::size(questions), questions, answers, handle.value);
    const bool is_reachable =
        is_managed || type == CU_MEMORYTYPE_HOST || (type == CU_MEMORYTYPE_DEVICE && ordinal == context_->device());
    if (status != CUDA_SUCCESS || !is_reachable || handle.value - start >= size) {
      throw InvalidArgument("handle", "expected memory that CUDA has allocated or registered for this device");
    }
    CheckRoom(byte_length, start + size - handle.value);
    auto storage = std::make_shared<Storage>();
    storage->handle = handle;
    storage->kind = type == CU_MEMORYTYPE_HOST ? MemoryKind::kHost : MemoryKind::kDevice;
    if (is_managed) storage->kind = MemoryKind::kShared;
    return storage;
  }

 private:
  // Mapping pages takes milliseconds, so a pool keeps this much beyond what is in use.
  static constexpr uint64_t kSparePoolBytes = 256 << 20;

  struct OwnedStorage : Storage {
    ~OwnedStorage() override { free(); }
    std::function<void()> free;
  };

  static std::shared_ptr<Storage> Own(NativeHandle address, std::function<void()> free) {
    auto storage = std::make_shared<OwnedStorage>();
    storage->handle = {address};
    storage->free = std::move(free);
    return storage;
  }

  // The driver's threshold is for all that a pool holds, so it has to follow what is in use.
  CUresult CountInUse(int64_t change) {
    const std::lock_guard lock(mutex_);
    bytes_in_use_ += change;
    uint64_t kept = bytes_in_use_ + kSparePoolBytes;
    return Cu().cuMemPoolSetAttribute(pool_.get(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
  }

  // A pool frees without waiting for the device. Its stream gets no other work, so waiting for that costs nothing.
  std::shared_ptr<Storage> AllocateInPool(size_t size) {
    const auto address = Get("allocate memory", Cu().cuMemAllocFromPoolAsync, size, pool_.get(), stream_.get());
    CountInUse(size);
    auto storage = Own(address, [this, address, size] {
      const Current current(context_->get());
      CountInUse(-static_cast<int64_t>(size));
      Cu().cuMemFreeAsync(address, stream_.get());
      // The pool shrinks only here.
      Cu().cuStreamSynchronize(stream_.get());
    });
    Check(Cu().cuStreamSynchronize(stream_.get()), "allocate memory");
    return storage;
  }

  std::shared_ptr<Storage> AllocateOnDevice(size_t size) {
    const auto address = Get("allocate memory", Cu().cuMemAlloc_v2, size);
    return Own(address, [context = context_, address] { context->ReleaseLater(Cu().cuMemFree_v2, address); });
  }

  std::shared_ptr<Storage> AllocateOnHost(size_t size) {
    void* data = Get("pin host memory", Cu().cuMemHostAlloc, size, CU_MEMHOSTALLOC_DEVICEMAP);
    return Own(ToHandle(data), [context = context_, data] { context->ReleaseLater(Cu().cuMemFreeHost, data); });
  }

  // The driver grants any amount, and using more than the device has free can hang it.
  std::shared_ptr<Storage> AllocateShared(size_t size) {
    static std::atomic<size_t> granted = 0;
    size_t total = 0;
    const size_t free = Get("measure the free memory", Cu().cuMemGetInfo_v2, &total);
    if (granted + size > free) {
      throw Error(kOutOfMemory, "shared memory would exceed the " + std::to_string(free) + " bytes free on the device");
    }
    const auto address = Get("allocate shared memory", Cu().cuMemAllocManaged, size, CU_MEM_ATTACH_GLOBAL);
    granted += size;
    return Own(address, [context = context_, address, size] {
      context->ReleaseLater(Cu().cuMemFree_v2, address);
      granted -= size;
    });
  }

  const std::shared_ptr<Context> context_;
  std::mutex mutex_;
  uint64_t bytes_in_use_ = 0;
  Owned<CUmemoryPool> pool_;
  Owned<CUstream> stream_;
};

}  // namespace tsdnn::cuda
