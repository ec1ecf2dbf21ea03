// The entry point of the OpenCL addon. src/addon.ts declares what it exports.
#include "device.h"
#include "tsdnn/driver.h"

namespace tsdnn::ocl {
namespace {

// Calls one of the clGet...IDs functions. They report an empty list as an error.
template <typename Item, typename Function, typename... Arguments>
std::vector<Item> List(Function list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Item> items(count);
  Check(list(arguments..., count, items.data(), nullptr), "list its devices");
  return items;
}

// In the loader's order, which stays the same for the life of the process.
std::vector<cl_device_id> FindDevices() {
  const DriverStart start;
  std::vector<cl_device_id> devices;
  for (const auto platform : List<cl_platform_id>(Cl().clGetPlatformIDs)) {
    for (const auto device : List<cl_device_id>(Cl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      if (QueryDevice<cl_uint>(device, CL_DEVICE_AVAILABLE) &&
          QueryDevice<cl_uint>(device, CL_DEVICE_COMPILER_AVAILABLE)) {
        devices.push_back(device);
      }
    }
  }
  return devices;
}

Napi::Object Describe(Napi::Env env, cl_device_id device) {
  const auto text = [device](cl_uint question) { return QueryText(Cl().clGetDeviceInfo, device, question); };
  const auto type = QueryDevice<cl_ulong>(device, CL_DEVICE_TYPE);
  const auto platform = QueryDevice<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  auto facts = Napi::Object::New(env);
  facts["kind"] = type & CL_DEVICE_TYPE_CPU ? "cpu" : type & CL_DEVICE_TYPE_GPU ? "gpu" : "other";
  facts["name"] = text(CL_DEVICE_NAME);
  facts["vendor"] = text(CL_DEVICE_VENDOR);
  facts["platform"] = QueryText(Cl().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  facts["driverVersion"] = text(CL_DRIVER_VERSION);
  facts["extensions"] = text(CL_DEVICE_EXTENSIONS);
  facts["memoryBytes"] = QueryDevice<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  facts["maxAllocationBytes"] = QueryDevice<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  facts["localMemoryBytes"] = QueryDevice<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  facts["alignmentBits"] = QueryDevice<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
  facts["computeUnits"] = QueryDevice<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  facts["maxGroupSize"] = QueryDevice<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  facts["maxParameterBytes"] = QueryDevice<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  facts["warpSize"] = std::max(QueryDevice<cl_uint>(device, CL_DEVICE_WARP_SIZE_NV),
                               QueryDevice<cl_uint>(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD));
  facts["nvidiaVersion"] = 10 * QueryDevice<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                           QueryDevice<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  facts["preferredGroupMultiple"] = QueryDevice<size_t>(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  const auto subgroup_sizes = QueryList<size_t>(Cl().clGetDeviceInfo, device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  facts["subgroupSizes"] = EncodeArray(env, subgroup_sizes, std::identity());
  facts["handle"] = Napi::BigInt::New(env, ToHandle(device));
  const auto uuid = Query<std::array<char, CL_UUID_SIZE_KHR>>(Cl().clGetDeviceInfo, device, CL_DEVICE_UUID_KHR);
  facts["uuid"] = EncodeBytes(env, {uuid.begin(), uuid.end()});
  facts["hasUsm"] = QueryDevice<cl_ulong>(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) != 0;
  facts["hasSvm"] =
      (QueryDevice<cl_ulong>(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
  return facts;
}

Napi::Value ListDevices(const Napi::CallbackInfo& info) {
  return EncodeArray(info.Env(), FindDevices(), std::bind_front(Describe, info.Env()));
}

Napi::Value Open(const Napi::CallbackInfo& info) {
  const SignalGuard guard;
  const cl_device_id device = FindDevices().at(ToInteger(info[0]));
  const auto given = DecodeContext<cl_context>(info[4]);
  Context context = given ? Context(device, given) : Context(device);
  return ExportDevice(info.Env(), std::make_unique<ClDevice>(std::move(context), info[1].As<Napi::String>(),
                                                             ToInteger(info[2]), ToInteger(info[3])));
}

Napi::Object Initialize(Napi::Env, Napi::Object exports) {
  return InitializeAddon(exports, {{"listDevices", ListDevices}, {"open", Open}});
}

}  // namespace

NODE_API_MODULE(ocl, Initialize)

}  // namespace tsdnn::ocl
