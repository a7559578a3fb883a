#include "helpers/cpu/index/gather_elements.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/index/gather_elements.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/assemble-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

constexpr int64_t kBurst = RowPrefetcher::kBurst;

template <typename T, typename Index, Outside Mode>
struct RowMover {
  HWY_INLINE uint64_t position(int64_t col) const {
    const int64_t index = read_once(indices + col);
    return Mode == Outside::kWraps ? rule.position(index) : static_cast<uint64_t>(index);
  }
  HWY_INLINE bool is_bad(uint64_t picked) const { return Mode != Outside::kAllowed && picked >= rule.bound; }
  HWY_INLINE T element(uint64_t picked) const {
    return Mode == Outside::kAllowed ? *element_or(from, picked, rule.bound, fill) : from[picked];
  }

  /// Moves Count elements at a time while there are so many, and advances `col`.
  template <int Count>
  HWY_INLINE bool move(int64_t& col, int64_t end) const {
#pragma GCC unroll 1
    for (; col + Count <= end; col += Count) {
#pragma GCC unroll 16
      for (int n = 0; n < Count; ++n) {
        const uint64_t picked = position(col + n);
        if (is_bad(picked)) [[unlikely]]
          return false;
        to[col + n] = element(picked);
      }
    }
    return true;
  }

  /// Moves a burst past the cache, and advances `col`.
  HWY_INLINE bool stream_burst(int64_t& col) const {
    constexpr int64_t kCount = kLanesOf<AssembledTag<T>>;
#pragma GCC unroll 4
    for (int64_t done = 0; done < kBurst; done += kCount, col += kCount) {
      uint64_t picked[kCount];
#pragma GCC unroll 8
      for (int64_t n = 0; n < kCount; ++n) {
        picked[n] = position(col + n);
        if (is_bad(picked[n])) [[unlikely]]
          return false;
      }
      hn::Stream(assemble<T>([&](int64_t n) HWY_ATTR { return element(picked[n]); }), AssembledTag<T>(),
                 to + col);
    }
    return true;
  }

  T* to;
  const Index* indices;
  const T* from;
  IndexRule rule;
  const T* fill;
};

/// Starts at `row`, and returns the first that it could not finish.
template <typename T, typename Index, Outside Mode, bool Streams>
HWY_NOINLINE int64_t gather_from_row(const ElementGather job, int64_t row) {
  constexpr int64_t kWidth = sizeof(T);
  constexpr uintptr_t kBytesAhead = 2048;
  const RowPrefetcher prefetcher(static_cast<int64_t>(job.rule.bound) * kWidth, job.cols, job.from.row_step);
  for (; row < job.rows; ++row) {
    const RowMover<T, Index, Mode> mover{as<T>(job.to.at(row, 0)), as<Index>(job.indices.at(row, 0)),
                                         as<T>(job.from.at(row, 0)), job.rule,
                                         static_cast<const T*>(job.fill)};
    int64_t col = 0;
    if constexpr (Streams) {
      const auto head = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(mover.to) % 64) / kWidth;
      if (!mover.template move<1>(col, head)) return row;
    }
    while (col + kBurst <= job.cols) {
      prefetcher.fetch(reinterpret_cast<uintptr_t>(mover.from), col);
      for (uintptr_t line = 0; line < kBurst * sizeof(Index); line += 64)
        prefetch(reinterpret_cast<uintptr_t>(mover.indices + col) + kBytesAhead + line);
      if (!(Streams ? mover.stream_burst(col) : mover.template move<kBurst>(col, col + kBurst))) return row;
    }
    if (!mover.template move<4>(col, job.cols) || !mover.template move<1>(col, job.cols)) return row;
  }
  return row;
}

template <typename T, typename Index>
bool gather_elements(const ElementGather& job) {
  constexpr bool kFillsLines = kBurst * sizeof(T) >= 64;
  const bool streams = job.stream && job.cols * int64_t{sizeof(T)} >= kMinStreamedRow;
  const auto gather_rows = [&]<Outside Mode>() HWY_ATTR {
    return streams ? gather_from_row<T, Index, Mode, kFillsLines>(job, 0)
                   : gather_from_row<T, Index, Mode, false>(job, 0);
  };
  if (job.fill != nullptr) return gather_rows.template operator()<Outside::kAllowed>() == job.rows;
  const int64_t done = gather_rows.template operator()<Outside::kStops>();
  return done == job.rows || gather_from_row<T, Index, Outside::kWraps, false>(job, done) == job.rows;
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
