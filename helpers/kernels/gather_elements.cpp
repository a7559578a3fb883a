// Plain loads, built once: gather instructions are no faster, and on many CPUs much slower.
#include "helpers/kernels/gather_elements.h"

#include "helpers/kernels/dispatch.h"
#include "helpers/kernels/prefetch.h"

namespace tadpole::kernels {
namespace {

template <typename T, typename Index>
bool gather_strided(const ElementGather job) {
  for (int64_t row = 0; row < job.rows; ++row) {
    std::byte* to = job.to.at(row, 0);
    const std::byte* indices = job.indices.at(row, 0);
    const std::byte* from = job.from.at(row, 0);
    for (int64_t col = 0; col < job.cols; ++col) {
      const uint64_t position = job.rule.position(*as<Index>(indices + col * job.indices.col_step));
      if (position >= job.rule.bound) return false;
      *as<T>(to + col * job.to.col_step) =
          *as<T>(from + col * job.from.col_step + static_cast<int64_t>(position) * job.rule.step);
    }
  }
  return true;
}

/// Every row is contiguous, and picks from one contiguous row. Stops at a negative index unless Wraps.
template <typename T, typename Index, bool Wraps>
int64_t gather_within_rows(const ElementGather job, int64_t row) {
  constexpr int64_t kBurst = RowPrefetcher::kBurst;
  const RowPrefetcher prefetcher(static_cast<int64_t>(job.rule.bound * sizeof(T)), job.cols,
                                 job.from.row_step);
  for (; row < job.rows; ++row) {
    T* to = as<T>(job.to.at(row, 0));
    const Index* indices = as<Index>(job.indices.at(row, 0));
    const T* from = as<T>(job.from.at(row, 0));
    const auto move = [&](int64_t col) {
      const uint64_t position = Wraps ? job.rule.position(indices[col]) : static_cast<uint64_t>(indices[col]);
      if (position >= job.rule.bound) [[unlikely]]
        return false;
      to[col] = from[position];
      return true;
    };
    int64_t col = 0;
    for (; col + kBurst <= job.cols; col += kBurst) {
      prefetcher.fetch(reinterpret_cast<uintptr_t>(from), col);
#pragma GCC unroll 16
      for (int64_t n = 0; n < kBurst; ++n) {
        if (!move(col + n)) return row;
      }
    }
    for (; col < job.cols; ++col) {
      if (!move(col)) return row;
    }
  }
  return row;
}

template <typename T, typename Index>
bool gather_elements(const ElementGather& job) {
  if (job.to.col_step != sizeof(T) || job.indices.col_step != sizeof(Index) || job.from.col_step != 0 ||
      job.rule.step != sizeof(T)) {
    return gather_strided<T, Index>(job);
  }
  const int64_t done = gather_within_rows<T, Index, false>(job, 0);
  return done == job.rows || gather_within_rows<T, Index, true>(job, done) == job.rows;
}

}  // namespace

GatherElements gather_elements_kernel(int64_t width, int64_t index_width) {
  return pick_by_width(width, [=]<typename T>(T) -> GatherElements {
    return index_width == 4 ? gather_elements<T, int32_t> : gather_elements<T, int64_t>;
  });
}

}  // namespace tadpole::kernels
