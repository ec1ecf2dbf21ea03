// The entry point of the CUDA addon. src/addon.ts declares what it exports.
#include "device.h"
#include "tsdnn/driver.h"

namespace tsdnn::cuda {
namespace {

constexpr std::pair<const char*, int> kAttributes[] = {
    {"majorVersion", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
    {"minorVersion", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
    {"computeUnits", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    {"localMemoryBytes", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    {"maxGroupSize", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {"maxGroupsX", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {"maxGroupsY", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {"maxGroupsZ", CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {"warpSize", CU_DEVICE_ATTRIBUTE_WARP_SIZE},
};

std::vector<CUdevice> FindDevices() {
  const DriverStart start;
  // It fails if there is no GPU, or if the library does not match the kernel's module.
  if (const CUresult status = Cu().cuInit(0); status != CUDA_SUCCESS) {
    throw Error(kUnavailable, StatusError(status, "start").what());
  }
  std::vector<CUdevice> devices(Get("list its devices", Cu().cuDeviceGetCount));
  for (int ordinal = 0; CUdevice& device : devices) device = Get("list its devices", Cu().cuDeviceGet, ordinal++);
  return devices;
}

Napi::Object Describe(Napi::Env env, CUdevice device) {
  char name[256] = {};
  Check(Cu().cuDeviceGetName(name, sizeof name - 1, device), "describe a device");
  const CUuuid uuid = Get("describe a device", Cu().cuDeviceGetUuid_v2, device);
  auto facts = Napi::Object::New(env);
  facts["device"] = device;
  facts["name"] = std::string(name);
  facts["uuid"] = EncodeBytes(env, {std::begin(uuid.bytes), std::end(uuid.bytes)});
  facts["driverVersion"] = Get("give its version", Cu().cuDriverGetVersion);
  facts["memoryBytes"] = Get("describe a device", Cu().cuDeviceTotalMem_v2, device);
  for (const auto& [key, attribute] : kAttributes) facts[key] = AttributeOf(device, attribute);
  return facts;
}

Napi::Value ListDevices(const Napi::CallbackInfo& info) {
  return EncodeArray(info.Env(), FindDevices(), std::bind_front(Describe, info.Env()));
}

Napi::Value FindDevice(const Napi::CallbackInfo& info) {
  const Current current(DecodeContext<CUcontext>(info[0]));
  CUdevice device = 0;
  if (!current.is_pushed() || Cu().cuCtxGetDevice(&device) != CUDA_SUCCESS) {
    throw InvalidArgument("native.context", "expected a live CUcontext");
  }
  return Napi::Number::New(info.Env(), device);
}

Napi::Value Open(const Napi::CallbackInfo& info) {
  const SignalGuard guard;
  const auto given = DecodeContext<CUcontext>(info[2]);
  return ExportDevice(info.Env(), std::make_unique<CudaDevice>(ToInteger(info[0]), given, ToInteger(info[1])));
}

Napi::Object Initialize(Napi::Env, Napi::Object exports) {
  return InitializeAddon(exports, {{"listDevices", ListDevices}, {"findDevice", FindDevice}, {"open", Open}});
}

}  // namespace

NODE_API_MODULE(cuda, Initialize)

}  // namespace tsdnn::cuda
