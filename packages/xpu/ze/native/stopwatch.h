// Times the parts of one command by the device's clock, which writes its ticks to host memory.
#pragma once

#include "events.h"
#include "tsdnn/staging.h"

namespace tsdnn::ze {

class Stopwatch {
 public:
  Stopwatch(StagingPool& staging, size_t parts)
      : memory_(staging.Take(parts * sizeof(Lap))), laps_(reinterpret_cast<Lap*>(memory_.get()), parts) {
    std::ranges::fill(laps_, Lap{});
  }

  // Calls `append`, between two readings of the clock if there is a stopwatch. A part that is never timed takes 0.
  static void Time(const Stopwatch* stopwatch, size_t part, ze_command_list_handle_t list, auto append) {
    if (stopwatch) AppendReading(list, stopwatch->laps_[part].start);
    append();
    if (stopwatch) AppendReading(list, stopwatch->laps_[part].end);
  }

  // For a command that has ended.
  std::vector<double> Microseconds(const ze_device_properties_t& device) const {
    // The clock wraps around, on some GPUs within minutes.
    const uint64_t mask = device.timestampValidBits < 64 ? (uint64_t{1} << device.timestampValidBits) - 1 : UINT64_MAX;
    const double tick = static_cast<double>(std::micro::den) / device.timerResolution;
    std::vector<double> times;
    for (const auto [start, end] : laps_) times.push_back(((end - start) & mask) * tick);
    return times;
  }

 private:
  struct Lap {
    uint64_t start, end;
  };

  static void AppendReading(ze_command_list_handle_t list, uint64_t& ticks) {
    AppendBarrier(list);
    Check(Ze().zeCommandListAppendWriteGlobalTimestamp(list, &ticks, nullptr, 0, nullptr), "read its clock");
    AppendBarrier(list);
  }

  const std::shared_ptr<std::byte> memory_;
  const std::span<Lap> laps_;
};

}  // namespace tsdnn::ze
