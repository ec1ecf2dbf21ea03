// Events, and the barriers that signal them. Level Zero orders no two commands of a list unless a barrier does.
#pragma once

#include "context.h"

namespace tsdnn::ze {

// An event may be reset only when no command names it, so each command that does holds one of these.
using SharedEvent = std::shared_ptr<_ze_event_handle_t>;

// Later commands start when all earlier ones have ended, and see what they wrote.
inline void AppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal = nullptr) {
  Check(Ze().zeCommandListAppendBarrier(list, signal, 0, nullptr), "order its commands");
}

inline void AppendWait(ze_command_list_handle_t list, ze_event_handle_t event) {
  Check(Ze().zeCommandListAppendWaitOnEvents(list, 1, &event), "wait for an event");
}

// Making a pool allocates memory, so events are used again. This must outlive them; any thread may drop one.
class EventPools {
 public:
  explicit EventPools(const Context& context) : context_(context) {}

  // It is not signalled.
  SharedEvent Take() {
    std::lock_guard lock(mutex_);
    if (spares_.empty()) spares_.push_back(CreateEvent());
    const ze_event_handle_t event = spares_.back().release();
    spares_.pop_back();
    return {event, [this](ze_event_handle_t dropped) { Give(Owned<ze_event_handle_t>(dropped)); }};
  }

 private:
  static constexpr uint32_t kEventsInPool = 256;

  Owned<ze_event_handle_t> CreateEvent() {
    if (created_ == pools_.size() * kEventsInPool) {
      const ze_event_pool_desc_t description{.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = kEventsInPool};
      ze_device_handle_t device = context_.device;
      pools_.push_back(Create<ze_event_pool_handle_t>("create a pool of events", Ze().zeEventPoolCreate, context_.get(),
                                                      &description, 1, &device));
    }
    // The host's scope flushes the device's caches, so that whoever sees the signal also sees the data.
    const ze_event_desc_t description{.index = static_cast<uint32_t>(created_ % kEventsInPool),
                                      .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                      .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    auto event = Create<ze_event_handle_t>("create an event", Ze().zeEventCreate, pools_.back().get(), &description);
    created_++;
    return event;
  }

  void Give(Owned<ze_event_handle_t> event) {
    if (Ze().zeEventHostReset(event.get()) != ZE_RESULT_SUCCESS) return;
    std::lock_guard lock(mutex_);
    spares_.push_back(std::move(event));
  }

  const Context& context_;
  std::mutex mutex_;
  std::vector<Owned<ze_event_pool_handle_t>> pools_;
  std::vector<Owned<ze_event_handle_t>> spares_;
  size_t created_ = 0;
};

}  // namespace tsdnn::ze
