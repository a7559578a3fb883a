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

/// One panel's twelve sums, two vectors of queries and one element of a row fill 16 registers.
constexpr int64_t kPanelsAtOnce = TADPOLE_HAS_AVX512 || HWY_ARCH_ARM_A64 ? 2 : 1;

template <int64_t Panels>
HWY_NOINLINE void multiply_group(const PanelProduct& product, int64_t group, int64_t panel) {
  const Floats d;
  const float* const* rows = product.rows + group * kRowsPerGroup;
  const float* queries = product.panels + panel * product.depth * kWidth;
  hn::Vec<Floats> sums[kRowsPerGroup][2 * Panels];
#pragma GCC unroll 6
  for (auto& row : sums) {
#pragma GCC unroll 4
    for (auto& sum : row) sum = hn::Zero(d);
  }
  // The panels share the fetching of the next group, which spreads it over this group's time.
  const int64_t first_fetched = kRowsPerGroup * panel / product.panel_count;
  const int64_t end_fetched = kRowsPerGroup * (panel + Panels) / product.panel_count;

  for (int64_t line = 0; line < product.depth; line += kFloatsPerLine) {
    for (int64_t row = first_fetched; row < end_fetched; ++row) {
      __builtin_prefetch(rows[kRowsPerGroup + row] + line);
    }
    const int64_t end = std::min(line + kFloatsPerLine, product.depth);
    for (int64_t i = line; i < end; ++i) {
      hn::Vec<Floats> across[2 * Panels];
#pragma GCC unroll 4
      for (int64_t v = 0; v < 2 * Panels; ++v)
        across[v] = hn::LoadU(d, queries + (v / 2 * product.depth + i) * kWidth + v % 2 * kLanes);
#pragma GCC unroll 6
      for (int64_t row = 0; row < kRowsPerGroup; ++row) {
        const auto element = hn::Set(d, rows[row][i]);
#pragma GCC unroll 4
        for (int64_t v = 0; v < 2 * Panels; ++v) sums[row][v] = hn::MulAdd(element, across[v], sums[row][v]);
      }
    }
  }
#pragma GCC unroll 6
  for (int64_t row = 0; row < kRowsPerGroup; ++row) {
    float* out = product.out + ((group * kRowsPerGroup + row) * product.panel_count + panel) * kWidth;
#pragma GCC unroll 4
    for (int64_t v = 0; v < 2 * Panels; ++v) hn::StoreU(sums[row][v], d, out + v * kLanes);
  }
}

void multiply_panels(const PanelProduct& product) {
  for (int64_t group = 0; group < product.groups; ++group) {
    int64_t panel = 0;
    for (; panel + kPanelsAtOnce <= product.panel_count; panel += kPanelsAtOnce)
      multiply_group<kPanelsAtOnce>(product, group, panel);
    for (; panel < product.panel_count; ++panel) multiply_group<1>(product, group, panel);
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
