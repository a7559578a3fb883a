#include "helpers/kernels/gather_elements.h"

#include "helpers/kernels/dispatch.h"
#include "helpers/kernels/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/gather_elements.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/assemble-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Without Wraps, a negative index counts as bad.
template <typename T, typename Index, bool Wraps>
struct RowPicker {
  HWY_INLINE uint64_t position(int64_t col) const {
    const int64_t index = read_once(indices + col);
    return Wraps ? rule.position(index) : static_cast<uint64_t>(index);
  }

  HWY_INLINE bool move_each(int64_t begin, int64_t end) const {
#pragma GCC unroll 1
    for (int64_t col = begin; col < end; ++col) {
      const uint64_t picked = position(col);
      if (picked >= rule.bound) return false;
      to[col] = from[picked];
    }
    return true;
  }

  HWY_INLINE bool move_vector(int64_t col, bool stream) const {
    const AssembledTag<T> d;
    constexpr int64_t kCount = kLanesOf<AssembledTag<T>>;
    uint64_t picked[kCount];
#pragma GCC unroll 8
    for (int64_t n = 0; n < kCount; ++n) {
      picked[n] = position(col + n);
      if (picked[n] >= rule.bound) [[unlikely]]
        return false;
    }
    const auto values = assemble<T>([&](int64_t n) HWY_ATTR { return from[picked[n]]; });
    if (stream) {
      hn::Stream(values, d, to + col);
    } else {
      hn::StoreU(values, d, to + col);
    }
    return true;
  }

  T* to;
  const Index* indices;
  const T* from;
  IndexRule rule;
};

/// Starts at `row`, and returns the first that it could not finish.
template <typename T, typename Index, bool Wraps>
HWY_NOINLINE int64_t gather_from_row(const ElementGather job, int64_t row) {
  constexpr int64_t kBurst = RowPrefetcher::kBurst;
  constexpr int64_t kWidth = sizeof(T);
  constexpr int64_t kStep = kLanesOf<AssembledTag<T>>;
  constexpr uintptr_t kBytesAhead = 4096;
  const RowPrefetcher prefetcher(static_cast<int64_t>(job.rule.bound) * kWidth, job.cols, job.from.row_step);
  // A burst of narrower elements is less than a cache line.
  const bool stream = kWidth >= 4 && job.stream && job.cols * kWidth >= kShortestStreamedRow;
  for (; row < job.rows; ++row) {
    const RowPicker<T, Index, Wraps> picker{as<T>(job.to.at(row, 0)), as<Index>(job.indices.at(row, 0)),
                                            as<T>(job.from.at(row, 0)), job.rule};
    int64_t col = stream ? static_cast<int64_t>(-reinterpret_cast<uintptr_t>(picker.to) % 64) / kWidth : 0;
    if (!picker.move_each(0, col)) return row;
    for (; col + kBurst <= job.cols; col += kBurst) {
      prefetcher.fetch(reinterpret_cast<uintptr_t>(picker.from), col);
      for (uintptr_t line = 0; line < kBurst * sizeof(Index); line += 64)
        prefetch(reinterpret_cast<uintptr_t>(picker.indices + col) + kBytesAhead + line);
#pragma GCC unroll 4
      for (int64_t n = 0; n < kBurst; n += kStep) {
        if (!picker.move_vector(col + n, stream)) return row;
      }
    }
#pragma GCC unroll 1
    for (; col + kStep <= job.cols; col += kStep) {
      if (!picker.move_vector(col, false)) return row;
    }
    if (!picker.move_each(col, job.cols)) return row;
  }
  return row;
}

template <typename T, typename Index>
bool gather_elements(const ElementGather& job) {
  const int64_t done = gather_from_row<T, Index, false>(job, 0);
  return done == job.rows || gather_from_row<T, Index, true>(job, done) == job.rows;
}

GatherElements pick_gather_elements(int64_t width, int64_t index_width) {
  return pick_by_width(width, [=]<typename T>(T) -> GatherElements {
    return index_width == 4 ? gather_elements<T, int32_t> : gather_elements<T, int64_t>;
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_gather_elements);

GatherElements gather_elements_kernel(int64_t width, int64_t index_width) {
  return TADPOLE_DISPATCH(pick_gather_elements)(width, index_width);
}

}  // namespace tadpole::kernels
#endif
