// Makes JavaScript values of the structures of device.h.
#pragma once

#include <algorithm>
#include <functional>

#include "tsdnn/device.h"
#include "tsdnn/javascript.h"

namespace tsdnn {

template <typename Item>
Napi::Array EncodeArray(Napi::Env env, const std::vector<Item>& items, auto encode) {
  auto array = Napi::Array::New(env, items.size());
  for (uint32_t index = 0; index < items.size(); index++) array[index] = encode(items[index]);
  return array;
}

inline Napi::Value EncodeBytes(Napi::Env env, const std::string& bytes) {
  auto array = Napi::Uint8Array::New(env, bytes.size());
  std::copy(bytes.begin(), bytes.end(), array.Data());
  return array;
}

inline Napi::Value EncodeDataHandle(Napi::Env env, DataHandle handle) {
  auto object = Napi::Object::New(env);
  object[handle.is_buffer ? "buffer" : "pointer"] = Napi::BigInt::New(env, handle.value);
  return object;
}

// A NativeTraits, as src/device.ts declares it.
inline Napi::Value EncodeTraits(Napi::Env env, const Traits& traits) {
  auto handles = Napi::Object::New(env);
  for (const auto& [name, handle] : traits.handles) handles[name] = Napi::BigInt::New(env, handle);
  auto object = Napi::Object::New(env);
  object["memoryKinds"] = EncodeArray(env, traits.memory_kinds, [](MemoryKind kind) { return static_cast<int>(kind); });
  object["otherFormats"] = EncodeArray(env, traits.other_formats, std::identity());
  object["hasBinaries"] = traits.has_binaries;
  object["hasTimer"] = traits.has_timer;
  object["handles"] = handles;
  return object;
}

// The buffer keeps the storage, so that even one that JavaScript has moved elsewhere never points at freed memory.
inline Napi::Value EncodeView(Napi::Env env, const Binding& start, size_t byte_length) {
  auto kept = std::make_unique<std::shared_ptr<Storage>>(start.storage);
  const auto view = Napi::ArrayBuffer::New(
      env, reinterpret_cast<void*>(start.storage->handle.value + start.offset), byte_length,
      [](Napi::Env, void*, std::shared_ptr<Storage>* storage) { delete storage; }, kept.get());
  kept.release();
  return view;
}

}  // namespace tsdnn
