// Plans and their replay.
#pragma once

#include <optional>

#include "program.h"
#include "storage.h"
#include "tsdnn/arguments.h"

namespace tsdnn::ocl {

// Each launch has a cl_kernel of its own, so that a replay sets only the arguments that have changed.
// The driver takes their values at the enqueue, so runs can still overlap.
class ClPlan : public Plan {
 public:
  explicit ClPlan(PlanDescription description) {
    steps_.reserve(description.launches.size());
    for (Launch& launch : description.launches) steps_.emplace_back(std::move(launch));
  }

  // Returns the event of the last launch, or null if no launch has groups.
  cl_event Enqueue(cl_command_queue queue, const RunArguments& run) {
    size_t end = steps_.size();
    while (end > 0 && steps_[end - 1].IsEmpty(run)) end--;
    cl_event last = nullptr;
    size_t enqueued = 0;
    size_t next_flush = 1;
    for (size_t index = 0; index < end; index++) {
      if (steps_[index].IsEmpty(run)) continue;
      steps_[index].Enqueue(queue, run, index + 1 == end ? &last : nullptr);
      // The device starts on the first launches while the rest are enqueued. Each flush costs, so they thin out.
      if (++enqueued == next_flush && !last) {
        Cl().clFlush(queue);
        next_flush *= kFlushGrowth;
      }
    }
    return last;
  }

  // Returns an event for each launch, or null for one without groups.
  std::vector<Owned<cl_event>> EnqueueWithEvents(cl_command_queue queue, const RunArguments& run) {
    std::vector<Owned<cl_event>> events;
    for (Step& step : steps_) {
      cl_event event = nullptr;
      if (!step.IsEmpty(run)) step.Enqueue(queue, run, &event);
      events.emplace_back(event);
    }
    return events;
  }

 private:
  static constexpr size_t kFlushGrowth = 4;

  class Step {
   public:
    explicit Step(Launch launch)
        : launch_(std::move(launch)),
          instance_(kernel().Instantiate()),
          values_(2 * launch_.buffers.size() + launch_.scalars.size()) {}

    bool IsEmpty(const RunArguments& run) const { return launch_.IsEmpty(run); }

    void Enqueue(cl_command_queue queue, const RunArguments& run, cl_event* event) {
      std::vector<Owned<cl_mem>> parts;
      if (kernel().signature.parameters)
        parts = SetOrdinaryArguments(run);
      else
        SetChangedArguments(run);
      size_t threads[3];
      for (size_t axis = 0; axis < 3; axis++) threads[axis] = launch_.groups[axis].In(run) * launch_.group_size[axis];
      const cl_int status = Cl().clEnqueueNDRangeKernel(queue, instance_.get(), 3, nullptr, threads,
                                                        launch_.group_size.data(), 0, nullptr, event);
      if (status != CL_SUCCESS) throw StatusError(status, "launch the kernel " + kernel().signature.name);
    }

   private:
    static constexpr char kSetArgument[] = "set an argument of a kernel";

    const ClKernel& kernel() const { return static_cast<const ClKernel&>(*launch_.kernel); }

    void SetChangedArguments(const RunArguments& run) {
      cl_uint index = 0;
      for (const PlanBuffer& buffer : launch_.buffers) {
        const ClStorage& storage = ClStorage::Of(buffer.StorageIn(run));
        if (values_[index] != storage.serial()) Check(storage.SetArgument(instance_.get(), index), kSetArgument);
        values_[index++] = storage.serial();
        SetInteger(index++, buffer.OffsetIn(run));
      }
      for (const Quantity& scalar : launch_.scalars) SetInteger(index++, scalar.In(run));
    }

    void SetInteger(cl_uint index, cl_long value) {
      if (values_[index] != value)
        Check(Cl().clSetKernelArg(instance_.get(), index, sizeof value, &value), kSetArgument);
      values_[index] = value;
    }

    // Returns the sub-buffers that stand for offsets.
    std::vector<Owned<cl_mem>> SetOrdinaryArguments(const RunArguments& run) {
      std::vector<Owned<cl_mem>> parts;
      ForEachArgument(
          *kernel().signature.parameters, launch_, run,
          [&](cl_uint index, const Storage& storage, size_t offset) {
            parts.push_back(ClStorage::Of(storage).SetArgumentAt(instance_.get(), index, offset));
          },
          [&](cl_uint index, size_t size, const void* bytes) {
            Check(Cl().clSetKernelArg(instance_.get(), index, size, bytes), kSetArgument);
          });
      return parts;
    }

    Launch launch_;
    Owned<cl_kernel> instance_;
    // What each argument was last set to.
    std::vector<std::optional<int64_t>> values_;
  };

  std::vector<Step> steps_;
};

}  // namespace tsdnn::ocl
