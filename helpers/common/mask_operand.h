#pragma once

#include <cstdint>

#include "tadpole/ndarray.h"

namespace tadpole {

/// A mask where the caller keeps it, broadcast to the positions that it covers.
struct MaskOperand {
  /// Of bool or any integer type, at any strides. If packed, only its leading axes are broadcast.
  NDArray array;

  /// The last axis holds bits, least significant first, and position j of it is bit `bit_offset + j`.
  bool packed = false;
  int64_t bit_offset = 0;
};

}  // namespace tadpole
