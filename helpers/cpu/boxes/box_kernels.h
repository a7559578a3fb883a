// The loops of non-maximum suppression, for float32 or float64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "helpers/common/suppression.h"
#include "helpers/cpu/loop/copy_rectangle.h"

namespace tadpole::kernels {

/// The boxes that one batch and class has kept so far.
struct KeptBoxes {
  /// What `bounds` needs for so many boxes.
  static constexpr int64_t bounds_bytes(int64_t boxes) {
    return (boxes + 16) * int64_t{sizeof(BoxBounds<double>)};
  }

  std::byte* bounds;  ///< On a cache line, in a layout of the kernel's own.
  int64_t* indices;
  int64_t count;
};

struct BoxKernels {
  /// Writes a bit for each score, which is set if it is above the threshold. The last word's spare bits are
  /// 0.
  void (*mark_above)(uint64_t* words, const std::byte* scores, int64_t count, double threshold);

  /// Appends each of the ranked boxes that overlaps no kept one, up to max_output. A box is a row of `boxes`.
  void (*suppress)(KeptBoxes& kept, Plane boxes, std::span<const int64_t> ranked,
                   const Suppression& settings);
};

BoxKernels box_kernels(DataType type);

}  // namespace tadpole::kernels
