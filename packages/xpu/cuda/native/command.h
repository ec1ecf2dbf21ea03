// A command in flight, with all that it uses, and the wait for its end.
#pragma once

#include <chrono>
#include <thread>

#include "context.h"
#include "tsdnn/device.h"

namespace tsdnn::cuda {

// A copy that a thread of the driver makes when its turn in a stream has come.
struct HostCopy {
  static void Run(void* self) {
    const auto& copy = *static_cast<const HostCopy*>(self);
    std::copy(copy.source.begin(), copy.source.end(), copy.destination);
  }

  std::byte* destination;
  std::span<const std::byte> source;
};

struct Command {
  // Waking a thread that sleeps in the driver adds tens of microseconds, which only a longer command can hide.
  static constexpr std::chrono::milliseconds kPollingTime{5};

  std::optional<Error> Await() const {
    const Current current(context);
    const auto deadline = std::chrono::steady_clock::now() + kPollingTime;
    CUresult status;
    while ((status = Cu().cuEventQuery(end.get())) == CUDA_ERROR_NOT_READY) {
      if (std::chrono::steady_clock::now() > deadline) {
        status = Cu().cuEventSynchronize(end.get());
        break;
      }
      std::this_thread::yield();
    }
    if (status != CUDA_SUCCESS) return StatusError(status, "finish a command");
    std::copy_n(staged.get(), target.size(), target.data());
    return std::nullopt;
  }

  std::vector<Binding> buffers = {};
  std::shared_ptr<Plan> plan = nullptr;
  std::shared_ptr<std::byte> staged = nullptr;
  // Where a read's staged bytes go.
  std::span<std::byte> target = {};
  std::unique_ptr<HostCopy> host_copy = nullptr;
  CUcontext context = nullptr;
  Owned<CUevent> end = nullptr;
};

}  // namespace tsdnn::cuda
