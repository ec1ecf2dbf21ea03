// Events and fences: flags that commands set and wait for.
#pragma once

#include <set>

#include "driver.h"

namespace tsdnn::ze {

struct Flag {
  ze_result_t Await(uint64_t nanoseconds) const {
    std::unique_lock lock(state_mutex);
    const auto is_over = [this] { return is_set || context->is_lost; };
    if (nanoseconds == UINT64_MAX)
      state_changed.wait(lock, is_over);
    else
      state_changed.wait_for(lock, std::chrono::nanoseconds(nanoseconds), is_over);
    return is_set ? ZE_RESULT_SUCCESS : context->is_lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_NOT_READY;
  }

  ze_context_handle_t context;
  SharedUsage usage;
  bool is_set = false;
};

struct _ze_event_pool_handle_t {
  ze_context_handle_t context;
  uint32_t count;
  std::set<uint32_t> taken = {};
};

struct _ze_event_handle_t : Flag {
  ze_event_pool_handle_t pool;
  uint32_t index;
};

struct _ze_fence_handle_t : Flag {
  ze_command_queue_handle_t queue;
};

ze_result_t zeEventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t* description, uint32_t,
                              ze_device_handle_t*, ze_event_pool_handle_t* pool) {
  *pool = new _ze_event_pool_handle_t{context, description->count};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t pool) {
  Require(pool->taken.empty(), "a pool was destroyed before its events");
  delete pool;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t* description, ze_event_handle_t* event) {
  std::lock_guard lock(state_mutex);
  const uint32_t index = description->index;
  Require(index < pool->count && pool->taken.insert(index).second, "an event's index is taken, or outside its pool");
  *event = new _ze_event_handle_t{{pool->context, NewUsage("an event")}, pool, index};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t event) {
  event->usage->Destroy();
  std::lock_guard lock(state_mutex);
  event->pool->taken.erase(event->index);
  delete event;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostSignal(ze_event_handle_t event) {
  std::lock_guard lock(state_mutex);
  event->is_set = true;
  state_changed.notify_all();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostReset(ze_event_handle_t event) {
  std::lock_guard lock(state_mutex);
  event->usage->RequireIdle("reset");
  event->is_set = false;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout) { return event->Await(timeout); }

ze_result_t zeFenceHostSynchronize(ze_fence_handle_t fence, uint64_t timeout) { return fence->Await(timeout); }

ze_result_t zeFenceDestroy(ze_fence_handle_t fence) {
  fence->usage->Destroy();
  delete fence;
  return ZE_RESULT_SUCCESS;
}

}  // namespace tsdnn::ze
