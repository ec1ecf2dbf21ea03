// Drivers built on LLVM replace the process's signal handlers, after which a WebAssembly trap kills Node.
#pragma once

#include <dlfcn.h>
#include <node_api.h>
#include <signal.h>

namespace tsdnn {

// Undoes what libraries do to the handlers during its lifetime. What Node itself installs meanwhile stays,
// so guards may overlap each other and JavaScript.
class SignalGuard {
 public:
  SignalGuard() {
    for (int number = 1; number < kSignalEnd; number++) sigaction(number, nullptr, &saved_[number]);
  }

  ~SignalGuard() {
    for (int number = 1; number < kSignalEnd; number++) {
      struct sigaction now {};
      sigaction(number, nullptr, &now);
      if (now.sa_handler != saved_[number].sa_handler && IsForeign(now)) sigaction(number, &saved_[number], nullptr);
    }
  }

  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

 private:
  // The real-time signals start here.
  static constexpr int kSignalEnd = 32;

  static const void* ModuleOf(const void* address) {
    Dl_info info{};
    return dladdr(address, &info) ? info.dli_fbase : nullptr;
  }

  static bool IsForeign(const struct sigaction& action) {
    const void* module = ModuleOf(reinterpret_cast<const void*>(action.sa_handler));
    return module && module != ModuleOf(reinterpret_cast<const void*>(&napi_get_version));
  }

  struct sigaction saved_[kSignalEnd] {};
};

}  // namespace tsdnn
