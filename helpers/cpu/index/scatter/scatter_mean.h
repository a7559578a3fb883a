#pragma once

#include "helpers/cpu/index/scatter/scatter_rows.h"

namespace tadpole::kernels {

inline constexpr int64_t kMaxAveragedCols = 512;

/// Replaces row n of `job` by the mean of itself and the updates members[starts[n]] up to, but without,
/// members[starts[n + 1]]. The job has one repeat.
using AverageGroups = void (*)(const RowScatter& job, const int64_t* starts, const int64_t* members);

/// The type is not bool.
AverageGroups average_groups_kernel(DataType type);

}  // namespace tadpole::kernels
