// Storages, kernels and plans, and the replay of a plan.
#pragma once

#include <optional>

#include "calls.h"
#include "tsdnn/device.h"

namespace tsdnn::ocl {

struct ClStorage : Storage {
  static cl_mem Of(const Binding& binding) { return static_cast<ClStorage&>(*binding.storage).buffer.get(); }

  Owned<cl_mem> buffer;
  // Unlike the cl_mem, it is never used again for another buffer.
  int64_t serial;
};

struct ClKernel : Kernel {
  Owned<cl_kernel> Instantiate() const {
    return Create("create a kernel", Cl().clCreateKernel, program.get(), signature.name.c_str());
  }

  std::shared_ptr<_cl_program> program;
  Signature signature;
};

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

 private:
  static constexpr size_t kFlushGrowth = 4;

  class Step {
   public:
    explicit Step(Launch launch)
        : launch_(std::move(launch)),
          instance_(kernel().Instantiate()),
          values_(2 * launch_.buffers.size() + launch_.scalars.size()) {}

    bool IsEmpty(const RunArguments& run) const {
      return launch_.groups[0].In(run) == 0 || launch_.groups[1].In(run) == 0 || launch_.groups[2].In(run) == 0;
    }

    void Enqueue(cl_command_queue queue, const RunArguments& run, cl_event* event) {
      cl_uint index = 0;
      for (const PlanBuffer& buffer : launch_.buffers) {
        const auto& storage = static_cast<const ClStorage&>(buffer.StorageIn(run));
        SetArgument(index++, storage.serial, storage.buffer.get());
        SetInteger(index++, buffer.OffsetIn(run));
      }
      for (const Quantity& scalar : launch_.scalars) SetInteger(index++, scalar.In(run));
      const auto& group_size = kernel().signature.group_size;
      size_t threads[3];
      for (size_t axis = 0; axis < 3; axis++) threads[axis] = launch_.groups[axis].In(run) * group_size[axis];
      const cl_int status = Cl().clEnqueueNDRangeKernel(queue, instance_.get(), 3, nullptr, threads, group_size.data(),
                                                        0, nullptr, event);
      if (status != CL_SUCCESS) throw StatusError(status, "launch the kernel " + kernel().signature.name);
    }

   private:
    const ClKernel& kernel() const { return static_cast<const ClKernel&>(*launch_.kernel); }

    void SetInteger(cl_uint index, cl_long value) { SetArgument(index, value, value); }

    template <typename Value>
    void SetArgument(cl_uint index, int64_t identity, Value value) {
      if (values_[index] == identity) return;
      Check(Cl().clSetKernelArg(instance_.get(), index, sizeof value, &value), "set an argument of a kernel");
      values_[index] = identity;
    }

    Launch launch_;
    Owned<cl_kernel> instance_;
    // What each argument was last set to.
    std::vector<std::optional<int64_t>> values_;
  };

  std::vector<Step> steps_;
};

}  // namespace tsdnn::ocl
