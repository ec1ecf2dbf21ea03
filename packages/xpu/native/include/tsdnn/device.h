// What an addon implements: the Backend contract of @tsdnn/core, in C++. JavaScript has checked every argument.
// Whatever a command uses is shared, so that the command can keep it until it ends.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tsdnn/timeline.h"

namespace tsdnn {

enum class MemoryKind { kHost, kDevice, kShared, kUnknown };

// An address, or one of a driver's objects.
using NativeHandle = uint64_t;

struct DataHandle {
  NativeHandle value = 0;
  // Whether `value` is a buffer object, such as a cl_mem, and not an address.
  bool is_buffer = false;
};

// One of the kinds kHost and kShared can be mapped, and then may outlive its Device.
struct Storage {
  virtual ~Storage() = default;
  DataHandle handle;
  // The session sets these two, but for the kind of borrowed memory.
  MemoryKind kind = MemoryKind::kUnknown;
  size_t byte_length = 0;
};

// A driver's event that native code has asked for.
struct Event {
  virtual ~Event() = default;
  NativeHandle handle = 0;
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

struct Parameter {
  enum Kind { kBuffer, kLocalMemory, kValue } kind;
  size_t value_bytes;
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

struct WindowAxis {
  int64_t first, overhang, step;
};

// Its quantities count among the kernel's scalars, not the sizes of a run.
struct TensorMap {
  size_t buffer;
  size_t element_bytes;
  bool rounds;
  Quantity offset;
  std::vector<Quantity> sizes, strides;
  std::vector<size_t> box;
  std::vector<WindowAxis> window;
};

struct Signature {
  std::string name;
  size_t buffer_count;
  size_t scalar_count;
  std::array<size_t, 3> group_size;
  size_t local_memory_bytes;
  size_t entry_offset;
  // Set if the kernel does not follow its format's convention. See arguments.h.
  std::optional<std::vector<Parameter>> parameters;
  std::vector<TensorMap> tensor_maps = {};
  bool starts_early = false;
};

struct Code {
  // The device's own code format, one of its other formats, or "binary".
  std::string format;
  // Source text or bytes, by the format.
  std::string body;
  std::vector<Signature> kernels;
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
  bool IsEmpty(const RunArguments& run) const {
    return groups[0].In(run) == 0 || groups[1].In(run) == 0 || groups[2].In(run) == 0;
  }

  std::shared_ptr<Kernel> kernel;
  std::vector<PlanBuffer> buffers;
  std::vector<Quantity> scalars;
  std::array<Quantity, 3> groups;
  std::array<size_t, 3> group_size;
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

  // For a timed queue: the microseconds of its last command, which has ended. A run has one for each launch, even an
  // empty one, and a transfer has one.
  virtual std::vector<double> LastTimes() { throw Unimplemented("timer"); }

  virtual NativeHandle handle() const { throw Unimplemented("native queues"); }
  // A command that waits for native code's event.
  virtual Ticket Import(NativeHandle) { throw Unimplemented("native events"); }
  // An empty command, and an event that ends with it.
  virtual std::pair<Ticket, std::shared_ptr<Event>> Export() { throw Unimplemented("native events"); }
};

// Which of the optional parts a device has.
struct Traits {
  // The default first.
  std::vector<MemoryKind> memory_kinds = {MemoryKind::kDevice};
  // What Load takes besides the device's code format.
  std::vector<std::string> other_formats = {};
  // Whether there is BinaryOf, and Load takes "binary".
  bool has_binaries = false;
  // Whether there is CreateTimedQueue.
  bool has_timer = false;
  // The driver's objects by name. If there are any, queues and events can be shared.
  std::map<std::string, NativeHandle> handles = {};
};

struct Device {
  virtual ~Device() = default;
  virtual Traits traits() const { return {}; }
  // How many calls of Load and BinaryOf may run at once on other threads. With 0, they run on the JavaScript thread.
  virtual size_t LoadThreads() const = 0;
  virtual std::vector<std::shared_ptr<Kernel>> Load(const Code& code) = 0;
  virtual std::shared_ptr<Storage> Allocate(size_t byte_length, MemoryKind kind) = 0;
  virtual std::shared_ptr<Plan> Record(PlanDescription description) = 0;
  virtual std::shared_ptr<Queue> CreateQueue() = 0;

  // The binary of the kernel's whole module.
  virtual std::string BinaryOf(const Kernel&) { throw Unimplemented("binaries"); }
  // A queue that times its commands. It gets one at a time.
  virtual std::shared_ptr<Queue> CreateTimedQueue() { throw Unimplemented("timer"); }
  // Throws InvalidArgument("handle", ...) if it can tell that the memory is wrong or too short.
  virtual std::shared_ptr<Storage> Borrow(DataHandle, size_t) { throw Unimplemented("borrowed memory"); }
  // Throws InvalidArgument("native", ...) if it can tell that the queue is out of order or of another context.
  virtual std::shared_ptr<Queue> WrapQueue(NativeHandle) { throw Unimplemented("native queues"); }
};

}  // namespace tsdnn
