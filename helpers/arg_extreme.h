#pragma once

#include <optional>

#include "array/rank_key.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// The same elements in C order, with as few axes as the strides allow.
NDArray with_merged_axes(const NDArray& x);

/// The index of the best element along an axis, which `out` keeps with length 1; or, with no axis, its
/// position in C order, in the one element of `out`.
void arg_extreme(const NDArray& x, std::optional<int> axis, Ranking ranking, bool last_tie,
                 const NDArray& out);

}  // namespace tadpole::helpers
