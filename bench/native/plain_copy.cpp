#include "plain_copy.h"

#include <oneapi/tbb/parallel_for.h>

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
