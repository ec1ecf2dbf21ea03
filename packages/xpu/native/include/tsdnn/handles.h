// JavaScript names native objects by numbers. A stale or wrong number is an error, never a wild pointer.
#pragma once

#include <deque>
#include <variant>
#include <vector>

#include "tsdnn/device.h"

namespace tsdnn {

class Handles {
 public:
  template <typename Type>
  int64_t Add(std::shared_ptr<Type> object) {
    if (vacant_.empty()) {
      if (slots_.size() == kMaxSlots) throw Error(kOutOfMemory, "the device has too many resources");
      vacant_.push_back(slots_.size());
      slots_.push_back({static_cast<int64_t>(slots_.size()), {}});
    }
    Slot& slot = slots_[vacant_.back()];
    vacant_.pop_back();
    slot.object = std::move(object);
    return slot.handle += kMaxSlots;
  }

  // Null if the handle is not a live one of this type.
  template <typename Type>
  const std::shared_ptr<Type>* Find(int64_t handle) const {
    return IsLatest(handle) ? std::get_if<std::shared_ptr<Type>>(&slots_[IndexOf(handle)].object) : nullptr;
  }

  template <typename Type>
  const std::shared_ptr<Type>& Get(int64_t handle) const {
    if (const auto* object = Find<Type>(handle)) return *object;
    throw Error(kDeviceFailed, "a resource was used after it was freed");
  }

  template <typename Type>
  void ForEach(auto visit) const {
    for (const Slot& slot : slots_) {
      if (const auto* object = std::get_if<std::shared_ptr<Type>>(&slot.object)) visit(**object);
    }
  }

  void Remove(int64_t handle) {
    if (!IsLatest(handle) || slots_[IndexOf(handle)].object.index() == 0) return;
    slots_[IndexOf(handle)].object = {};
    if (handle < kLastHandle - kMaxSlots) vacant_.push_back(IndexOf(handle));
  }

 private:
  using Object = std::variant<std::monostate, std::shared_ptr<Storage>, std::shared_ptr<Kernel>, std::shared_ptr<Plan>,
                              std::shared_ptr<Queue>, std::shared_ptr<Event>>;

  // A handle is a slot's index, plus this for each object that the slot has held.
  static constexpr int64_t kMaxSlots = 1 << 26;
  // JavaScript's largest exact integer. A slot that reaches it stays empty.
  static constexpr int64_t kLastHandle = (int64_t{1} << 53) - 1;

  struct Slot {
    int64_t handle;
    Object object;
  };

  static size_t IndexOf(int64_t handle) { return handle & (kMaxSlots - 1); }
  bool IsLatest(int64_t handle) const {
    return IndexOf(handle) < slots_.size() && slots_[IndexOf(handle)].handle == handle;
  }

  // Adding to a deque moves nothing, so what Get has returned stays valid.
  std::deque<Slot> slots_;
  std::vector<size_t> vacant_;
};

}  // namespace tsdnn
