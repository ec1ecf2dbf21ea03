// Carries errors and functions across the border between C++ and JavaScript.
#pragma once

#include <napi.h>

#include <utility>

#include "tsdnn/error.h"

namespace tsdnn {

// Kept for each thread that loads the addon.
struct AddonState {
  Napi::FunctionReference create_error;
};

// The typed error of @tsdnn/core that stands for `error`.
inline Napi::Value ToJavaScript(Napi::Env env, const Error& error) {
  return env.GetInstanceData<AddonState>()->create_error.Call(
      {Napi::String::New(env, error.code), Napi::String::New(env, error.what()), Napi::String::New(env, error.log)});
}

// Sets `target[name]` to a function that runs `body`, and throws typed errors for its exceptions.
template <typename Body>
void Export(Napi::Object target, const char* name, Body body) {
  auto guarded = [body = std::move(body)](const Napi::CallbackInfo& info) -> Napi::Value {
    try {
      return body(info);
    } catch (const Napi::Error&) {
      throw;
    } catch (...) {
      throw Napi::Error(info.Env(), ToJavaScript(info.Env(), CurrentError()));
    }
  };
  target.Set(name, Napi::Function::New(target.Env(), std::move(guarded), name));
}

using Exported = std::pair<const char*, Napi::Value (*)(const Napi::CallbackInfo&)>;

// Exports `functions`, and the one that the loader in @tsdnn/native calls before them.
inline Napi::Object InitializeAddon(Napi::Object exports, std::initializer_list<Exported> functions = {}) {
  exports.Env().SetInstanceData(new AddonState);
  Export(exports, "setErrorFactory", [](const Napi::CallbackInfo& info) {
    info.Env().GetInstanceData<AddonState>()->create_error = Napi::Persistent(info[0].As<Napi::Function>());
    return Napi::Value();
  });
  for (const auto& [name, function] : functions) Export(exports, name, function);
  return exports;
}

inline int64_t ToInteger(Napi::Value value) { return value.As<Napi::Number>().Int64Value(); }

inline uint64_t ToUnsigned(Napi::Value big_integer) {
  bool is_lossless = false;
  return big_integer.As<Napi::BigInt>().Uint64Value(&is_lossless);
}

}  // namespace tsdnn
