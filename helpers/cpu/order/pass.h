// What the parts of top_k_rows hand each other.
#pragma once

#include "helpers/common/sort_key.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::cpu::top {

enum Operand : size_t { kX, kValues, kIndices, kLabels };

/// One pass over x. Each row is cut into `pieces`, whose winners stand side by side in the outputs.
struct Pass {
  const NDArray& x;
  const NDArray* values;
  const NDArray* indices;
  const NDArray* labels;  ///< If given, the index to report for each element of x.
  int axis;
  SortOrder order;
  bool sorted;
  bool counts_from_end;
  int64_t k;
  int64_t pieces;
};

/// Some rows, and the piece of them to rank. In each plane, a row is a row of the tensor.
struct Batch {
  std::array<Plane, kMaxLoopOperands> planes;
  int64_t rows;
  int64_t begin;
  int64_t length;
};

}  // namespace tadpole::cpu::top
