// The header that an addon's entry point includes: it hands a Device over to JavaScript.
#pragma once

#include "tsdnn/session.h"

namespace tsdnn {

// Keeps a session until JavaScript closes it, or the thread's environment ends, as when a worker is terminated.
class SessionOwner {
 public:
  // The hook is added after the session's mailbox exists, and so runs before Node takes the mailbox down.
  SessionOwner(Napi::Env env, std::unique_ptr<Device> device)
      : env_(env), session_(std::make_shared<Session>(env, std::move(device))) {
    napi_add_env_cleanup_hook(env_, CleanUp, this);
  }

  ~SessionOwner() { Close(); }

  Session& session() {
    if (!session_) throw Error(kDeviceFailed, "the device is closed");
    return *session_;
  }

  void Close() {
    if (session_) napi_remove_env_cleanup_hook(env_, CleanUp, this);
    session_.reset();
  }

 private:
  static void CleanUp(void* owner) { static_cast<SessionOwner*>(owner)->session_.reset(); }

  napi_env env_;
  std::shared_ptr<Session> session_;
};

// Returns a NativeDevice, as src/device.ts declares it.
inline Napi::Object ExportDevice(Napi::Env env, std::unique_ptr<Device> device) {
  using Method = Napi::Value (Session::*)(Session::Arguments);
  static constexpr std::pair<const char*, Method> kMethods[] = {
      {"describe", &Session::Describe},
      {"allocate", &Session::Allocate},
      {"borrow", &Session::Borrow},
      {"kindOf", &Session::KindOf},
      {"dataHandleOf", &Session::DataHandleOf},
      {"view", &Session::View},
      {"load", &Session::Load},
      {"binaryOf", &Session::BinaryOf},
      {"record", &Session::Record},
      {"createQueue", &Session::CreateQueue},
      {"createTimedQueue", &Session::CreateTimedQueue},
      {"wrapQueue", &Session::WrapQueue},
      {"queueHandleOf", &Session::QueueHandleOf},
      {"lastTimes", &Session::LastTimes},
      {"importEvent", &Session::ImportEvent},
      {"exportEvent", &Session::ExportEvent},
      {"free", &Session::Free},
      {"write", &Session::Write},
      {"read", &Session::Read},
      {"copy", &Session::Copy},
      {"fill", &Session::Fill},
      {"run", &Session::Run},
      {"follow", &Session::Follow},
      {"hasEnded", &Session::HasEnded},
      {"errorOf", &Session::ErrorOf},
      {"wait", &Session::Wait},
      {"prepareForExit", &Session::PrepareForExit},
  };
  const auto owner = std::make_shared<SessionOwner>(env, std::move(device));
  auto object = Napi::Object::New(env);
  for (const auto& entry : kMethods) {
    Export(object, entry.first,
           [owner, method = entry.second](Session::Arguments info) { return (owner->session().*method)(info); });
  }
  Export(object, "detach", [](Session::Arguments info) {
    info[0].As<Napi::ArrayBuffer>().Detach();
    return Napi::Value();
  });
  Export(object, "close", [owner](Session::Arguments) {
    owner->Close();
    return Napi::Value();
  });
  return object;
}

}  // namespace tsdnn
