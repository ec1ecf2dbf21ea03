// Modules, their kernels, and one launch of a kernel.
#pragma once

#include "context.h"
#include "tsdnn/arguments.h"

namespace tsdnn::ze {

using SharedModule = std::shared_ptr<_ze_module_handle_t>;

inline std::string ReadLog(ze_module_build_log_handle_t log) {
  try {
    const auto text = List<char, size_t>(Ze().zeModuleBuildLogGetString, log);
    return {text.begin(), std::ranges::find(text, '\0')};
  } catch (const Error& error) {
    return kTracksHandles
               ? "The validation layer hides the log of a failed build while ZE_ENABLE_HANDLE_LIFETIME is set."
               : error.what();
  }
}

// Takes SPIR-V or a native binary.
inline SharedModule BuildModule(const Context& context, const Code& code) {
  // By default Intel's compiler may address a buffer with 32 bits, which is faster. No option trades accuracy.
  const bool has_large_buffers = context.properties.maxMemAllocSize > uint64_t{1} << 32;
  const ze_module_desc_t description{
      .format = code.format == "binary" ? ZE_MODULE_FORMAT_NATIVE : ZE_MODULE_FORMAT_IL_SPIRV,
      .inputSize = code.body.size(),
      .pInputModule = reinterpret_cast<const uint8_t*>(code.body.data()),
      .pBuildFlags = has_large_buffers ? "-ze-opt-greater-than-4GB-buffer-required" : ""};
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const ze_result_t result = Ze().zeModuleCreate(context.get(), context.device, &description, &module, &log);
  const Owned<ze_module_build_log_handle_t> owned_log(log);
  if (result == ZE_RESULT_SUCCESS) return Owned<ze_module_handle_t>(module);
  throw Error(kBuildFailed, ResultError(result, "build a module").what(), log ? ReadLog(log) : "");
}

class ZeKernel : public Kernel {
 public:
  ZeKernel(SharedModule module, Signature signature) : module_(std::move(module)), signature_(std::move(signature)) {
    const ze_kernel_desc_t description{.pKernelName = signature_.name.c_str()};
    try {
      handle_ = Create<ze_kernel_handle_t>("create a kernel", Ze().zeKernelCreate, module_.get(), &description);
    } catch (const Error& error) {
      throw Error(kBuildFailed, "the module has no usable kernel " + signature_.name, error.what());
    }
    CheckArgumentCount(signature_, Query(Ze().zeKernelGetProperties, handle_.get()).numKernelArgs);
  }

  std::string Binary() const {
    const auto bytes = List<uint8_t, size_t>(Ze().zeModuleGetNativeBinary, module_.get());
    return {bytes.begin(), bytes.end()};
  }

  // The list copies the kernel's arguments and group size as they are now, so one handle serves all launches as long
  // as one thread appends them. The driver makes resident whatever the arguments point into.
  void Append(ze_command_list_handle_t list, const Launch& launch, const RunArguments& run) const {
    if (signature_.parameters)
      SetOrdinaryArguments(launch, run);
    else
      SetConventionalArguments(launch, run);
    const auto [x, y, z] = launch.group_size;
    CheckLaunch(Ze().zeKernelSetGroupSize(handle_.get(), x, y, z), "set the group size of");
    const auto count = [&](size_t axis) { return static_cast<uint32_t>(launch.groups[axis].In(run)); };
    const ze_group_count_t groups{count(0), count(1), count(2)};
    CheckLaunch(Ze().zeCommandListAppendLaunchKernel(list, handle_.get(), &groups, nullptr, 0, nullptr), "launch");
  }

 private:
  void SetConventionalArguments(const Launch& launch, const RunArguments& run) const {
    uint32_t index = 0;
    for (const PlanBuffer& buffer : launch.buffers) {
      SetWord(index++, buffer.StorageIn(run).handle.value);
      SetWord(index++, buffer.OffsetIn(run));
    }
    for (const Quantity& scalar : launch.scalars) SetWord(index++, scalar.In(run));
  }

  void SetOrdinaryArguments(const Launch& launch, const RunArguments& run) const {
    ForEachArgument(
        *signature_.parameters, launch, run,
        // A driver refuses a pointer to the very end, which lies outside the allocation.
        [this](uint32_t index, const Storage& storage, size_t offset) {
          SetWord(index, storage.handle.value + (offset < storage.byte_length ? offset : 0));
        },
        [this](uint32_t index, size_t size, const void* value) { SetArgument(index, size, value); });
  }

  // A pointer is passed like an integer: by the address of its value.
  void SetWord(uint32_t index, uint64_t value) const { SetArgument(index, sizeof value, &value); }

  void SetArgument(uint32_t index, size_t size, const void* value) const {
    CheckLaunch(Ze().zeKernelSetArgumentValue(handle_.get(), index, size, value), "set an argument of");
  }

  void CheckLaunch(ze_result_t result, const char* action) const {
    if (result != ZE_RESULT_SUCCESS) throw ResultError(result, action + (" the kernel " + signature_.name));
  }

  const SharedModule module_;
  const Signature signature_;
  Owned<ze_kernel_handle_t> handle_;
};

}  // namespace tsdnn::ze
