// An open Device as JavaScript sees it: the methods of NativeDevice in src/device.ts.
#pragma once

#include <list>

#include "tsdnn/decode.h"
#include "tsdnn/encode.h"
#include "tsdnn/mailbox.h"
#include "tsdnn/task_pool.h"

namespace tsdnn {

class Session : public std::enable_shared_from_this<Session> {
 public:
  using Arguments = const Napi::CallbackInfo&;

  Session(Napi::Env env, std::unique_ptr<Device> device)
      : mailbox_(env), device_(std::move(device)), loaders_(device_->LoadThreads()) {}

  Napi::Value Describe(Arguments info) { return EncodeTraits(info.Env(), device_->traits()); }

  Napi::Value Allocate(Arguments info) {
    const size_t byte_length = ToInteger(info[0]);
    const auto kind = static_cast<MemoryKind>(ToInteger(info[1]));
    auto storage = device_->Allocate(byte_length, kind);
    storage->kind = kind;
    return AddStorage(info, std::move(storage), byte_length);
  }

  Napi::Value Borrow(Arguments info) {
    const size_t byte_length = ToInteger(info[2]);
    return AddStorage(info, device_->Borrow({ToUnsigned(info[0]), info[1].ToBoolean()}, byte_length), byte_length);
  }

  Napi::Value KindOf(Arguments info) { return Number(info, static_cast<int>(StorageAt(info, 0)->kind)); }
  Napi::Value DataHandleOf(Arguments info) { return EncodeDataHandle(info.Env(), StorageAt(info, 0)->handle); }
  Napi::Value View(Arguments info) { return EncodeView(info.Env(), BindingAt(info, 0), ToInteger(info[2])); }

  Napi::Value Load(Arguments info) {
    Code code = DecodeCode(info[0].As<Napi::String>(), info[1], info[2]);
    return Offload(info.Env(), [this, session = weak_from_this(), code = std::move(code)]() -> Mailbox::Outcome {
      return [kernels = device_->Load(code), session](Napi::Env env) -> Napi::Value {
        const auto self = session.lock();
        if (!self) throw Error(kDeviceFailed, "the device was closed during a build");
        return EncodeArray(env, kernels, [&self](const auto& kernel) { return self->handles_.Add(kernel); });
      };
    });
  }

  Napi::Value BinaryOf(Arguments info) {
    return Offload(info.Env(), [this, kernel = handles_.Get<Kernel>(ToInteger(info[0]))]() -> Mailbox::Outcome {
      return [bytes = device_->BinaryOf(*kernel)](Napi::Env env) { return EncodeBytes(env, bytes); };
    });
  }

  Napi::Value Record(Arguments info) {
    return Number(info, handles_.Add(device_->Record(DecodePlan(info[0], handles_))));
  }

  Napi::Value CreateQueue(Arguments info) { return Number(info, handles_.Add(device_->CreateQueue())); }

  Napi::Value CreateTimedQueue(Arguments info) { return Number(info, handles_.Add(device_->CreateTimedQueue())); }
  Napi::Value WrapQueue(Arguments info) { return Number(info, handles_.Add(device_->WrapQueue(ToUnsigned(info[0])))); }
  Napi::Value QueueHandleOf(Arguments info) { return Napi::BigInt::New(info.Env(), QueueAt(info, 0)->handle()); }
  Napi::Value LastTimes(Arguments info) {
    return EncodeArray(info.Env(), QueueAt(info, 0)->LastTimes(), std::identity());
  }
  Napi::Value ImportEvent(Arguments info) { return Number(info, QueueAt(info, 0)->Import(ToUnsigned(info[1]))); }

  Napi::Value ExportEvent(Arguments info) {
    const auto [ticket, event] = QueueAt(info, 0)->Export();
    auto exported = Napi::Object::New(info.Env());
    exported["ticket"] = Number(info, ticket);
    exported["event"] = handles_.Add(event);
    exported["handle"] = Napi::BigInt::New(info.Env(), event->handle);
    return exported;
  }

  Napi::Value Free(Arguments info) {
    ReturnTargets();
    arguments_.buffers.clear();
    handles_.Remove(ToInteger(info[0]));
    return {};
  }

  Napi::Value Write(Arguments info) {
    return Number(info, QueueAt(info, 0)->Write(BindingAt(info, 1), DecodeTypedArray<std::byte>(info[3])));
  }

  Napi::Value Read(Arguments info) {
    ReturnTargets();
    const auto& queue = QueueAt(info, 0);
    const Ticket ticket = queue->Read(BindingAt(info, 1), DecodeTypedArray<std::byte>(info[3]));
    if (ticket != kEnded) targets_.push_back({queue, ticket, Napi::Persistent(info[3].As<Napi::Object>())});
    return Number(info, ticket);
  }

  Napi::Value Copy(Arguments info) {
    return Number(info, QueueAt(info, 0)->Copy(BindingAt(info, 1), BindingAt(info, 3), ToInteger(info[5])));
  }

  Napi::Value Fill(Arguments info) {
    return Number(info, QueueAt(info, 0)->Fill(BindingAt(info, 1), ToInteger(info[3]), ToInteger(info[4])));
  }

  // All arguments come in one array, since each JavaScript value costs a call to read.
  Napi::Value Run(Arguments info) {
    const double* next = DecodeTypedArray<double>(info[0]).data();
    const auto take = [&next] { return static_cast<int64_t>(*next++); };
    Queue& queue = *handles_.Get<Queue>(take());
    const auto& plan = handles_.Get<Plan>(take());
    arguments_.buffers.resize(take());
    arguments_.sizes.resize(take());
    for (Binding& buffer : arguments_.buffers) {
      // Assigning the storage of the last run again touches no count.
      buffer.storage = handles_.Get<Storage>(take());
      buffer.offset = take();
    }
    for (int64_t& size : arguments_.sizes) size = take();
    return Number(info, queue.Run(plan, arguments_));
  }

  Napi::Value Follow(Arguments info) {
    QueueAt(info, 0)->Follow(*QueueAt(info, 1));
    return {};
  }

  Napi::Value HasEnded(Arguments info) {
    return Napi::Boolean::New(info.Env(), QueueAt(info, 0)->timeline().HasEnded(ToInteger(info[1])));
  }

  Napi::Value ErrorOf(Arguments info) {
    const auto error = QueueAt(info, 0)->timeline().ErrorOf(ToInteger(info[1]));
    return error ? ToJavaScript(info.Env(), *error) : Napi::Value();
  }

  Napi::Value Wait(Arguments info) {
    const auto promise = Napi::Promise::Deferred::New(info.Env());
    Timeline& timeline = QueueAt(info, 0)->timeline();
    const Ticket ticket = ToInteger(info[1]);
    if (timeline.HasEnded(ticket)) {
      Mailbox::Settle(promise, Ending(timeline.ErrorOf(ticket), weak_from_this()));
    } else {
      mailbox_.Expect(info.Env());
      timeline.Listen(ticket, [this, self = weak_from_this(), promise](const std::optional<Error>& error) {
        mailbox_.Post(promise, Ending(error, self));
      });
    }
    return promise.Promise();
  }

  Napi::Value PrepareForExit(Arguments) {
    loaders_.Stop();
    handles_.ForEach<Queue>([](Queue& queue) { queue.PrepareForExit(); });
    return {};
  }

 private:
  // The array that a read fills, kept from the garbage collector until the read has ended.
  struct Target {
    std::weak_ptr<Queue> queue;
    Ticket ticket;
    Napi::ObjectReference array;
  };

  static Napi::Value Number(Arguments info, int64_t value) { return Napi::Number::New(info.Env(), value); }

  const std::shared_ptr<Queue>& QueueAt(Arguments info, size_t index) const {
    return handles_.Get<Queue>(ToInteger(info[index]));
  }

  const std::shared_ptr<Storage>& StorageAt(Arguments info, size_t index) const {
    return handles_.Get<Storage>(ToInteger(info[index]));
  }

  Binding BindingAt(Arguments info, size_t index) const {
    return {StorageAt(info, index), static_cast<size_t>(ToInteger(info[index + 1]))};
  }

  Napi::Value AddStorage(Arguments info, std::shared_ptr<Storage> storage, size_t byte_length) {
    storage->byte_length = byte_length;
    return Number(info, handles_.Add(std::move(storage)));
  }

  // Lets go of the oldest targets whose reads have ended. A queue is freed only when it is idle.
  void ReturnTargets() {
    while (!targets_.empty()) {
      const auto queue = targets_.front().queue.lock();
      if (queue && !queue->timeline().HasEnded(targets_.front().ticket)) return;
      targets_.pop_front();
    }
  }

  static Mailbox::Outcome Ending(std::optional<Error> error, std::weak_ptr<Session> session) {
    return [error = std::move(error), session = std::move(session)](Napi::Env env) {
      if (const auto self = session.lock()) self->ReturnTargets();
      if (error) throw *error;
      return env.Undefined();
    };
  }

  // `task` may run on any thread; what it returns runs on JavaScript's.
  Napi::Value Offload(Napi::Env env, std::function<Mailbox::Outcome()> task) {
    const auto promise = Napi::Promise::Deferred::New(env);
    auto guarded = [session = weak_from_this(), task = std::move(task)] {
      try {
        return task();
      } catch (...) {
        return Ending(CurrentError(), session);
      }
    };
    if (device_->LoadThreads() == 0) {
      Mailbox::Settle(promise, guarded());
    } else {
      loaders_.Add([this, promise, guarded = std::move(guarded)] { mailbox_.Post(promise, guarded()); });
      mailbox_.Expect(env);
    }
    return promise.Promise();
  }

  // Members are destroyed from the last to the first: threads stop before what they use is gone.
  Mailbox mailbox_;
  std::list<Target> targets_;
  std::unique_ptr<Device> device_;
  Handles handles_;
  // Those of the last run, until anything is freed.
  RunArguments arguments_;
  TaskPool loaders_;
};

}  // namespace tsdnn
