// The arguments of a kernel with ordinary parameters, which a launch carries as buffers and 32-bit words.
#pragma once

#include "tsdnn/device.h"

namespace tsdnn {

// Calls, for each parameter in order, `on_buffer(index, storage, offset)` or `on_value(index, byte_length, bytes)`.
// For local memory `bytes` is null, as OpenCL and Level Zero take it. The bytes are valid only during the call.
void ForEachArgument(const std::vector<Parameter>& parameters, const Launch& launch, const RunArguments& run,
                     auto on_buffer, auto on_value) {
  auto buffer = launch.buffers.begin();
  auto scalar = launch.scalars.begin();
  std::vector<uint32_t> words;
  for (uint32_t index = 0; index < parameters.size(); index++) {
    const auto [kind, value_bytes] = parameters[index];
    if (kind == Parameter::kBuffer) {
      on_buffer(index, buffer->StorageIn(run), buffer->OffsetIn(run));
      buffer++;
    } else if (kind == Parameter::kLocalMemory) {
      on_value(index, static_cast<size_t>(scalar++->In(run)), static_cast<const void*>(nullptr));
    } else {
      words.resize((value_bytes + sizeof(uint32_t) - 1) / sizeof(uint32_t));
      for (uint32_t& word : words) word = scalar++->In(run);
      on_value(index, value_bytes, static_cast<const void*>(words.data()));
    }
  }
}

}  // namespace tsdnn
