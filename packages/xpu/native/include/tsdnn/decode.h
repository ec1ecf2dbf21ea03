// Reads the KernelCode and BackendPlan objects of @tsdnn/core into the structures of device.h.
#pragma once

#include "tsdnn/handles.h"
#include "tsdnn/javascript.h"

namespace tsdnn {

template <typename Decode>
auto DecodeArray(Napi::Value value, Decode decode) {
  const auto array = value.As<Napi::Array>();
  const uint32_t length = value.IsUndefined() ? 0 : array.Length();
  std::vector<decltype(decode(value))> items;
  items.reserve(length);
  for (uint32_t index = 0; index < length; index++) items.push_back(decode(array.Get(index)));
  return items;
}

template <typename Decode>
auto DecodeTriple(Napi::Value value, Decode decode) {
  const auto items = DecodeArray(value, decode);
  return std::array{items.at(0), items.at(1), items.at(2)};
}

// Unlike Napi::TypedArray, this takes one call and accepts a SharedArrayBuffer.
template <typename Element>
std::span<Element> DecodeTypedArray(Napi::Value value) {
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_typedarray_info(value.Env(), value, nullptr, &length, &data, nullptr, nullptr) != napi_ok) {
    throw Napi::Error::New(value.Env());
  }
  return {static_cast<Element*>(data), length};
}

inline size_t DecodeSize(Napi::Value value) { return value.IsUndefined() ? 0 : ToInteger(value); }

inline Parameter DecodeParameter(Napi::Value value) {
  if (value.IsNumber()) return {Parameter::kValue, DecodeSize(value)};
  return {value.As<Napi::String>().Utf8Value() == "local" ? Parameter::kLocalMemory : Parameter::kBuffer, 0};
}

// A number, or an object with an index under `key`.
inline Quantity DecodeIndexed(Napi::Value value, const char* key) {
  if (value.IsNumber()) return {ToInteger(value), false};
  return {ToInteger(value.As<Napi::Object>().Get(key)), true};
}

inline Quantity DecodeQuantity(Napi::Value value) { return DecodeIndexed(value, "size"); }
inline Quantity DecodeTensorSize(Napi::Value value) { return DecodeIndexed(value, "scalar"); }

inline WindowAxis DecodeWindowAxis(Napi::Value value) {
  const auto axis = value.As<Napi::Object>();
  return {ToInteger(axis.Get("first")), ToInteger(axis.Get("overhang")), ToInteger(axis.Get("step"))};
}

inline TensorMap DecodeTensorMap(Napi::Value value) {
  const auto map = value.As<Napi::Object>();
  return {
      .buffer = DecodeSize(map.Get("buffer")),
      .element_bytes = DecodeSize(map.Get("elementBytes")),
      .rounds = map.Get("rounds").ToBoolean(),
      .offset = DecodeTensorSize(map.Get("offset")),
      .sizes = DecodeArray(map.Get("sizes"), DecodeTensorSize),
      .strides = DecodeArray(map.Get("strides"), DecodeTensorSize),
      .box = DecodeArray(map.Get("box"), DecodeSize),
      .window = DecodeArray(map.Get("window"), DecodeWindowAxis),
  };
}

inline Signature DecodeSignature(Napi::Value value) {
  const auto signature = value.As<Napi::Object>();
  const Napi::Value parameters = signature.Get("parameters");
  return {
      .name = signature.Get("name").As<Napi::String>(),
      .buffer_count = signature.Get("buffers").As<Napi::Array>().Length(),
      .scalar_count = DecodeSize(signature.Get("scalars")),
      .group_size = DecodeTriple(signature.Get("groupSize"), DecodeSize),
      .local_memory_bytes = DecodeSize(signature.Get("localMemoryBytes")),
      .entry_offset = DecodeSize(signature.Get("entryOffset")),
      .parameters = parameters.IsUndefined() ? std::nullopt : std::optional(DecodeArray(parameters, DecodeParameter)),
      .tensor_maps = DecodeArray(signature.Get("tensorMaps"), DecodeTensorMap),
      .starts_early = signature.Get("startsEarly").ToBoolean(),
  };
}

// `body` is a string or a Uint8Array.
inline Code DecodeCode(Napi::String format, Napi::Value body, Napi::Value signatures) {
  auto kernels = DecodeArray(signatures, DecodeSignature);
  if (body.IsString()) return {format, body.As<Napi::String>(), std::move(kernels)};
  const auto bytes = DecodeTypedArray<char>(body);
  return {format, {bytes.begin(), bytes.end()}, std::move(kernels)};
}

inline PlanBuffer DecodeBuffer(Napi::Value value, const Handles& handles) {
  const auto buffer = value.As<Napi::Object>();
  const Quantity offset = DecodeQuantity(buffer.Get("offset"));
  const Napi::Value slot = buffer.Get("slot");
  if (slot.IsNumber()) return {nullptr, DecodeSize(slot), offset};
  return {handles.Get<Storage>(ToInteger(buffer.Get("storage"))), 0, offset};
}

inline Launch DecodeLaunch(Napi::Value value, const Handles& handles) {
  const auto launch = value.As<Napi::Object>();
  return {
      .kernel = handles.Get<Kernel>(ToInteger(launch.Get("kernel"))),
      .buffers = DecodeArray(launch.Get("buffers"), [&](Napi::Value buffer) { return DecodeBuffer(buffer, handles); }),
      .scalars = DecodeArray(launch.Get("scalars"), DecodeQuantity),
      .groups = DecodeTriple(launch.Get("groups"), DecodeQuantity),
      .group_size = DecodeTriple(launch.Get("groupSize"), DecodeSize),
  };
}

inline PlanDescription DecodePlan(Napi::Value value, const Handles& handles) {
  const auto plan = value.As<Napi::Object>();
  return {
      DecodeArray(plan.Get("launches"), [&](Napi::Value launch) { return DecodeLaunch(launch, handles); }),
      plan.Get("estimatedMicroseconds").As<Napi::Number>(),
  };
}

}  // namespace tsdnn
