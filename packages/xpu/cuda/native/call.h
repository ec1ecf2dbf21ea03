// One launch with the buffers and sizes of one run, in the form that the driver takes.
#pragma once

#include "memory.h"
#include "module.h"
#include "tensor_map.h"
#include "tsdnn/arguments.h"

namespace tsdnn::cuda {

class Call {
 public:
  // A call is bound again and again, so that replays allocate nothing.
  void Bind(const Launch& launch, const RunArguments& run) {
    launch_ = &launch;
    for (size_t axis = 0; axis < groups_.size(); axis++) groups_[axis] = launch.groups[axis].In(run);
    words_.clear();
    const auto add_buffer = [this](uint32_t, const Storage& storage, size_t offset) {
      words_.push_back(AddressOf(storage, offset));
    };
    if (const auto& parameters = kernel().signature.parameters) {
      ForEachArgument(*parameters, launch, run, add_buffer, [this](uint32_t, size_t size, const void* bytes) {
        words_.resize(words_.size() + WordsFor(size));
        if (bytes) std::memcpy(&*(words_.end() - WordsFor(size)), bytes, size);
      });
      return;
    }
    for (const PlanBuffer& buffer : launch.buffers) add_buffer(0, buffer.StorageIn(run), buffer.OffsetIn(run));
    for (const Quantity& scalar : launch.scalars) words_.push_back(scalar.In(run));
  }

  bool IsEmpty() const { return groups_[0] == 0 || groups_[1] == 0 || groups_[2] == 0; }

  bool StartsEarly() const { return kernel().signature.starts_early; }

  bool operator==(const Call&) const = default;

  // `submit` gets the driver's description of the call, which is valid only meanwhile, and returns a status.
  void Submit(auto submit) {
    std::vector<void*> pointers;
    uint64_t* next = words_.data();
    const Signature& signature = kernel().signature;
    for (const size_t size : kernel().parameter_sizes) pointers.push_back(std::exchange(next, next + WordsFor(size)));
    std::vector<CUtensorMap> maps;
    for (const auto& map : signature.tensor_maps) maps.push_back(EncodeTensorMap(map, words_, signature.buffer_count));
    for (CUtensorMap& map : maps) pointers.push_back(&map);
    const auto& [x, y, z] = launch_->group_size;
    const CUDA_KERNEL_NODE_PARAMS_v1 description{
        kernel().function, groups_[0],  groups_[1],  groups_[2],
        unsigned(x),       unsigned(y), unsigned(z), unsigned(signature.local_memory_bytes),
        pointers.data(),   nullptr};
    const CUresult status = submit(description);
    if (status != CUDA_SUCCESS) throw StatusError(status, "launch the kernel " + signature.name);
  }

  // `follows` says that the stream's last command is a launch of the same plan.
  void Start(CUstream stream, bool follows) {
    Submit([&](const CUDA_KERNEL_NODE_PARAMS_v1& call) {
      if (follows && StartsEarly()) {
        CUlaunchAttribute early{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {}, {1}};
        const CUlaunchConfig config{call.gridDimX,  call.gridDimY,       call.gridDimZ, call.blockDimX, call.blockDimY,
                                    call.blockDimZ, call.sharedMemBytes, stream,        &early,         1};
        return Cu().cuLaunchKernelEx(&config, call.func, call.kernelParams, nullptr);
      }
      return Cu().cuLaunchKernel(call.func, call.gridDimX, call.gridDimY, call.gridDimZ, call.blockDimX, call.blockDimY,
                                 call.blockDimZ, call.sharedMemBytes, stream, call.kernelParams, nullptr);
    });
  }

 private:
  static size_t WordsFor(size_t size) { return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t); }

  const CudaKernel& kernel() const { return static_cast<const CudaKernel&>(*launch_->kernel); }

  const Launch* launch_ = nullptr;
  std::array<unsigned, 3> groups_{};
  // Each argument starts at a whole word.
  std::vector<uint64_t> words_;
};

}  // namespace tsdnn::cuda
