// Small values that a graph computes from shapes. The planner follows them, and on a GPU they stay on the
// host.
#pragma once

#include "ops/framework/execution.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::graph {

/// A selective build without the op `shape` has no such values, and drops the code for them.
#if NOT_EXCLUDED(OP_shape)
inline constexpr bool kComputesLengths = true;
#else
inline constexpr bool kComputesLengths = false;
#endif

/// Whether an array is no larger than a shape or paddings may be, with an empty axis counted as 1.
bool is_small(const NDArray& array);

/// Runs a call into new outputs on `device`, which need not be that of its inputs if they are only parameters
/// or shapes.
detail::OutputArrays run_into_new(Device device, detail::Execution& execution);

/// Copies a small array to a GPU without a wait, so that it works in deferred mode and under capture.
NDArray filled_on(Device device, const NDArray& array);

}  // namespace tadpole::graph
