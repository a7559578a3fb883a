// Element-wise kernels that take many rows in one call, so that short rows and broadcasts need no buffer.
#pragma once

#include "helpers/cpu/simd/run.h"

namespace tadpole::kernels {

/// Does a Run `count` times, with each operand moved on by its step in bytes.
struct Rows {
  int64_t count = 1;
  int64_t out_step = 0;
  std::array<int64_t, 3> in_steps = {};
};

/// Unlike a RunKernel, it reads a single element of a repeated input in each row.
struct RowsKernel {
  void operator()(const Run& run, const Rows& rows = {}) const { apply(run, rows); }

  void (*apply)(const Run&, const Rows&);
  int64_t shortest_row;  ///< Rows of fewer elements are quicker packed together first.
};

}  // namespace tadpole::kernels
