// Has LeakSanitizer report now. By itself it would wait for an exit, and vitest kills its processes.
#include <napi.h>
#include <sanitizer/lsan_interface.h>

static Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  exports["report"] = Napi::Function::New(env, [](const Napi::CallbackInfo&) { __lsan_do_recoverable_leak_check(); });
  return exports;
}

NODE_API_MODULE(leaks, Initialize)
