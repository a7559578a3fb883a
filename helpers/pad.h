#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// In the order of the pad op's modes.
enum class Padding : uint8_t { kConstant, kReflect, kSymmetric, kEdge, kWrap };

/// After how many positions the padding of an axis repeats; 0 if each border is one value.
constexpr int64_t period_of(Padding padding, int64_t length) {
  switch (padding) {
    case Padding::kConstant:
    case Padding::kEdge:
      return 0;
    case Padding::kReflect:
      return 2 * (length - 1);
    case Padding::kSymmetric:
      return 2 * length;
    case Padding::kWrap:
      return length;
  }
  __builtin_unreachable();
}

/// Puts x in `out` from position `before` on, and fills the rest. `value` is a scalar of their type. Only
/// constant padding may extend an empty x. It cannot fail for want of memory.
void pad(const NDArray& x, const Shape& before, Padding padding, const NDArray& value, const NDArray& out);

}  // namespace tadpole::helpers
