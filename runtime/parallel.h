// The one way that the library uses threads.
#pragma once

#include <cstdint>

#include "array/function_ref.h"

namespace tadpole {

/// How `count` items are dealt out. No result may depend on it.
struct WorkSplit {
  int64_t count;
  int64_t chunk;  ///< Items taken at a time.
  int workers;
};

/// `total_bytes` is the memory traffic of all items, or the traffic that would take as long. Small work gets
/// one worker.
WorkSplit split_work(int64_t count, int64_t total_bytes);

/// a * b, held to the largest int64_t: for estimates of traffic.
inline int64_t saturating_product(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

using RangeBody = FunctionRef<void(int64_t begin, int64_t end, int worker)>;

/// Calls `body` on ranges that cover [0, count) once. Calls with one `worker`, in [0, split.workers), never
/// run at the same time. Only `body` can make it throw: if no thread can be had, the caller does all the
/// work.
void parallel_for(const WorkSplit& split, RangeBody body);

}  // namespace tadpole
