// Whether strided views share memory. Interleaved views that never touch are told apart from those that do.
#pragma once

#include "tadpole/ndarray.h"

namespace tadpole {

/// The exact question is NP-hard, so the search gives up on contrived strides.
enum class Overlap { kNo, kYes, kUnknown };

Overlap overlap(const NDArray& a, const NDArray& b);

/// Whether two positions of the array are one address.
Overlap self_overlap(const NDArray& array);

/// Whether each position of `a` covers just the bytes of the same position of `b`.
bool same_elements(const NDArray& a, const NDArray& b);

/// One of each element, however often zero strides repeat it.
NDArray distinct_elements(const NDArray& array);

}  // namespace tadpole
