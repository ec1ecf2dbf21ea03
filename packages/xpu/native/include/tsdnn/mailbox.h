// Settles promises from other threads. The process stays alive only while one of them is open.
#pragma once

#include <functional>
#include <memory>

#include "tsdnn/javascript.h"

namespace tsdnn {

// It must outlive every thread that posts to it.
class Mailbox {
 public:
  // Runs on the JavaScript thread. It returns the promise's value, or throws an Error.
  using Outcome = std::function<Napi::Value(Napi::Env)>;

  explicit Mailbox(Napi::Env env)
      : channel_(Channel::New(env, "tsdnn", 0, 1, new State, [](Napi::Env, void*, State* state) { delete state; })) {
    channel_.GetContext()->channel = channel_;
    channel_.Unref(env);
  }

  ~Mailbox() { channel_.Release(); }

  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // Announces one later Post. For the JavaScript thread only.
  void Expect(Napi::Env env) {
    if (channel_.GetContext()->expected++ == 0) channel_.Ref(env);
  }

  void Post(Napi::Promise::Deferred promise, Outcome outcome) {
    auto* letter = new Letter{promise, std::move(outcome)};
    if (channel_.NonBlockingCall(letter) != napi_ok) delete letter;
  }

  // For the JavaScript thread only.
  static void Settle(Napi::Promise::Deferred promise, const Outcome& outcome) {
    try {
      promise.Resolve(outcome(promise.Env()));
    } catch (const Error& error) {
      promise.Reject(ToJavaScript(promise.Env(), error));
    }
  }

 private:
  struct State {
    napi_threadsafe_function channel = nullptr;
    size_t expected = 0;
  };

  struct Letter {
    Napi::Promise::Deferred promise;
    Outcome outcome;
  };

  static void Deliver(Napi::Env env, Napi::Function, State* state, Letter* posted) {
    const std::unique_ptr<Letter> letter(posted);
    // Without an environment, Node is only emptying the queue.
    if (env == nullptr) return;
    if (--state->expected == 0) napi_unref_threadsafe_function(env, state->channel);
    try {
      Settle(letter->promise, letter->outcome);
    } catch (const Napi::Error&) {
      // The worker is being terminated, so nobody is left to tell.
    }
  }

  using Channel = Napi::TypedThreadSafeFunction<State, Letter, Deliver>;
  Channel channel_;
};

}  // namespace tsdnn
