// The order in which the axes of an array lie in memory. An order lists them from the outermost.
#pragma once

#include <span>

#include "tadpole/ndarray.h"

namespace tadpole {

/// The order that suits arrays which broadcast together, as NumPy's order 'K' does. An array has no say on an
/// axis that it does not step along, and C order settles what the arrays leave open or disagree on.
Shape axis_order_of(std::span<const NDArray* const> arrays);

/// A view of an array in C order that lays its axes out in `order` instead. An empty order changes nothing.
NDArray with_axis_order(const NDArray& dense, const Shape& order);

}  // namespace tadpole
