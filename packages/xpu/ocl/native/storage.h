// A storage is a buffer or a pointer. This hides the difference from transfers and launches.
#pragma once

#include <atomic>

#include "pointers.h"

namespace tsdnn::ocl {

class ClStorage : public Storage {
 public:
  explicit ClStorage(Owned<cl_mem> buffer) : buffer_(std::move(buffer)) { handle = {ToHandle(buffer_.get()), true}; }

  ClStorage(std::shared_ptr<const PointerMemory> memory, void* pointer, bool is_owned)
      : memory_(std::move(memory)), pointer_(static_cast<std::byte*>(pointer)), is_owned_(is_owned) {
    handle = {ToHandle(pointer)};
  }

  ~ClStorage() override {
    if (is_owned_) memory_->Free(pointer_);
  }

  static const ClStorage& Of(const Storage& storage) { return static_cast<const ClStorage&>(storage); }

  // Unlike the handle, it is never used again for other memory.
  int64_t serial() const { return serial_; }

  cl_int SetArgument(cl_kernel kernel, cl_uint index) const {
    return memory_ ? memory_->SetArgument(kernel, index, pointer_) : SetBuffer(kernel, index, buffer_.get());
  }

  // For a kernel that takes no offset. Keep the result until the launch is enqueued.
  Owned<cl_mem> SetArgumentAt(cl_kernel kernel, cl_uint index, size_t offset) const {
    const size_t region[] = {offset, byte_length - offset};
    Owned<cl_mem> part;
    if (!memory_ && offset > 0 && offset < byte_length) {
      part = Create("take a part of a buffer", Cl().clCreateSubBuffer, buffer_.get(), 0, CL_BUFFER_CREATE_TYPE_REGION,
                    region);
    }
    // Nothing lies at the very end, so the kernel gets a null pointer.
    const cl_int status = memory_
                              ? memory_->SetArgument(kernel, index, offset < byte_length ? pointer_ + offset : nullptr)
                              : SetBuffer(kernel, index, offset == 0 ? buffer_.get() : part.get());
    Check(status, "set an argument of a kernel");
    return part;
  }

  cl_int Write(cl_command_queue queue, size_t offset, const std::byte* bytes, size_t size, cl_event* event) const {
    if (memory_) return memory_->Copy(queue, pointer_ + offset, bytes, size, event);
    return Cl().clEnqueueWriteBuffer(queue, buffer_.get(), CL_FALSE, offset, size, bytes, 0, nullptr, event);
  }

  cl_int Read(cl_command_queue queue, size_t offset, std::byte* bytes, size_t size, cl_event* event) const {
    if (memory_) return memory_->Copy(queue, bytes, pointer_ + offset, size, event);
    return Cl().clEnqueueReadBuffer(queue, buffer_.get(), CL_FALSE, offset, size, bytes, 0, nullptr, event);
  }

  // Both must be buffers, or both pointers.
  cl_int Copy(cl_command_queue queue, size_t offset, const Binding& source, size_t size, cl_event* event) const {
    const ClStorage& from = Of(*source.storage);
    if (memory_) return memory_->Copy(queue, pointer_ + offset, from.pointer_ + source.offset, size, event);
    return Cl().clEnqueueCopyBuffer(queue, from.buffer_.get(), buffer_.get(), source.offset, offset, size, 0, nullptr,
                                    event);
  }

  cl_int Fill(cl_command_queue queue, size_t offset, uint8_t byte, size_t size, cl_event* event) const {
    // Drivers store one pattern at a time, so a word is faster than a byte where the range allows it.
    const uint32_t pattern = byte * 0x01010101u;
    const size_t pattern_size = (offset | size) % sizeof pattern == 0 ? sizeof pattern : 1;
    if (memory_) return memory_->Fill(queue, pointer_ + offset, &pattern, pattern_size, size, event);
    return Cl().clEnqueueFillBuffer(queue, buffer_.get(), &pattern, pattern_size, offset, size, 0, nullptr, event);
  }

 private:
  static cl_int SetBuffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    return Cl().clSetKernelArg(kernel, index, sizeof buffer, &buffer);
  }

  static inline std::atomic<int64_t> last_serial_ = 0;

  const int64_t serial_ = ++last_serial_;
  const Owned<cl_mem> buffer_;
  const std::shared_ptr<const PointerMemory> memory_;
  std::byte* const pointer_ = nullptr;
  const bool is_owned_ = false;
};

}  // namespace tsdnn::ocl
