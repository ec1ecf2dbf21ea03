// The arguments of kernels. A launch carries those for ordinary parameters as buffers and 32-bit words.
#pragma once

#include "tsdnn/device.h"

namespace tsdnn {

// For the formats in which a buffer is a pointer and an offset. `found` is what the driver says that the kernel takes.
inline void CheckArgumentCount(const Signature& signature, size_t found) {
  const auto& parameters = signature.parameters;
  const size_t expected = parameters ? parameters->size() : 2 * signature.buffer_count + signature.scalar_count;
  if (found == expected) return;
  throw Error(kBuildFailed, "the kernel " + signature.name + " takes " + std::to_string(found) +
                                " arguments, but its signature makes " + std::to_string(expected));
}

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
