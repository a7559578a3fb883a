#pragma once

#include <cstddef>
#include <cstdint>

#include "array/function_ref.h"
#include "tadpole/dtype.h"

namespace tadpole {

/// A mask on the CPU whose elements are made as they are read, so that only its bits are ever stored.
struct ComputedMask {
  using Visitor = FunctionRef<void(const std::byte* elements, int64_t begin, int64_t end)>;

  DataType dtype;
  int64_t size;
  int64_t traffic;  ///< What reading all of it costs, for split_work.
  int max_workers;

  /// Presents elements [begin, end) in C order, in blocks of a multiple of 64 but for the last.
  FunctionRef<void(int64_t begin, int64_t end, int worker, Visitor visit)> read;
};

}  // namespace tadpole
