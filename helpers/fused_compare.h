// A comparison fed to its consumer a block at a time. Where a stored mask is quicker, and on a GPU, it goes
// to a scratch array instead.
#pragma once

#include "helpers/binary.h"
#include "helpers/mask.h"

namespace tadpole::helpers {

/// A mask that is not computed yet.
struct Compared {
  Comparison comparison;
  const NDArray& a;
  const NDArray& b;
  NDArray mask;  ///< A placeholder of the shape that a and b broadcast to.
};

/// As where(). `out` overlaps no input.
void where(const Compared& cond, const NDArray& x, const NDArray& y, const NDArray& out);

Mask pack_mask(const Compared& cond);

}  // namespace tadpole::helpers
