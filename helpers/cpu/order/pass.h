// What the parts of top_k_rows hand each other.
#pragma once

#include "helpers/common/sort_key.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::cpu {

/// The place of each array in a loop plan, and in the planes of a batch.
enum TopKOperand : size_t { kX, kValues, kIndices, kLabels };

/// One pass over x. Each row is cut into `pieces`, whose winners stand side by side in the outputs.
struct TopKPass {
  const NDArray& x;
  const NDArray* values;
  const NDArray* indices;
  const NDArray* labels = nullptr;  ///< If given, the index to report for each element of x.
  int axis;
  SortOrder order;
  bool sorted;
  bool counts_from_end = false;  ///< Whether x is a view that reverses the axis.
  int64_t k;
  int64_t pieces = 1;

  std::array<const NDArray*, kMaxLoopOperands> operands() const {
    std::array<const NDArray*, kMaxLoopOperands> arrays{};
    arrays[kX] = &x;
    arrays[kValues] = values;
    arrays[kIndices] = indices;
    arrays[kLabels] = labels;
    return arrays;
  }
};

/// Some rows, and the piece of them to search. In each plane, a row is a row of the tensor.
struct RowBatch {
  std::array<Plane, kMaxLoopOperands> planes;
  int64_t rows;
  int64_t begin;
  int64_t length;
};

}  // namespace tadpole::cpu
