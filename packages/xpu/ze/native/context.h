// A device and its context, which make the lists, queues and memory.
#pragma once

#include <map>

#include "api.h"
#include "tsdnn/foreign.h"

namespace tsdnn::ze {

// What the engine promises of every storage.
inline constexpr size_t kAlignment = 64;

struct FoundDevice {
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  // The first group of the device's hardware queues that runs kernels.
  uint32_t compute_group;
};

class Context : public FoundDevice, public std::enable_shared_from_this<Context> {
 public:
  // Makes a context, or takes `given`. If that is another engine's, both then keep it alive.
  static std::shared_ptr<const Context> Open(const FoundDevice& found, ze_context_handle_t given) {
    static std::mutex mutex;
    static std::map<ze_context_handle_t, std::weak_ptr<_ze_context_handle_t>> made;
    std::lock_guard lock(mutex);
    std::erase_if(made, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<_ze_context_handle_t> handle;
    if (!given) {
      const ze_context_desc_t description;
      handle = Create<ze_context_handle_t>("open the device", Ze().zeContextCreate, found.driver, &description);
      made[handle.get()] = handle;
    } else if (made.contains(given)) {
      handle = made[given].lock();
    }
    if (!handle) handle.reset(given, [](ze_context_handle_t) {});
    return std::make_shared<Context>(found, std::move(handle));
  }

  Context(const FoundDevice& found, std::shared_ptr<_ze_context_handle_t> handle)
      : FoundDevice(found), properties(Query(Ze().zeDeviceGetProperties, device)), handle_(std::move(handle)) {}

  ze_context_handle_t get() const { return handle_.get(); }

  Owned<ze_command_queue_handle_t> CreateQueue() const {
    const ze_command_queue_desc_t description = DescribeQueue();
    return Create<ze_command_queue_handle_t>("create a queue", Ze().zeCommandQueueCreate, get(), device, &description);
  }

  Owned<ze_command_list_handle_t> CreateList() const {
    const ze_command_list_desc_t description{.commandQueueGroupOrdinal = compute_group};
    return Create<ze_command_list_handle_t>("create a list", Ze().zeCommandListCreate, get(), device, &description);
  }

  Owned<ze_command_list_handle_t> CreateImmediateList() const {
    const ze_command_queue_desc_t description = DescribeQueue();
    auto list = Create<ze_command_list_handle_t>("create a list", Ze().zeCommandListCreateImmediate, get(), device,
                                                 &description);
    // The validation layer of loader 1.33 takes a new immediate list for a closed one.
    if (kTracksHandles) Check(Ze().zeCommandListReset(list.get()), "open a list");
    return list;
  }

  // The memory keeps the context.
  std::shared_ptr<std::byte> Allocate(size_t byte_length, MemoryKind kind) const {
    // Level Zero has no empty allocations.
    const size_t size = std::max<size_t>(byte_length, 1);
    void* address = nullptr;
    Check(AllocateOfKind(kind, size, &address), "allocate memory");
    const auto free = [self = shared_from_this()](std::byte* start) { Ze().zeMemFree(self->get(), start); };
    const std::shared_ptr<std::byte> memory(static_cast<std::byte*>(address), free);
    // A driver may put off finding room until a launch, which is a bad time to learn that there is none.
    if (kind == MemoryKind::kDevice) {
      Check(Ze().zeContextMakeMemoryResident(get(), device, address, size), "allocate memory");
    }
    return memory;
  }

  // The kind of native code's memory, which must be one allocation that the device can reach.
  MemoryKind CheckForeign(const void* address, size_t byte_length) const {
    ze_memory_allocation_properties_t found{};
    ze_device_handle_t owner = nullptr;
    Check(Ze().zeMemGetAllocProperties(get(), address, &found, &owner), "look up memory");
    if (found.type == ZE_MEMORY_TYPE_UNKNOWN || (found.type == ZE_MEMORY_TYPE_DEVICE && owner != device)) {
      throw InvalidArgument("handle", "expected a pointer into an allocation of the engine's context and device");
    }
    void* start = nullptr;
    size_t size = 0;
    Check(Ze().zeMemGetAddressRange(get(), address, &start, &size), "look up memory");
    CheckRoom(byte_length, ToHandle(start) + size - ToHandle(address));
    if (found.type == ZE_MEMORY_TYPE_HOST) return MemoryKind::kHost;
    return found.type == ZE_MEMORY_TYPE_SHARED ? MemoryKind::kShared : MemoryKind::kDevice;
  }

  const ze_device_properties_t properties;

 private:
  ze_command_queue_desc_t DescribeQueue() const {
    return {.ordinal = compute_group, .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  }

  ze_result_t AllocateOfKind(MemoryKind kind, size_t size, void** address) const {
    const ze_device_mem_alloc_desc_t on_device;
    const ze_host_mem_alloc_desc_t on_host;
    if (kind == MemoryKind::kHost) return Ze().zeMemAllocHost(get(), &on_host, size, kAlignment, address);
    if (kind == MemoryKind::kDevice) return Ze().zeMemAllocDevice(get(), &on_device, size, kAlignment, device, address);
    return Ze().zeMemAllocShared(get(), &on_device, &on_host, size, kAlignment, device, address);
  }

  const std::shared_ptr<_ze_context_handle_t> handle_;
};

struct ZeStorage : Storage {
  static std::byte* AddressOf(const Binding& binding) {
    return reinterpret_cast<std::byte*>(binding.storage->handle.value + binding.offset);
  }

  // Null if it is borrowed.
  std::shared_ptr<std::byte> memory;
  // Unlike the address, it is never used again for another allocation.
  int64_t serial;
};

}  // namespace tsdnn::ze
