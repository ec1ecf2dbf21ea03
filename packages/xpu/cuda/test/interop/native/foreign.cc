// Someone else's CUDA code, with a context, streams and memory of its own. Its write waits behind a gate.
#include <node_api.h>

#include <chrono>
#include <cstring>
#include <future>

#include "../../../native/calls.h"

namespace {

using namespace tsdnn::cuda;

// So that a test which fails before it opens the gate still ends.
constexpr std::chrono::seconds kLongestWait{20};

struct {
  CUcontext context;
  // One for the write and the read, and one to lend.
  CUstream stream, lent_stream;
  CUdeviceptr memory;
  size_t size;
  // Pinned, with room for the bytes to write and then for those read.
  char* host;
  std::promise<void> gate;
} state;

template <typename... Parameters>
auto Driver(const char* name) {
  return Cu().library.Find<CUresult(Parameters...)>(name);
}

napi_value Handle(napi_env env, uint64_t handle) {
  napi_value value;
  napi_create_bigint_uint64(env, handle, &value);
  return value;
}

// open(bytes) gives [context, stream, pointer], with memory of that length which holds 0xff.
napi_value Open(napi_env env, napi_value argument) {
  void* bytes;
  napi_get_arraybuffer_info(env, argument, &bytes, &state.size);
  Check(Cu().cuInit(0), "start");
  state.context = Get("create a context", Driver<CUcontext*, unsigned, CUdevice>("cuCtxCreate_v2"), 0, 0);
  state.stream = Get("create a stream", Cu().cuStreamCreate, CU_STREAM_NON_BLOCKING);
  state.lent_stream = Get("create a stream", Cu().cuStreamCreate, CU_STREAM_NON_BLOCKING);
  state.memory = Get("allocate", Cu().cuMemAlloc_v2, state.size);
  state.host = static_cast<char*>(Get("pin", Cu().cuMemHostAlloc, 2 * state.size, 0));
  state.gate = {};
  std::memcpy(state.host, bytes, state.size);
  Check(Cu().cuMemsetD8Async(state.memory, 0xff, state.size, state.stream), "fill");
  Check(Cu().cuStreamSynchronize(state.stream), "wait");
  // The context is not left current, so that the engine has to make it so.
  Get("leave the context", Cu().cuCtxPopCurrent_v2);

  const uint64_t handles[] = {uint64_t(state.context), uint64_t(state.lent_stream), state.memory};
  napi_value list;
  napi_create_array(env, &list);
  for (uint32_t index = 0; index < std::size(handles); index++) {
    napi_set_element(env, list, index, Handle(env, handles[index]));
  }
  return list;
}

// write() gives the event of writing the bytes, which waits for the gate.
napi_value Write(napi_env env, napi_value) {
  const Current current(state.context);
  Check(Cu().cuLaunchHostFunc(
            state.stream, [](void*) { state.gate.get_future().wait_for(kLongestWait); }, nullptr),
        "close the gate");
  Check(Cu().cuMemcpyAsync(state.memory, CUdeviceptr(state.host), state.size, state.stream), "write");
  const CUevent written = Get("create an event", Cu().cuEventCreate, CU_EVENT_DISABLE_TIMING);
  Check(Cu().cuEventRecord(written, state.stream), "record an event");
  return Handle(env, uint64_t(written));
}

// readAfter(event) enqueues a read behind the event, opens the gate, and gives the bytes.
napi_value ReadAfter(napi_env env, napi_value argument) {
  const Current current(state.context);
  uint64_t event;
  bool is_lossless;
  napi_get_value_bigint_uint64(env, argument, &event, &is_lossless);
  Check(Cu().cuStreamWaitEvent(state.stream, CUevent(event), 0), "wait for an event");
  Check(Cu().cuMemcpyAsync(CUdeviceptr(state.host + state.size), state.memory, state.size, state.stream), "read");
  state.gate.set_value();
  Check(Cu().cuStreamSynchronize(state.stream), "wait");
  void* bytes;
  napi_value result;
  napi_create_arraybuffer(env, state.size, &bytes, &result);
  std::memcpy(bytes, state.host + state.size, state.size);
  return result;
}

// close() fails if the engine has freed what it only borrowed.
napi_value Close(napi_env, napi_value) {
  {
    const Current current(state.context);
    Check(Cu().cuStreamSynchronize(state.lent_stream), "use the lent stream");
    Check(Cu().cuMemFree_v2(state.memory), "free");
  }
  Check(Driver<CUcontext>("cuCtxDestroy_v2")(state.context), "destroy the context");
  return nullptr;
}

template <napi_value (*function)(napi_env, napi_value)>
void Export(napi_env env, napi_value exports, const char* name) {
  const auto call = [](napi_env env, napi_callback_info info) -> napi_value {
    size_t count = 1;
    napi_value argument;
    napi_get_cb_info(env, info, &count, &argument, nullptr, nullptr);
    try {
      return function(env, argument);
    } catch (const std::exception& error) {
      napi_throw_error(env, nullptr, error.what());
      return nullptr;
    }
  };
  napi_value value;
  napi_create_function(env, name, NAPI_AUTO_LENGTH, call, nullptr, &value);
  napi_set_named_property(env, exports, name, value);
}

}  // namespace

NAPI_MODULE_INIT() {
  Export<Open>(env, exports, "open");
  Export<Write>(env, exports, "write");
  Export<ReadAfter>(env, exports, "readAfter");
  Export<Close>(env, exports, "close");
  return exports;
}
