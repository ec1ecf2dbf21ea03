// The entry point of the Level Zero addon. src/addon.ts declares what it exports.
#include "device.h"
#include "tsdnn/driver.h"

namespace tsdnn::ze {
namespace {

// Those that run SPIR-V kernels, in the loader's order, which stays the same for the life of the process.
std::vector<FoundDevice> FindDevices() {
  const DriverStart start;
  // It fails if there is no driver, or no GPU for one.
  if (Ze().zeInit(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS) return {};
  std::vector<FoundDevice> found;
  for (const auto driver : List<ze_driver_handle_t>(Ze().zeDriverGet)) {
    for (const auto device : List<ze_device_handle_t>(Ze().zeDeviceGet, driver)) {
      const auto groups =
          List<ze_command_queue_group_properties_t>(Ze().zeDeviceGetCommandQueueGroupProperties, device);
      const auto computing = std::ranges::find_if(
          groups, [](const auto& group) { return group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE; });
      if (computing != groups.end() && Query(Ze().zeDeviceGetModuleProperties, device).spirvVersionSupported != 0) {
        found.push_back({driver, device, static_cast<uint32_t>(computing - groups.begin())});
      }
    }
  }
  return found;
}

// Asks through Intel's extension ZE_intel_experimental_device_module_dp_properties, which the official headers lack.
// Other drivers leave a structure alone that they do not know.
bool HasMatrixUnits(ze_device_handle_t device) {
  constexpr uint32_t kDotProductProperties = 0x30013, kSystolicFlag = 2;
  struct {
    uint32_t stype = kDotProductProperties;
    void* pNext = nullptr;
    uint32_t flags = 0;
  } products;
  ze_device_module_properties_t properties{};
  properties.pNext = &products;
  return Ze().zeDeviceGetModuleProperties(device, &properties) == ZE_RESULT_SUCCESS && (products.flags & kSystolicFlag);
}

Napi::Object Describe(Napi::Env env, const FoundDevice& found) {
  const auto general = Query(Ze().zeDeviceGetProperties, found.device);
  const auto compute = Query(Ze().zeDeviceGetComputeProperties, found.device);
  const auto memories = List<ze_device_memory_properties_t>(Ze().zeDeviceGetMemoryProperties, found.device);
  const auto numbers = [env](std::vector<uint32_t> values) { return EncodeArray(env, values, std::identity()); };
  auto facts = Napi::Object::New(env);
  facts["handle"] = Napi::BigInt::New(env, ToHandle(found.device));
  facts["kind"] = general.type == ZE_DEVICE_TYPE_GPU ? "gpu" : general.type == ZE_DEVICE_TYPE_CPU ? "cpu" : "other";
  facts["name"] = general.name;
  facts["uuid"] = EncodeBytes(env, {std::begin(general.uuid), std::end(general.uuid)});
  facts["vendorId"] = general.vendorId;
  facts["driverVersion"] = Query(Ze().zeDriverGetProperties, found.driver).driverVersion;
  // Allocations go to the first memory.
  facts["memoryBytes"] = memories.empty() ? general.maxMemAllocSize : memories.front().totalSize;
  facts["maxAllocationBytes"] = general.maxMemAllocSize;
  facts["alignment"] = kAlignment;
  facts["subslices"] = general.numSlices * general.numSubslicesPerSlice;
  facts["localMemoryBytes"] = compute.maxSharedLocalMemory;
  facts["maxGroupSize"] = compute.maxTotalGroupSize;
  facts["maxGroups"] = numbers({compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ});
  facts["subgroupSizes"] = numbers({compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes});
  const auto modules = Query(Ze().zeDeviceGetModuleProperties, found.device);
  facts["maxArgumentBytes"] = modules.maxArgumentsSize;
  facts["hasDoubles"] = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
  facts["hasMatrixUnits"] = HasMatrixUnits(found.device);
  return facts;
}

Napi::Value ListDevices(const Napi::CallbackInfo& info) {
  return EncodeArray(info.Env(), FindDevices(), std::bind_front(Describe, info.Env()));
}

Napi::Value Open(const Napi::CallbackInfo& info) {
  const SignalGuard guard;
  auto context = Context::Open(FindDevices().at(ToInteger(info[0])), DecodeContext<ze_context_handle_t>(info[2]));
  return ExportDevice(info.Env(), std::make_unique<ZeDevice>(std::move(context), ToInteger(info[1])));
}

Napi::Object Initialize(Napi::Env, Napi::Object exports) {
  return InitializeAddon(exports, {{"listDevices", ListDevices}, {"open", Open}});
}

}  // namespace

NODE_API_MODULE(ze, Initialize)

}  // namespace tsdnn::ze
