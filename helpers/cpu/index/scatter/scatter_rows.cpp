#include "helpers/cpu/index/scatter/scatter_rows.h"

#include "helpers/cpu/index/scatter/scatter_combiners.h"
#include "helpers/cpu/index/scatter/scatter_strided.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/index/scatter/scatter_rows.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Calls visit(to, from) for each update, whose columns are contiguous on both sides.
template <typename Visit>
HWY_INLINE void for_each_row(const RowScatter job, const Visit& visit) {
  const int64_t* offsets = job.to_offsets.data();
  const int64_t count = std::ssize(job.to_offsets);
  const int64_t to_bytes = std::min<int64_t>(job.cols * job.to_col_step, 512);
  const int64_t from_bytes = std::min<int64_t>(job.cols * job.from_col_step, 512);
  const int64_t rows_ahead = 1 + 2048 / std::max<int64_t>(job.cols * job.to_col_step, 128);
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    const std::byte* from = job.from + repeat * job.from_repeat_step;
    for (int64_t n = 0, next = offsets[0]; n < count; ++n) {
      if (const int64_t ahead = n + rows_ahead; ahead < count) {
        prefetch_bytes(reinterpret_cast<uintptr_t>(to + offsets[ahead]), to_bytes);
        prefetch_bytes(reinterpret_cast<uintptr_t>(from + job.from_offset(ahead)), from_bytes);
      }
      visit(to + std::exchange(next, offsets[std::min(n + 1, count - 1)]), from + job.from_offset(n));
    }
  }
}

[[gnu::noinline]] void assign_contiguous(const RowScatter& job) {
  with_row_copy(job.cols * job.to_col_step, [&](auto copy) HWY_ATTR { for_each_row(job, copy); });
}

template <typename Combiner>
HWY_INLINE void combine_row(std::byte* to, const std::byte* from, int64_t cols) {
  using Target = typename Combiner::Target;
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t col = 0; col < cols; ++col) {
    as<Target>(to)[col] = Combiner::combine(as<Target>(to)[col], as<typename Combiner::Update>(from)[col]);
  }
}

template <typename Combiner>
void combine_contiguous(Combiner /*combiner*/, const RowScatter& job) {
  if (job.cols < 4) return scatter_strided<Combiner>(job);
  for_each_row(job, [cols = job.cols](std::byte* to, const std::byte* from)
                        HWY_ATTR { combine_row<Combiner>(to, from, cols); });
}

template <typename T>
void combine_contiguous(ArithmeticCombiner<Reduction::kAssign, T> /*combiner*/, const RowScatter& job) {
  assign_contiguous(job);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
/// This overload is for hardware that converts float16.
template <Reduction Kind>
void combine_contiguous(ArithmeticCombiner<Kind, float, Float16> /*combiner*/, const RowScatter& job) {
  for_each_row(job, [cols = job.cols](std::byte* to, const std::byte* from) HWY_ATTR {
    for_each_vector<float>(cols, [=](auto d, int64_t col) HWY_ATTR {
      const hn::Rebind<hwy::float16_t, decltype(d)> halves;
      const auto old = hn::LoadU(d, as<float>(to) + col);
      const auto update = hn::PromoteTo(d, hn::LoadU(halves, as<hwy::float16_t>(from) + col));
      const auto combined = Kind == Reduction::kAdd   ? hn::Add(old, update)
                            : Kind == Reduction::kSub ? hn::Sub(old, update)
                                                      : hn::Mul(old, update);
      hn::StoreU(combined, d, as<float>(to) + col);
    });
  });
}
#endif

template <typename Combiner>
void combine_rows(const RowScatter& job) {
  const bool contiguous = job.cols > 1 && job.to_col_step == sizeof(typename Combiner::Target) &&
                          job.from_col_step == sizeof(typename Combiner::Update);
  if constexpr (std::is_same_v<typename Combiner::Target, typename Combiner::Update>) {
    if (contiguous && job.cols * job.to_col_step < 64) return combine_short_rows<Combiner>(job);
  }
  if (contiguous) return combine_contiguous(Combiner(), job);
  scatter_strided<Combiner>(job);
}

ScatterRows pick_scatter_rows(DataType type, Reduction reduction) {
  return pick_combiner<ScatterRows>(
      type, reduction, []<typename Combiner>(Combiner) -> ScatterRows { return combine_rows<Combiner>; });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_scatter_rows);

ScatterRows scatter_rows_kernel(DataType type, Reduction reduction) {
  return TADPOLE_DISPATCH(pick_scatter_rows)(type, reduction);
}

}  // namespace tadpole::kernels
#endif
