// What an addon implements: the Backend contract of @tsdnn/core, in C++. JavaScript has checked every argument.
// Whatever a command uses is shared, so that the command can keep it until it ends.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tsdnn/timeline.h"

namespace tsdnn {

struct Storage {
  virtual ~Storage() = default;
  size_t byte_length = 0;
};

struct Kernel {
  virtual ~Kernel() = default;
};

struct Plan {
  virtual ~Plan() = default;
};

struct Binding {
  std::shared_ptr<Storage> storage;
  size_t offset;
};

struct Signature {
  std::string name;
  size_t buffer_count;
  size_t scalar_count;
  std::array<size_t, 3> group_size;
  size_t local_memory_bytes;
  size_t entry_offset;
};

struct Code {
  // Source text or a binary, by the device's code format.
  std::string body;
  std::vector<Signature> kernels;
};

// What one run binds.
struct RunArguments {
  std::vector<Binding> buffers;
  std::vector<int64_t> sizes;
};

struct Quantity {
  int64_t In(const RunArguments& run) const { return is_size ? run.sizes[value] : value; }

  // The number itself, or the index of a size.
  int64_t value;
  bool is_size;
};

struct PlanBuffer {
  Storage& StorageIn(const RunArguments& run) const { return storage ? *storage : *run.buffers[slot].storage; }
  size_t OffsetIn(const RunArguments& run) const { return offset.In(run) + (storage ? 0 : run.buffers[slot].offset); }

  // Null for a slot.
  std::shared_ptr<Storage> storage;
  size_t slot;
  Quantity offset;
};

struct Launch {
  std::shared_ptr<Kernel> kernel;
  std::vector<PlanBuffer> buffers;
  std::vector<Quantity> scalars;
  std::array<Quantity, 3> groups;
};

struct PlanDescription {
  std::vector<Launch> launches;
  double estimated_microseconds;
};

// Only the JavaScript thread calls it. Each command returns its ticket, or kEnded.
struct Queue {
  virtual ~Queue() = default;
  virtual Timeline& timeline() = 0;
  // `bytes` is valid only during the call.
  virtual Ticket Write(Binding destination, std::span<const std::byte> bytes) = 0;
  // `bytes` is valid until the command ends, or the queue and its device are both destroyed.
  virtual Ticket Read(Binding source, std::span<std::byte> bytes) = 0;
  virtual Ticket Copy(Binding destination, Binding source, size_t byte_length) = 0;
  virtual Ticket Fill(Binding destination, uint8_t byte, size_t byte_length) = 0;
  // It may take the contents of `arguments`.
  virtual Ticket Run(const std::shared_ptr<Plan>& plan, RunArguments& arguments) = 0;
  virtual void Follow(Queue& leader) = 0;
  // Blocks until no command is left in a driver, whose exit handlers are about to run.
  virtual void PrepareForExit() {}
};

struct Device {
  virtual ~Device() = default;
  // How many calls of Load may run at once on other threads. With 0, it runs on the JavaScript thread.
  virtual size_t LoadThreads() const = 0;
  virtual std::vector<std::shared_ptr<Kernel>> Load(const Code& code) = 0;
  virtual std::shared_ptr<Storage> Allocate(size_t byte_length) = 0;
  virtual std::shared_ptr<Plan> Record(PlanDescription description) = 0;
  virtual std::shared_ptr<Queue> CreateQueue() = 0;
};

}  // namespace tsdnn
