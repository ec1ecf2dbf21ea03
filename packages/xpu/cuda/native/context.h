// A CUDA context, and the ownership of the driver's objects in it.
#pragma once

#include <future>
#include <memory>

#include "calls.h"
#include "tsdnn/task_pool.h"

namespace tsdnn::cuda {

// These return at once, even if work in flight still uses the object.
struct Destroy {
  void operator()(CUstream stream) const { Cu().cuStreamDestroy_v2(stream); }
  void operator()(CUevent event) const { Cu().cuEventDestroy_v2(event); }
  void operator()(CUlinkState link) const { Cu().cuLinkDestroy(link); }
  void operator()(CUgraph graph) const { Cu().cuGraphDestroy(graph); }
  void operator()(CUgraphExec graph) const { Cu().cuGraphExecDestroy(graph); }
  void operator()(CUmemoryPool pool) const { Cu().cuMemPoolDestroy(pool); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

// It does not wait for the legacy default stream, which other code in the process may use.
inline Owned<CUstream> CreateStream() {
  return Owned<CUstream>(Get("create a stream", Cu().cuStreamCreate, CU_STREAM_NON_BLOCKING));
}

inline Owned<CUevent> RecordEvent(CUstream stream, unsigned flags) {
  Owned<CUevent> event(Get("create an event", Cu().cuEventCreate, flags));
  Check(Cu().cuEventRecord(event.get(), stream), "mark a place in a stream");
  return event;
}

class Context {
 public:
  // Without `foreign` it takes the device's primary context, which the CUDA runtime and most libraries use too. Like
  // them it never releases that, since making it again would take most of a second.
  Context(CUdevice device, CUcontext foreign)
      : device_(device), context_(foreign ? foreign : Get("open the device", Cu().cuDevicePrimaryCtxRetain, device)) {
    // This starts the releasing thread now, since a destructor could not report that it failed to start.
    FinishReleases();
  }

  ~Context() { FinishReleases(); }

  CUdevice device() const { return device_; }
  CUcontext get() const { return context_; }

  // Calls `release(handle)` on another thread. It is for the calls that first wait for all the device's work.
  template <typename Handle>
  void ReleaseLater(CUresult (*release)(Handle), Handle handle) {
    releases_.Add([this, release, handle] {
      const Current current(context_);
      release(handle);
    });
  }

  void FinishReleases() {
    const auto reached = std::make_shared<std::promise<void>>();
    releases_.Add([reached] { reached->set_value(); });
    reached->get_future().wait();
  }

 private:
  const CUdevice device_;
  const CUcontext context_;
  TaskPool releases_{1};
};

}  // namespace tsdnn::cuda
