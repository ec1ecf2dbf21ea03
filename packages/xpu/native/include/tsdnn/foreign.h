// What can be checked of the handles that other native code passes, before a driver or a kernel follows them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "tsdnn/device.h"

namespace tsdnn {

template <typename Type>
NativeHandle ToHandle(Type* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// The pointer in `handle`, if the process has `byte_length` bytes there. That catches stray numbers, but no more.
template <typename Pointer>
Pointer FromHandle(const char* argument, NativeHandle handle, size_t byte_length = sizeof(void*)) {
  const uintptr_t start = handle - handle % sysconf(_SC_PAGESIZE);
  // With MS_ASYNC this only looks the pages up.
  if (msync(reinterpret_cast<void*>(start), handle - start + std::max<size_t>(byte_length, 1), MS_ASYNC) != 0) {
    throw InvalidArgument(argument,
                          "expected the address of " + std::to_string(byte_length) + " bytes in this process");
  }
  return reinterpret_cast<Pointer>(handle);
}

inline void CheckRoom(size_t byte_length, size_t room) {
  if (byte_length <= room) return;
  throw InvalidArgument("handle",
                        "expected room for " + std::to_string(byte_length) + " bytes, got " + std::to_string(room));
}

}  // namespace tsdnn
