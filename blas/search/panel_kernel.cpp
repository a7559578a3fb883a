#include "blas/search/panel_kernel.h"

#include <algorithm>

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "blas/search/panel_kernel.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::blas::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(Floats()));
constexpr int64_t kWidth = 2 * kLanes;
constexpr int64_t kFloatsPerLine = 16;

/// Twelve sums, two vectors of queries and one element of a row fill AVX2's registers.
HWY_INLINE void multiply_group(const PanelProduct& product, int64_t group, int64_t panel) {
  const Floats d;
  const float* const* rows = product.rows + group * kRowsPerGroup;
  const float* queries = product.panels + panel * product.depth * kWidth;
  hn::Vec<Floats> sums[kRowsPerGroup][2];
#pragma GCC unroll 6
  for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(d);

  for (int64_t line = 0; line < product.depth; line += kFloatsPerLine) {
    // The panels share the fetching of the next group, which spreads it over this group's time.
    for (int64_t row = panel; row < kRowsPerGroup; row += product.panel_count) {
      __builtin_prefetch(rows[kRowsPerGroup + row] + line);
    }
    const int64_t end = std::min(line + kFloatsPerLine, product.depth);
    for (int64_t i = line; i < end; ++i) {
      const auto low = hn::LoadU(d, queries + i * kWidth);
      const auto high = hn::LoadU(d, queries + i * kWidth + kLanes);
#pragma GCC unroll 6
      for (int64_t row = 0; row < kRowsPerGroup; ++row) {
        const auto element = hn::Set(d, rows[row][i]);
        sums[row][0] = hn::MulAdd(element, low, sums[row][0]);
        sums[row][1] = hn::MulAdd(element, high, sums[row][1]);
      }
    }
  }
#pragma GCC unroll 6
  for (int64_t row = 0; row < kRowsPerGroup; ++row) {
    float* out = product.out + ((group * kRowsPerGroup + row) * product.panel_count + panel) * kWidth;
    hn::StoreU(sums[row][0], d, out);
    hn::StoreU(sums[row][1], d, out + kLanes);
  }
}

void multiply_panels(const PanelProduct& product) {
  for (int64_t group = 0; group < product.groups; ++group) {
    for (int64_t panel = 0; panel < product.panel_count; ++panel) multiply_group(product, group, panel);
  }
}

PanelKernel pick_panel_kernel() {
  return {multiply_panels, kWidth};
}

}  // namespace
}  // namespace tadpole::blas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::blas {

HWY_EXPORT(pick_panel_kernel);

PanelKernel panel_kernel() {
  return TADPOLE_DISPATCH(pick_panel_kernel)();
}

}  // namespace tadpole::blas
#endif
