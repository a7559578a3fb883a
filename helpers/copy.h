#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// Broadcasts `from` to `to`, converting as the cast op does. They are disjoint, or the same elements. It
/// cannot fail for want of memory.
void copy(const NDArray& from, const NDArray& to);

}  // namespace tadpole::helpers
