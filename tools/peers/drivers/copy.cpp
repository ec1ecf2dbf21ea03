// The side that only copies, with memcpy on each thread: what a kernel that moves as many bytes can hope for.
// src/side.ts has the protocol. A description is the number of bytes, and the command line has that of the threads.
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kAnswerDescriptor = 3;
constexpr size_t kHugePage = 2 << 20;
constexpr size_t kCacheLine = 64;

using Buffer = std::unique_ptr<char, decltype(&std::free)>;
using Clock = std::chrono::steady_clock;

// On huge pages, as tsdnn's memory is.
Buffer Allocate(size_t bytes) {
  const size_t size = (bytes / kHugePage + 1) * kHugePage;
  Buffer buffer(static_cast<char*>(std::aligned_alloc(kHugePage, size)), std::free);
  if (!buffer) throw std::bad_alloc();
  madvise(buffer.get(), size, MADV_HUGEPAGE);
  std::memset(buffer.get(), 1, size);
  return buffer;
}

// Gives the milliseconds a copy. The threads start together, and do not wait for each other between copies.
double RunBatch(char* to, const char* from, size_t bytes, size_t threads, size_t count) {
  std::atomic<size_t> absent(threads);
  std::vector<double> times(threads);
  const auto boundary = [=](size_t part) { return bytes / kCacheLine * part / threads * kCacheLine; };
  const auto copy = [&](size_t part) {
    // Called through this pointer, no repetition can be optimised away.
    void* (*volatile move)(void*, const void*, size_t) = std::memcpy;
    const size_t start = boundary(part), length = boundary(part + 1) - start;
    for (absent--; absent > 0;) std::this_thread::yield();
    const auto began = Clock::now();
    for (size_t run = 0; run < count; run++) move(to + start, from + start, length);
    times[part] = std::chrono::duration<double, std::milli>(Clock::now() - began).count() / count;
  };
  std::vector<std::thread> others;
  for (size_t part = 1; part < threads; part++) others.emplace_back(copy, part);
  copy(0);
  for (auto& other : others) other.join();
  return *std::max_element(times.begin(), times.end());
}

}  // namespace

int main(int, char** args) {
  const size_t threads = std::stoul(args[1]);
  Buffer from(nullptr, std::free), to(nullptr, std::free);
  size_t bytes = 0, number = 0;
  for (std::string command; std::cin >> command >> number;) {
    if (command == "load") {
      bytes = number;
      from = Allocate(bytes);
      to = Allocate(bytes);
      dprintf(kAnswerDescriptor, "ok memcpy\n");
    } else {
      dprintf(kAnswerDescriptor, "ok %.9g\n", RunBatch(to.get(), from.get(), bytes, threads, number));
    }
  }
}
