// Drivers are opened at run time, so that a build needs no vendor SDK and a missing one is an ordinary error.
#pragma once

#include <dlfcn.h>

#include "tsdnn/error.h"

namespace tsdnn {

// It is never closed: drivers start threads and register exit handlers that outlive any device.
class Library {
 public:
  explicit Library(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) throw Error(kUnavailable, dlerror());
  }

  template <typename Function>
  Function* Find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (!symbol) throw Error(kUnavailable, std::string("the driver has no function ") + name);
    return reinterpret_cast<Function*>(symbol);
  }

  // Null if the driver has no such function.
  template <typename Function>
  Function* TryFind(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

 private:
  void* handle_;
};

}  // namespace tsdnn
