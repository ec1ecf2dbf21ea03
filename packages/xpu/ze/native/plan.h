// Plans, and their recordings as regular command lists. A list has its addresses and sizes built in and cannot be
// executed again while it is in flight, so a plan keeps a few, and other runs append their launches one by one.
#pragma once

#include <list>

#include "kernel.h"
#include "stopwatch.h"

namespace tsdnn::ze {

// A list takes no events when it is executed, so it starts and ends with its own.
struct Recording {
  SharedEvent start;
  SharedEvent end;
  Owned<ze_command_list_handle_t> list;
};

class ZePlan : public Plan {
 public:
  ZePlan(const Context& context, EventPools& events, std::vector<Launch> launches)
      : context_(context), events_(events), launches_(std::move(launches)) {}

  size_t launch_count() const { return launches_.size(); }

  void Append(ze_command_list_handle_t list, const RunArguments& run, const Stopwatch* stopwatch = nullptr) const {
    bool is_first = true;
    for (size_t index = 0; index < launches_.size(); index++) {
      const Launch& launch = launches_[index];
      if (launch.IsEmpty(run)) continue;
      if (!std::exchange(is_first, false)) AppendBarrier(list);
      Stopwatch::Time(stopwatch, index, list,
                      [&] { static_cast<const ZeKernel&>(*launch.kernel).Append(list, launch, run); });
    }
  }

  // A list that is ready to be executed for `run`, or null. The caller keeps it until the device is done with it.
  std::shared_ptr<const Recording> TakeRecording(const RunArguments& run) {
    // A single launch costs less than the way through a queue.
    if (launches_.size() < 2) return nullptr;
    std::vector<int64_t> key = KeyOf(run);
    const auto known = std::ranges::find(recent_, key, &Entry::key);
    // Recording pays only if the arguments come again.
    if (known == recent_.end()) {
      recent_.push_front({std::move(key), nullptr});
      if (recent_.size() > kRecentRuns) recent_.pop_back();
      return nullptr;
    }
    recent_.splice(recent_.begin(), recent_, known);
    std::shared_ptr<const Recording>& recording = known->recording;
    if (recording.use_count() > 1) return nullptr;
    if (!recording) return recording = Record(run);
    for (const SharedEvent& event : {recording->start, recording->end}) {
      Check(Ze().zeEventHostReset(event.get()), "reset an event");
    }
    return recording;
  }

 private:
  // Enough for a pipeline that rotates a few sets of buffers.
  static constexpr size_t kRecentRuns = 4;

  // A recording does not keep the slots' storages. Once one is freed, no run has its key again.
  struct Entry {
    std::vector<int64_t> key;
    std::shared_ptr<const Recording> recording;
  };

  static std::vector<int64_t> KeyOf(const RunArguments& run) {
    std::vector<int64_t> key = run.sizes;
    for (const auto& [storage, offset] : run.buffers) {
      key.push_back(static_cast<const ZeStorage&>(*storage).serial);
      key.push_back(offset);
    }
    return key;
  }

  std::shared_ptr<const Recording> Record(const RunArguments& run) const {
    auto recording = std::make_shared<Recording>(Recording{events_.Take(), events_.Take(), context_.CreateList()});
    const ze_command_list_handle_t list = recording->list.get();
    AppendWait(list, recording->start.get());
    Append(list, run);
    AppendBarrier(list, recording->end.get());
    Check(Ze().zeCommandListClose(list), "record a plan");
    return recording;
  }

  const Context& context_;
  EventPools& events_;
  const std::vector<Launch> launches_;
  // The latest first.
  std::list<Entry> recent_;
};

}  // namespace tsdnn::ze
