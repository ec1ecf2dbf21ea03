// Memory that kernels take as plain pointers: Intel's unified shared memory, or OpenCL 2.0's shared virtual memory.
#pragma once

#include <mutex>
#include <vector>

#include "calls.h"
#include "tsdnn/foreign.h"

namespace tsdnn::ocl {

// It keeps its context, and any thread may free.
class PointerMemory {
 public:
  explicit PointerMemory(const Context& context) : context_(Retain(context.get())), device_(context.device()) {}
  virtual ~PointerMemory() = default;

  // What Allocate can make, the default first.
  virtual std::vector<MemoryKind> kinds() const = 0;
  virtual void* Allocate(size_t byte_length, MemoryKind kind, cl_uint alignment) const = 0;
  // No command may still use it.
  virtual void Free(void* pointer) const = 0;
  // The kind of native code's memory. It throws if the driver can tell that the range is not usable.
  virtual MemoryKind Identify(const std::byte* pointer, size_t byte_length) const = 0;
  virtual cl_int SetArgument(cl_kernel kernel, cl_uint index, const void* pointer) const = 0;
  // Either side may be host memory.
  virtual cl_int Copy(cl_command_queue queue, void* to, const void* from, size_t size, cl_event* event) const = 0;
  virtual cl_int Fill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size,
                      cl_event* event) const = 0;

 protected:
  const Owned<cl_context> context_;
  const cl_device_id device_;
};

class UnifiedMemory : public PointerMemory {
 public:
  explicit UnifiedMemory(const Context& context) : PointerMemory(context), api_{context.platform()} {}

  std::vector<MemoryKind> kinds() const override {
    std::vector kinds{MemoryKind::kDevice};
    if (QueryDevice<cl_ulong>(device_, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)) kinds.push_back(MemoryKind::kHost);
    if (QueryDevice<cl_ulong>(device_, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)) {
      kinds.push_back(MemoryKind::kShared);
    }
    return kinds;
  }

  void* Allocate(size_t byte_length, MemoryKind kind, cl_uint alignment) const override {
    cl_int status = CL_SUCCESS;
    const auto on_device = kind == MemoryKind::kShared ? api_.clSharedMemAllocINTEL : api_.clDeviceMemAllocINTEL;
    void* pointer = kind == MemoryKind::kHost
                        ? api_.clHostMemAllocINTEL(context_.get(), nullptr, byte_length, alignment, &status)
                        : on_device(context_.get(), device_, nullptr, byte_length, alignment, &status);
    // Here this status means no more than that memory is short.
    if (status != CL_OUT_OF_RESOURCES) Check(status, "allocate unified memory");
    return pointer;
  }

  void Free(void* pointer) const override { api_.clMemFreeINTEL(context_.get(), pointer); }

  MemoryKind Identify(const std::byte* pointer, size_t byte_length) const override {
    const auto type = Ask<cl_uint>(pointer, CL_MEM_ALLOC_TYPE_INTEL);
    const auto owner = Ask<cl_device_id>(pointer, CL_MEM_ALLOC_DEVICE_INTEL);
    const MemoryKind kind = type == CL_MEM_TYPE_HOST_INTEL                         ? MemoryKind::kHost
                            : type == CL_MEM_TYPE_SHARED_INTEL                     ? MemoryKind::kShared
                            : type == CL_MEM_TYPE_DEVICE_INTEL && owner == device_ ? MemoryKind::kDevice
                                                                                   : MemoryKind::kUnknown;
    if (kind == MemoryKind::kUnknown) {
      throw InvalidArgument("handle", "expected unified shared memory of the engine's context and device");
    }
    const std::byte* base = Ask<const std::byte*>(pointer, CL_MEM_ALLOC_BASE_PTR_INTEL);
    CheckRoom(byte_length, base + Ask<size_t>(pointer, CL_MEM_ALLOC_SIZE_INTEL) - pointer);
    return kind;
  }

  cl_int SetArgument(cl_kernel kernel, cl_uint index, const void* pointer) const override {
    return api_.clSetKernelArgMemPointerINTEL(kernel, index, pointer);
  }

  cl_int Copy(cl_command_queue queue, void* to, const void* from, size_t size, cl_event* event) const override {
    return api_.clEnqueueMemcpyINTEL(queue, CL_FALSE, to, from, size, 0, nullptr, event);
  }

  cl_int Fill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size,
              cl_event* event) const override {
    return api_.clEnqueueMemFillINTEL(queue, to, pattern, pattern_size, size, 0, nullptr, event);
  }

 private:
  template <typename Answer>
  Answer Ask(const void* pointer, cl_uint question) const {
    return Query<Answer>(api_.clGetMemAllocInfoINTEL, context_.get(), pointer, question);
  }

  const UsmApi api_;
};

// Coarse-grained memory serves as the kind `device`, and fine-grained as `shared`.
class VirtualMemory : public PointerMemory {
 public:
  using PointerMemory::PointerMemory;

  std::vector<MemoryKind> kinds() const override {
    if (QueryDevice<cl_ulong>(device_, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) {
      return {MemoryKind::kDevice, MemoryKind::kShared};
    }
    return {MemoryKind::kDevice};
  }

  void* Allocate(size_t byte_length, MemoryKind kind, cl_uint alignment) const override {
    const cl_ulong grain = kind == MemoryKind::kShared ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    void* pointer = api_.clSVMAlloc(context_.get(), CL_MEM_READ_WRITE | grain, byte_length, alignment);
    if (pointer) return pointer;
    // NVIDIA's driver can fail while another thread frees. A driver may also refuse an alignment above the size of the
    // largest type, which is its default and enough for any kernel.
    std::lock_guard lock(freeing_);
    return api_.clSVMAlloc(context_.get(), CL_MEM_READ_WRITE | grain, byte_length, 0);
  }

  void Free(void* pointer) const override {
    std::lock_guard lock(freeing_);
    api_.clSVMFree(context_.get(), pointer);
  }

  // OpenCL has no query, but such memory always has its place in the process.
  MemoryKind Identify(const std::byte* pointer, size_t byte_length) const override {
    FromHandle<void*>("handle", ToHandle(pointer), byte_length);
    return MemoryKind::kUnknown;
  }

  cl_int SetArgument(cl_kernel kernel, cl_uint index, const void* pointer) const override {
    return api_.clSetKernelArgSVMPointer(kernel, index, pointer);
  }

  cl_int Copy(cl_command_queue queue, void* to, const void* from, size_t size, cl_event* event) const override {
    return api_.clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, 0, nullptr, event);
  }

  cl_int Fill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size, size_t size,
              cl_event* event) const override {
    return api_.clEnqueueSVMMemFill(queue, to, pattern, pattern_size, size, 0, nullptr, event);
  }

 private:
  static inline std::mutex freeing_;
  const SvmApi api_;
};

}  // namespace tsdnn::ocl
