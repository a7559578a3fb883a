#pragma once

#include <cstddef>
#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole::kernels {

using ConvertStep = void (*)(std::byte* to, const std::byte* from, int64_t count);

/// Converts contiguous elements by the rules of the cast op. Most pairs of types take one loop; the others go
/// through a third type in small blocks, which keeps the number of loops far below 13 x 13.
class Converter {
 public:
  Converter(DataType from, DataType to);

  /// The two ranges are disjoint, or the same elements.
  void operator()(std::byte* to, const std::byte* from, int64_t count) const;

 private:
  static constexpr int kMaxSteps = 3;

  ConvertStep steps_[kMaxSteps] = {};
  int step_count_ = 0;
  int64_t from_width_;
  int64_t to_width_;
};

}  // namespace tadpole::kernels
