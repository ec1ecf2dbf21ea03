// Usage: faults NAME. Makes one mistake with Level Zero, and prints the byte that two fills leave.
#include "ze/native/events.h"

using namespace tsdnn;
using namespace tsdnn::ze;

int main(int, char** arguments) {
  const std::string_view fault = arguments[1];
  Check(Ze().zeInit(0), "start");
  const auto driver = List<ze_driver_handle_t>(Ze().zeDriverGet).at(0);
  constexpr uint32_t kComputeGroup = 1;
  const auto context =
      Context::Open({driver, List<ze_device_handle_t>(Ze().zeDeviceGet, driver).at(0), kComputeGroup}, nullptr);
  EventPools events(*context);
  const SharedEvent gate = events.Take();
  auto memory = context->Allocate(1, MemoryKind::kHost);
  const auto queue = context->CreateQueue();
  const auto owned_list = context->CreateList();
  const ze_fence_desc_t description;
  const auto fence = Create<ze_fence_handle_t>("create a fence", Ze().zeFenceCreate, queue.get(), &description);

  ze_command_list_handle_t list = owned_list.get();
  AppendWait(list, gate.get());
  for (const uint8_t byte : {1, 2}) {
    Ze().zeCommandListAppendMemoryFill(list, memory.get(), &byte, 1, fault == "overrun" ? 2 : 1, nullptr, 0, nullptr);
    if (fault != "no-barrier") AppendBarrier(list);
  }
  Ze().zeCommandListClose(list);
  if (fault == "free-before") memory.reset();
  Ze().zeCommandQueueExecuteCommandLists(queue.get(), 1, &list, fence.get());

  if (fault == "free-in-flight") memory.reset();
  if (fault == "reset-list") Ze().zeCommandListReset(list);
  if (fault == "reset-event") Ze().zeEventHostReset(gate.get());
  if (fault == "execute-again") Ze().zeCommandQueueExecuteCommandLists(queue.get(), 1, &list, nullptr);
  Ze().zeEventHostSignal(gate.get());
  Synchronize(Ze().zeFenceHostSynchronize, fence.get());
  std::printf("%d", static_cast<int>(*memory));
}
