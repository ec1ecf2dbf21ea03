// Pinned host memory for transfers, which OpenCL gives as a mapped buffer.
#pragma once

#include "calls.h"
#include "tsdnn/staging.h"

namespace tsdnn::ocl {

class PinnedBuffer {
 public:
  PinnedBuffer(const Context& context, cl_command_queue queue, size_t size)
      : queue_(queue), buffer_(context.CreateBuffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size)) {
    cl_int status = CL_SUCCESS;
    data_ = Cl().clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr,
                                    nullptr, &status);
    Check(status, "pin host memory");
  }

  ~PinnedBuffer() {
    Cl().clEnqueueUnmapMemObject(queue_, buffer_.get(), data_, 0, nullptr, nullptr);
    Cl().clFinish(queue_);
  }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  const cl_command_queue queue_;
  const Owned<cl_mem> buffer_;
  void* data_;
};

// It has a queue apart from the streams', so that mapping never waits for their work.
inline StagingPool::Pin PinIn(const Context& context) {
  const auto queue = std::make_shared<Owned<cl_command_queue>>(context.CreateQueue());
  return [&context, queue](size_t size) {
    const auto pinned = std::make_shared<PinnedBuffer>(context, queue->get(), size);
    return std::shared_ptr<std::byte>(pinned, pinned->data());
  };
}

}  // namespace tsdnn::ocl
