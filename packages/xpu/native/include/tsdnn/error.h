// The one exception that adapters throw. JavaScript turns it into the typed error with the same code.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace tsdnn {

// Values of ErrorCode in @tsdnn/core.
inline constexpr char kUnavailable[] = "unavailable";
inline constexpr char kOutOfMemory[] = "out-of-memory";
inline constexpr char kBuildFailed[] = "build-failed";
inline constexpr char kDeviceFailed[] = "device";

struct Error : std::runtime_error {
  Error(const char* code, const std::string& message, std::string log = {})
      : std::runtime_error(message), code(code), log(std::move(log)) {}

  const char* code;
  std::string log;
};

// Call it inside a catch block.
inline Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {kOutOfMemory, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {kDeviceFailed, error.what()};
  }
}

}  // namespace tsdnn
