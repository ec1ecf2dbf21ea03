// Command queues, and command lists both regular and immediate.
#pragma once

#include <bit>
#include <optional>
#include <span>

#include "executor.h"
#include "modules.h"

namespace tsdnn::ze {

struct _ze_command_queue_handle_t {
  ze_context_handle_t context;
  Executor executor{context};
};

struct _ze_command_list_handle_t {
  ze_result_t Append(Command command, ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t* waits) {
    std::lock_guard lock(state_mutex);
    Require(!is_closed, "a command was appended to a closed list");
    command.waits.assign(waits, waits + wait_count);
    command.signal = signal;
    for (const Flag* flag : command.waits) Use(command, *flag);
    if (signal) Use(command, *signal);
    if (executor)
      executor->Submit(command);
    else
      commands.push_back(std::move(command));
    return context->is_lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
  }

  void Use(Command& command, const Flag& flag) const {
    Require(flag.context == context, "a command names an event of another context");
    command.uses.push_back(flag.usage);
  }

  ze_context_handle_t context;
  // An immediate list has one.
  std::optional<Executor> executor = std::nullopt;
  std::vector<Command> commands = {};
  bool is_closed = false;
  SharedUsage usage = NewUsage("a list");
};

inline void RequireComputeGroup(uint32_t ordinal) {
  Require(ordinal == kComputeGroup, "a queue or list was made for a group that cannot compute");
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t context, ze_device_handle_t,
                                 const ze_command_queue_desc_t* description, ze_command_queue_handle_t* queue) {
  RequireComputeGroup(description->ordinal);
  *queue = new _ze_command_queue_handle_t{context};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t queue) {
  delete queue;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t*, ze_fence_handle_t* fence) {
  *fence = new _ze_fence_handle_t{{queue->context, NewUsage("a fence")}, queue};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue, uint32_t count,
                                              ze_command_list_handle_t* lists, ze_fence_handle_t fence) {
  std::lock_guard lock(state_mutex);
  Require(!fence || fence->queue == queue, "a fence belongs to another queue");
  // Lists are in use up to their fence, even if their last event is signalled sooner.
  Command end{.signal = fence, .follows_earlier = true};
  if (fence) end.uses.push_back(fence->usage);
  for (const ze_command_list_handle_t list : std::span(lists, count)) {
    Require(list->is_closed && !list->executor, "a list was executed that is open or immediate");
    list->usage->RequireIdle("executed again");
    for (const Command& command : list->commands) queue->executor.Submit(command);
    end.uses.push_back(list->usage);
  }
  queue->executor.Submit(end);
  return queue->context->is_lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t,
                                const ze_command_list_desc_t* description, ze_command_list_handle_t* list) {
  RequireComputeGroup(description->commandQueueGroupOrdinal);
  *list = new _ze_command_list_handle_t{context};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t,
                                         const ze_command_queue_desc_t* description, ze_command_list_handle_t* list) {
  RequireComputeGroup(description->ordinal);
  *list = new _ze_command_list_handle_t{context};
  (*list)->executor.emplace(context);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list) {
  list->usage->Destroy();
  delete list;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListClose(ze_command_list_handle_t list) {
  list->is_closed = true;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t list) {
  std::lock_guard lock(state_mutex);
  list->usage->RequireIdle("reset");
  list->commands.clear();
  list->is_closed = false;
  return ZE_RESULT_SUCCESS;
}

// With events to wait for, a barrier does not wait for earlier commands.
ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t count,
                                       ze_event_handle_t* waits) {
  return list->Append({.follows_earlier = count == 0, .precedes_later = true}, signal, count, waits);
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t list, uint32_t count, ze_event_handle_t* waits) {
  return list->Append({.precedes_later = true}, nullptr, count, waits);
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t list, uint64_t* place,
                                                    ze_event_handle_t signal, uint32_t count,
                                                    ze_event_handle_t* waits) {
  const auto write = [place] {
    using Ticks = std::chrono::duration<uint64_t, std::ratio<1, kTicksPerSecond>>;
    const auto now = std::chrono::duration_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch());
    *place = now.count() % (uint64_t{1} << kTimestampBits);
    return true;
  };
  return list->Append({write, {list->context->UsageOf(place, sizeof *place)}}, signal, count, waits);
}

// A GPU also copies to and from ordinary host memory, but blocks its caller to do so. Here that is a fault.
ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void* destination, const void* source,
                                          size_t size, ze_event_handle_t signal, uint32_t count,
                                          ze_event_handle_t* waits) {
  Require(size > 0, "a copy is empty");
  const auto copy = [=] { return std::memcpy(destination, source, size) != nullptr; };
  const _ze_context_handle_t& context = *list->context;
  return list->Append({copy, {context.UsageOf(destination, size), context.UsageOf(source, size)}}, signal, count,
                      waits);
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t list, void* start, const void* pattern,
                                          size_t pattern_size, size_t size, ze_event_handle_t signal, uint32_t count,
                                          ze_event_handle_t* waits) {
  Require(std::has_single_bit(pattern_size) && pattern_size <= kMaxFillPatternBytes, "a fill has a bad pattern size");
  Require(size > 0 && size % pattern_size == 0, "a fill is empty, or ends inside its pattern");
  const auto fill = [=, bytes = std::string(static_cast<const char*>(pattern), pattern_size)] {
    auto* target = static_cast<char*>(std::memcpy(start, bytes.data(), pattern_size));
    for (size_t done = pattern_size; done < size; done *= 2)
      std::memcpy(target + done, target, std::min(done, size - done));
    return true;
  };
  return list->Append({fill, {list->context->UsageOf(start, size)}}, signal, count, waits);
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                            const ze_group_count_t* groups, ze_event_handle_t signal, uint32_t count,
                                            ze_event_handle_t* waits) {
  Require(groups->groupCountX && groups->groupCountY && groups->groupCountZ, "a launch has no groups");
  Command launch{[kernel, state = kernel->state, groups = *groups] { return kernel->Launch(state, groups); },
                 {kernel->usage}};
  for (const Argument& argument : kernel->state.arguments) {
    Require(!argument.bytes.empty(), "a kernel was launched before all its arguments were set");
    // A GPU's driver makes resident only the allocations that the arguments point into.
    const void* address = argument.is_pointer ? *reinterpret_cast<void* const*>(argument.bytes.data()) : nullptr;
    if (address) launch.uses.push_back(list->context->UsageOf(address));
  }
  return list->Append(std::move(launch), signal, count, waits);
}

}  // namespace tsdnn::ze
