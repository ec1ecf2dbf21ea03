// Compiles PTX into a cubin, loads cubins, and finds their kernels. Any thread may do so, with the context current.
#pragma once

#include <elf.h>

#include <cstring>

#include "context.h"
#include "tsdnn/device.h"

namespace tsdnn::cuda {

// Running out of memory says nothing about the code, so it keeps its own error.
inline void CheckBuild(CUresult status, const std::string& action, const char* log = "") {
  if (status == CUDA_SUCCESS) return;
  const Error error = StatusError(status, action);
  throw status == CUDA_ERROR_OUT_OF_MEMORY ? error : Error(kBuildFailed, error.what(), log);
}

// The options that ask the compiler for its errors.
struct BuildLog {
  // A few hundred messages. The driver cuts a longer log short.
  static constexpr size_t kBytes = 32 << 10;
  static constexpr unsigned kOptions = 2;

  std::string text = std::string(kBytes, '\0');
  int options[kOptions] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[kOptions] = {text.data(), reinterpret_cast<void*>(kBytes)};
};

// The linker makes relocatable code, in which the compiler ignores this instruction. PTX that has it is loaded as it
// is, and stands for its own binary: the driver keeps what it has compiled in a cache of its own.
inline bool IsWholeProgram(const std::string& code) {
  return !code.starts_with(ELFMAG) && code.find("setmaxnreg") != std::string::npos;
}

// Through the linker, since loading PTX as a module gives no cubin back.
inline std::string Compile(std::string source) {
  if (IsWholeProgram(source)) return source;
  BuildLog log;
  CUlinkState link = nullptr;
  Check(Cu().cuLinkCreate_v2(log.kOptions, log.options, log.values, &link), "start its compiler");
  const Owned<CUlinkState> owner(link);
  CheckBuild(Cu().cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, source.data(), source.size() + 1, "kernel.ptx", 0, nullptr,
                                   nullptr),
             "compile PTX", log.text.c_str());
  void* cubin = nullptr;
  size_t size = 0;
  CheckBuild(Cu().cuLinkComplete(link, &cubin, &size), "link a module", log.text.c_str());
  return {static_cast<const char*>(cubin), size};
}

// The driver takes a cubin without its length, and follows the offsets in it wherever they lead.
inline bool IsWholeElf(const std::string& bytes) {
  const auto holds = [&bytes](uint64_t at, uint64_t size) { return at <= bytes.size() && size <= bytes.size() - at; };
  Elf64_Ehdr header;
  if (!holds(0, sizeof header) || !bytes.starts_with(ELFMAG) || bytes[EI_CLASS] != ELFCLASS64) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_shentsize != sizeof(Elf64_Shdr) || !holds(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) ||
      !holds(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    return false;
  }
  for (size_t index = 0; index < header.e_shnum; index++) {
    Elf64_Shdr section;
    std::memcpy(&section, bytes.data() + header.e_shoff + index * sizeof section, sizeof section);
    if (section.sh_type != SHT_NOBITS && !holds(section.sh_offset, section.sh_size)) return false;
  }
  return true;
}

class Module {
 public:
  Module(Context& context, std::string binary) : context_(context), binary_(std::move(binary)) {
    if (!IsWholeElf(binary_) && !IsWholeProgram(binary_)) throw Error(kBuildFailed, "the binary is not a whole cubin");
    BuildLog log;
    CheckBuild(Cu().cuModuleLoadDataEx(&module_, binary_.c_str(), log.kOptions, log.options, log.values),
               "load a module", log.text.c_str());
  }

  ~Module() { context_.ReleaseLater(Cu().cuModuleUnload, module_); }

  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  CUmodule get() const { return module_; }
  const std::string& binary() const { return binary_; }

 private:
  Context& context_;
  const std::string binary_;
  CUmodule module_ = nullptr;
};

struct CudaKernel : Kernel {
  CudaKernel(std::shared_ptr<const Module> owner, Signature given)
      : module(std::move(owner)), signature(std::move(given)), parameter_sizes(SizesOf(signature)) {
    if (Cu().cuModuleGetFunction(&function, module->get(), signature.name.c_str()) != CUDA_SUCCESS) {
      throw Error(kBuildFailed, "the module has no usable kernel " + signature.name);
    }
    CheckParameters();
    if (signature.local_memory_bytes <= kDefaultLocalBytes) return;
    // Kernels of one module may be the same function, so the limit is only ever raised.
    int limit = 0;
    Cu().cuFuncGetAttribute(&limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    limit = std::max<int>(limit, signature.local_memory_bytes);
    CheckBuild(Cu().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit),
               "give the kernel " + signature.name + " its local memory");
  }

  const std::shared_ptr<const Module> module;
  const Signature signature;
  // In bytes. The tensor maps follow.
  const std::vector<size_t> parameter_sizes;
  CUfunction function = nullptr;

 private:
  // A kernel has to ask for more.
  static constexpr size_t kDefaultLocalBytes = 48 << 10;

  static std::vector<size_t> SizesOf(const Signature& signature) {
    if (!signature.parameters) return std::vector(signature.buffer_count + signature.scalar_count, sizeof(uint64_t));
    std::vector<size_t> sizes;
    for (const auto [kind, value_bytes] : *signature.parameters) {
      if (kind == Parameter::kLocalMemory) {
        throw Error(kBuildFailed,
                    "PTX has no parameters for local memory; give " + signature.name + " localMemoryBytes");
      }
      sizes.push_back(kind == Parameter::kBuffer ? sizeof(CUdeviceptr) : value_bytes);
    }
    return sizes;
  }

  void CheckParameters() const {
    if (!Cu().cuFuncGetParamInfo) return;
    std::vector<size_t> found;
    size_t offset = 0, size = 0;
    while (Cu().cuFuncGetParamInfo(function, found.size(), &offset, &size) == CUDA_SUCCESS) found.push_back(size);
    std::vector<size_t> expected = parameter_sizes;
    expected.resize(expected.size() + signature.tensor_maps.size(), sizeof(CUtensorMap));
    if (found == expected) return;
    throw Error(kBuildFailed, "the kernel " + signature.name + " takes arguments of " + List(found) +
                                  " bytes, but its signature makes " + List(expected));
  }

  static std::string List(const std::vector<size_t>& sizes) {
    std::string text;
    for (const size_t size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
    return "[" + text + "]";
  }
};

}  // namespace tsdnn::cuda
