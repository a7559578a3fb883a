#include "helpers/cpu/index/scatter/scatter_mean.h"

#include <algorithm>
#include <concepts>
#include <limits>
#include <type_traits>

#include "helpers/common/mean.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"
#include "tadpole/half.h"

namespace tadpole::kernels {
namespace {

template <typename T>
struct Averager {
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;

  static FloatSum<Real> term(T value) { return FloatSum<Real>::of(static_cast<Real>(value)); }
  static T mean(FloatSum<Real> sum, int64_t count) { return T(sum.mean(count)); }
};

template <std::integral T>
struct Averager<T> {
  using Bits = std::make_unsigned_t<T>;
  static constexpr auto kSignBit = static_cast<Bits>(std::numeric_limits<T>::min());

  static IntegerSum term(T value) {
    return IntegerSum::of(static_cast<Bits>(static_cast<Bits>(value) ^ kSignBit));
  }
  static T mean(IntegerSum sum, int64_t count) { return static_cast<T>(sum.mean(count) ^ kSignBit); }
};

/// The columns and their steps may be constants, so that single elements and contiguous rows get loops of
/// their own.
template <typename T>
[[gnu::always_inline]] inline void average_rows(const RowScatter& job, const int64_t* starts,
                                                const int64_t* members, auto cols, auto to_step,
                                                auto from_step) {
  constexpr int64_t kAhead = 8;
  decltype(Averager<T>::term(T{})) sums[kMaxAveragedCols];
  const int64_t groups = std::ssize(job.to_offsets);
  for (int64_t group = 0; group < groups; ++group) {
    std::byte* to = job.to + job.to_offsets.data()[group];
    for (int64_t col = 0; col < cols; ++col) sums[col] = Averager<T>::term(*as<T>(to + col * to_step));
    for (int64_t member = starts[group]; member < starts[group + 1]; ++member) {
      const int64_t ahead = members[std::min(member + kAhead, starts[groups] - 1)];
      prefetch(reinterpret_cast<uintptr_t>(job.from + ahead * job.from_step));
      const std::byte* from = job.from + members[member] * job.from_step;
      for (int64_t col = 0; col < cols; ++col)
        sums[col] = sums[col] + Averager<T>::term(*as<T>(from + col * from_step));
    }
    const int64_t count = starts[group + 1] - starts[group] + 1;
    for (int64_t col = 0; col < cols; ++col) *as<T>(to + col * to_step) = Averager<T>::mean(sums[col], count);
  }
}

template <typename T>
void average_groups(const RowScatter& shared_job, const int64_t* starts, const int64_t* members) {
  const RowScatter job = shared_job;  // the stores cannot change a copy
  constexpr std::integral_constant<int64_t, sizeof(T)> kWidth;
  if (job.cols == 1)
    return average_rows<T>(job, starts, members, std::integral_constant<int64_t, 1>(), kWidth, kWidth);
  if (job.to_col_step == kWidth && job.from_col_step == kWidth)
    return average_rows<T>(job, starts, members, job.cols, kWidth, kWidth);
  average_rows<T>(job, starts, members, job.cols, job.to_col_step, job.from_col_step);
}

}  // namespace

AverageGroups average_groups_kernel(DataType type) {
  return pick_by_type<AverageGroups>(
      type, NUMERIC_TYPES,
      []<typename T>(std::type_identity<T>) -> AverageGroups { return average_groups<T>; });
}

}  // namespace tadpole::kernels
