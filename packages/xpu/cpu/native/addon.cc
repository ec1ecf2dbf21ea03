// The entry point of the CPU addon. src/addon.ts declares what it exports.
#include "tsdnn/addon.h"

#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "device.h"

namespace tsdnn::cpu {
namespace {

#ifdef __x86_64__
std::string ReadCpuidText(unsigned first_leaf, unsigned leaf_count, std::initializer_list<int> register_order) {
  std::string text;
  for (unsigned leaf = first_leaf; leaf < first_leaf + leaf_count; leaf++) {
    unsigned registers[4] = {};
    __get_cpuid(leaf, &registers[0], &registers[1], &registers[2], &registers[3]);
    for (const int index : register_order) text.append(reinterpret_cast<char*>(&registers[index]), sizeof(unsigned));
  }
  return text.c_str();
}

// The compiler's checks read CPUID, and XGETBV for whether the operating system saves the registers.
void DescribeProcessor(Napi::Object machine) {
  constexpr unsigned kVendorLeaf = 0;
  constexpr unsigned kBrandLeaf = 0x80000002;
  machine["vendor"] = ReadCpuidText(kVendorLeaf, 1, {1, 3, 2});
  machine["name"] = ReadCpuidText(kBrandLeaf, 3, {0, 1, 2, 3});
  machine["avx2"] = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  machine["avx512"] = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  machine["f16c"] = __builtin_cpu_supports("f16c") != 0;
  machine["avxVnni"] = __builtin_cpu_supports("avxvnni") != 0;
  machine["avx512Vnni"] = __builtin_cpu_supports("avx512vnni") != 0;
  machine["avx512Bf16"] = __builtin_cpu_supports("avx512bf16") != 0;
}
#else
void DescribeProcessor(Napi::Object) {}
#endif

Napi::Value Describe(const Napi::CallbackInfo& info) {
  auto machine = Napi::Object::New(info.Env());
  DescribeProcessor(machine);
  machine["allowedProcessors"] = Affinity().Count();
#ifdef _SC_LEVEL1_DCACHE_SIZE
  machine["level1Bytes"] = sysconf(_SC_LEVEL1_DCACHE_SIZE);
  machine["level2Bytes"] = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
  return machine;
}

Napi::Value Open(const Napi::CallbackInfo& info) {
  const std::string side = info[2].As<Napi::String>();
  const Guard guard = side == "before" ? Guard::kBefore : side == "after" ? Guard::kAfter : Guard::kNone;
  return ExportDevice(info.Env(), std::make_unique<HostDevice>(ToInteger(info[0]), ToInteger(info[1]), guard));
}

Napi::Object Initialize(Napi::Env, Napi::Object exports) {
  return InitializeAddon(exports, {{"describe", Describe}, {"open", Open}});
}

}  // namespace

NODE_API_MODULE(cpu, Initialize)

}  // namespace tsdnn::cpu
