// What the entry points of the addons for GPU drivers share.
#pragma once

#include <mutex>

#include "tsdnn/addon.h"
#include "tsdnn/foreign.h"
#include "tsdnn/signal_guard.h"

namespace tsdnn {

// Hold one while finding devices, which starts the drivers. They may not expect two workers to do so at once.
class DriverStart {
  static inline std::mutex mutex_;
  const std::lock_guard<std::mutex> lock_{mutex_};
  const SignalGuard guard_;
};

// The option `native.context`, or null without it.
template <typename Pointer>
Pointer DecodeContext(Napi::Value handle) {
  return handle.IsUndefined() ? nullptr : FromHandle<Pointer>("native.context", ToUnsigned(handle));
}

}  // namespace tsdnn
