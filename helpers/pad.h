#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// In the order of the pad op's modes.
enum class Padding : uint8_t { kConstant, kReflect, kSymmetric, kEdge, kWrap };

/// Puts x in `out` from position `before` on, and fills the rest. `value` is a scalar of their type. Only
/// constant padding may extend an empty x. It cannot fail for want of memory.
void pad(const NDArray& x, const Shape& before, Padding padding, const NDArray& value, const NDArray& out);

}  // namespace tadpole::helpers
