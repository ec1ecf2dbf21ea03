// The one exception that adapters throw. JavaScript turns it into the typed error with the same code.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace tsdnn {

// Values of ErrorCode in @tsdnn/core.
inline constexpr char kUnavailable[] = "unavailable";
inline constexpr char kUnimplemented[] = "unimplemented";
inline constexpr char kInvalidArgument[] = "invalid-argument";
inline constexpr char kOutOfMemory[] = "out-of-memory";
inline constexpr char kBuildFailed[] = "build-failed";
inline constexpr char kDeviceFailed[] = "device";

struct Error : std::runtime_error {
  Error(const char* code, const std::string& message, std::string log = {})
      : std::runtime_error(message), code(code), log(std::move(log)) {}

  const char* code;
  // The compiler's log, or the name of an invalid argument.
  std::string log;
};

inline Error InvalidArgument(const char* argument, const std::string& problem) {
  return {kInvalidArgument, problem, argument};
}

inline Error Unimplemented(const std::string& feature) { return {kUnimplemented, "this engine has no " + feature}; }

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
