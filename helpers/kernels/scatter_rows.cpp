#include "helpers/kernels/scatter_rows.h"

#include "helpers/kernels/dispatch.h"
#include "helpers/kernels/prefetch.h"
#include "helpers/kernels/scatter_joins.h"
#include "helpers/kernels/scatter_strided.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/scatter_rows.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Calls join_row(to, from) for each update, whose columns are contiguous on both sides.
template <typename JoinRow>
HWY_INLINE void for_each_row(const RowScatter job, const JoinRow& join_row) {
  const int64_t* offsets = job.to_offsets.data();
  const int64_t count = std::ssize(job.to_offsets);
  const int64_t to_bytes = std::min<int64_t>(job.cols * job.to_col_step, 512);
  const int64_t from_bytes = std::min<int64_t>(job.cols * job.from_col_step, 512);
  const int64_t rows_ahead = 1 + 2048 / std::max<int64_t>(job.cols * job.to_col_step, 128);
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    const std::byte* from = job.from + repeat * job.from_repeat_step;
    for (int64_t n = 0; n < count; ++n) {
      if (const int64_t ahead = n + rows_ahead; ahead < count) {
        prefetch_bytes(reinterpret_cast<uintptr_t>(to + offsets[ahead]), to_bytes);
        prefetch_bytes(reinterpret_cast<uintptr_t>(from + job.from_offset(ahead)), from_bytes);
      }
      join_row(to + offsets[n], from + job.from_offset(n));
    }
  }
}

[[gnu::noinline]] void assign_contiguous(const RowScatter& job) {
  with_row_copy(job.cols * job.to_col_step, false, [&](auto copy) HWY_ATTR { for_each_row(job, copy); });
}

template <typename T>
void assign_rows(const RowScatter& job) {
  if (job.cols > 1 && job.to_col_step == sizeof(T) && job.from_col_step == sizeof(T)) {
    return assign_contiguous(job);
  }
  scatter_strided<Arithmetic<Reduction::kAssign, T>>(job);
}

template <typename Join>
void join_rows(const RowScatter& job) {
  using Target = typename Join::Target;
  using Update = typename Join::Update;
  if (job.cols < 4 || job.to_col_step != sizeof(Target) || job.from_col_step != sizeof(Update)) {
    return scatter_strided<Join>(job);
  }
  for_each_row(job, [cols = job.cols](std::byte* to, const std::byte* from) HWY_ATTR {
    TADPOLE_INDEPENDENT_ITERATIONS
    for (int64_t col = 0; col < cols; ++col) {
      as<Target>(to)[col] = Join::join(as<Target>(to)[col], as<Update>(from)[col]);
    }
  });
}

template <Reduction Kind, typename List>
ScatterRows pick_join(DataType type, List types) {
  return pick_by_type<ScatterRows>(type, types, []<typename T>(std::type_identity<T>) -> ScatterRows {
    return join_rows<decltype(join_for<T, Kind>())>;
  });
}

ScatterRows pick_scatter_rows(DataType type, Reduction reduction) {
  using enum Reduction;
  if (reduction == kAdd) return pick_join<kAdd>(type, ALL_TYPES);
  if (reduction == kSub) return pick_join<kSub>(type, NUMERIC_TYPES);
  if (reduction == kMul) return pick_join<kMul>(type, ALL_TYPES);
  if (reduction == kMin) return pick_join<kMin>(type, ALL_TYPES);
  if (reduction == kMax) return pick_join<kMax>(type, ALL_TYPES);
  return pick_by_width(size_of(type), []<typename T>(T) -> ScatterRows { return assign_rows<T>; });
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
