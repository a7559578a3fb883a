#pragma once

#include <cstdint>

#include "tadpole/dtype.h"
#include "tadpole/shape.h"

namespace tadpole::cuda {

/// What kernels leave in device memory, or in pinned host memory, about a bad index. All zeros means none.
struct IndexFault {
  static constexpr int kNameBytes = 32;

  int32_t seen;       ///< The running call has met one. Cleared when that call ends.
  int32_t described;  ///< The fields below are those of the first call that met one.
  char op[kNameBytes];
  DataType type;
  int32_t rank;
  int64_t shape[kMaxRank];
  int64_t position;
  int64_t value;
  int64_t bound;
};

}  // namespace tadpole::cuda
