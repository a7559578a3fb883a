// Inner products of packed queries with rows that are read where they lie. gemm would pack the rows, which
// a few dozen queries do not repay.
#pragma once

#include <cstdint>

namespace tadpole::blas {

inline constexpr int64_t kRowsPerGroup = 6;

struct PanelProduct {
  const float* panels;  ///< [panel_count, depth, width]: each column is a query.
  int64_t panel_count;
  int64_t depth;
  const float* const* rows;  ///< One group more than `groups`: the last is only fetched ahead.
  int64_t groups;
  float* out;  ///< [groups * kRowsPerGroup, panel_count * width].
};

/// Every sum runs in order of depth, so equal rows get equal scores.
struct PanelKernel {
  void (*multiply)(const PanelProduct& product);
  int64_t width;
};

PanelKernel panel_kernel();

}  // namespace tadpole::blas
