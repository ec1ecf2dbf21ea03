// What the parts of the driver share: the functions that they define, and the checks on the use of objects.
#pragma once

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "ze/native/functions.h"

namespace tsdnn::ze {

#define TSDNN_DECLARE(name, ...) ze_result_t name(__VA_ARGS__);
TSDNN_ZE_FUNCTIONS(TSDNN_DECLARE)
#undef TSDNN_DECLARE

// What a GPU would answer with wrong results or a hang, now and then, ends the process here every time.
inline void Require(bool holds, const std::string& fault) {
  if (holds) return;
  std::fprintf(stderr, "ze-test-driver: %s\n", fault.c_str());
  std::abort();
}

// One lock guards all state that threads share. Both stay, since threads may wait on them while the process exits.
inline std::mutex& state_mutex = *new std::mutex;
inline std::condition_variable& state_changed = *new std::condition_variable;

// Whether an object still exists, and how many submitted commands refer to it.
struct Usage {
  void RequireIdle(const char* action) const {
    Require(pending == 0, std::string(kind) + " was " + action + " while the device was using it");
  }

  void Destroy() {
    std::lock_guard lock(state_mutex);
    RequireIdle("destroyed");
    exists = false;
  }

  const char* kind;
  size_t pending = 0;
  bool exists = true;
};

using SharedUsage = std::shared_ptr<Usage>;

inline SharedUsage NewUsage(const char* kind) { return std::make_shared<Usage>(Usage{kind}); }

struct Allocation {
  std::byte* start;
  size_t byte_length;
  uint32_t type;
  SharedUsage usage = NewUsage("memory");
};

struct _ze_context_handle_t {
  // Null unless the whole range lies in one allocation. The caller holds the lock.
  const Allocation* Find(const void* address, size_t byte_length = 1) const;
  // The same, for memory that a command needs.
  SharedUsage UsageOf(const void* address, size_t byte_length = 1) const;

  std::map<const std::byte*, Allocation> allocations;
  bool is_lost = false;
};

// Like Intel's GPUs, the clock is slow and wraps early.
inline constexpr uint64_t kTicksPerSecond = 19'200'000;
inline constexpr uint32_t kTimestampBits = 36;

}  // namespace tsdnn::ze
