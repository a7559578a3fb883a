// Plain loads and stores, built once: a vector would have to search itself for duplicates.
#include "helpers/kernels/scatter_elements.h"

#include "helpers/kernels/prefetch.h"
#include "helpers/kernels/scatter_joins.h"

namespace tadpole::kernels {
namespace {

/// Joins Count updates from `col` on, or none if an index is bad. With `Packed`, a row's indices and updates
/// are contiguous, they go to one contiguous row, and a negative index counts as bad.
template <typename Join, int Count, bool Packed>
[[gnu::always_inline]] inline bool join_group(const ElementScatter& job, int64_t col) {
  using T = typename Join::Target;
  uint64_t positions[Count];
  for (int n = 0; n < Count; ++n) {
    positions[n] = Packed ? as<uint64_t>(job.indices.data)[col + n]
                          : job.rule.position(*as<int64_t>(job.indices.at(0, col + n)));
    if (positions[n] >= job.rule.bound) [[unlikely]]
      return false;
    // A store alone asks for its line late.
    if (!Packed)
      prefetch(reinterpret_cast<uintptr_t>(job.to.at(0, col + n) +
                                           static_cast<int64_t>(positions[n]) * job.rule.step));
  }
  for (int n = 0; n < Count; ++n) {
    const auto position = static_cast<int64_t>(positions[n]);
    T* to = Packed ? as<T>(job.to.data) + position : as<T>(job.to.at(0, col + n) + position * job.rule.step);
    *to = Join::join(*to, Packed ? as<T>(job.updates.data)[col + n] : *as<T>(job.updates.at(0, col + n)));
  }
  return true;
}

template <typename Join>
bool scatter_elements(const ElementScatter& shared_job) {
  constexpr int64_t kWidth = sizeof(typename Join::Target);
  constexpr int64_t kBurst = RowPrefetcher::kBurst;
  ElementScatter job = shared_job;  // the stores cannot change a copy
  bool packed = job.to.col_step == 0 && job.rule.step == kWidth && job.indices.col_step == 8 &&
                job.updates.col_step == kWidth;
  const RowPrefetcher prefetcher(packed ? static_cast<int64_t>(job.rule.bound) * kWidth : 0, job.cols,
                                 job.upcoming);
  for (int64_t row = 0; row < job.rows; ++row) {
    job.to.data = shared_job.to.at(row, 0);
    job.indices.data = shared_job.indices.at(row, 0);
    job.updates.data = shared_job.updates.at(row, 0);
    int64_t col = 0;
    if (packed) {
      for (; col + kLoadsAhead <= job.cols; col += kLoadsAhead) {
        if (col % kBurst == 0) prefetcher.fetch(reinterpret_cast<uintptr_t>(job.to.data), col);
        if (!join_group<Join, kLoadsAhead, true>(job, col)) break;
      }
      while (col < job.cols && join_group<Join, 1, true>(job, col)) ++col;
      if (col == job.cols) continue;
      packed = false;
    }
    while (col + 4 <= job.cols && join_group<Join, 4, false>(job, col)) col += 4;
    for (; col < job.cols; ++col) {
      if (!join_group<Join, 1, false>(job, col)) return false;
    }
  }
  return true;
}

}  // namespace

ScatterElements scatter_elements_kernel(DataType type, Reduction reduction) {
  return pick_join<ScatterElements>(type, reduction, []<typename Join>(Join) -> ScatterElements {
    if constexpr (std::is_same_v<typename Join::Target, typename Join::Update>) {
      return scatter_elements<Join>;
    } else {
      return nullptr;
    }
  });
}

}  // namespace tadpole::kernels
