// JavaScript names native objects by numbers. A stale or wrong number is an error, never a wild pointer.
#pragma once

#include <unordered_map>
#include <variant>

#include "tsdnn/device.h"

namespace tsdnn {

class Handles {
 public:
  template <typename Type>
  int64_t Add(std::shared_ptr<Type> object) {
    objects_.emplace(++last_, std::move(object));
    return last_;
  }

  // Null if the handle is not a live one of this type.
  template <typename Type>
  const std::shared_ptr<Type>* Find(int64_t handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : std::get_if<std::shared_ptr<Type>>(&found->second);
  }

  template <typename Type>
  const std::shared_ptr<Type>& Get(int64_t handle) const {
    if (const auto* object = Find<Type>(handle)) return *object;
    throw Error(kDeviceFailed, "a resource was used after it was freed");
  }

  template <typename Type>
  void ForEach(auto visit) const {
    for (const auto& entry : objects_) {
      if (const auto* object = std::get_if<std::shared_ptr<Type>>(&entry.second)) visit(**object);
    }
  }

  void Remove(int64_t handle) { objects_.erase(handle); }

 private:
  using Object = std::variant<std::shared_ptr<Storage>, std::shared_ptr<Kernel>, std::shared_ptr<Plan>,
                              std::shared_ptr<Queue>, std::shared_ptr<Event>>;

  int64_t last_ = 0;
  std::unordered_map<int64_t, Object> objects_;
};

}  // namespace tsdnn
