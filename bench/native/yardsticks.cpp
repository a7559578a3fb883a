#include "yardsticks.h"

#include <oneapi/tbb/parallel_for.h>

#include <atomic>
#include <cstring>

void plain_copy(std::byte* to, const std::byte* from, size_t bytes, size_t threads) {
  if (threads == 1) {
    std::memcpy(to, from, bytes);
    return;
  }
  const auto copy_part = [=](size_t part) {
    const size_t begin = bytes * part / threads;
    const size_t end = bytes * (part + 1) / threads;
    std::memcpy(to + begin, from + begin, end - begin);
  };
  tbb::parallel_for(size_t{0}, threads, copy_part, tbb::static_partitioner());
}

uint64_t plain_read(const uint8_t* from, size_t bytes, size_t threads, size_t streams) {
  constexpr size_t kLine = 64;
  constexpr size_t kAhead = 16 * kLine;
  const size_t length = bytes / kLine / threads / streams * kLine;
  std::atomic<uint64_t> total = 0;
  const auto read_part = [=, &total](size_t part) {
    uint64_t sum = 0;
    for (size_t offset = 0; offset < length; offset += kLine) {
      const size_t ahead = offset + kAhead < length ? kAhead : 0;
      for (size_t stream = 0; stream < streams; ++stream) {
        const uint8_t* line = from + (part * streams + stream) * length + offset;
        __builtin_prefetch(line + ahead);
        sum += *line;
      }
    }
    total += sum;
  };
  tbb::parallel_for(size_t{0}, threads, read_part, tbb::static_partitioner());
  for (size_t offset = threads * streams * length; offset < bytes; offset += kLine) total += from[offset];
  return total;
}
