#include "helpers/cpu/elementwise/functions.h"

#include "helpers/common/elementwise_math.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/elementwise/functions.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <auto Function>
inline constexpr bool kIsUnary = std::is_same_v<decltype(Function), Unary>;

template <auto Function, auto Other>
inline constexpr bool kIs = std::is_same_v<decltype(Function), decltype(Other)>&& static_cast<int>(
                                Function) == static_cast<int>(Other);

template <auto Function, typename T>
HWY_INLINE T evaluate(T x, [[maybe_unused]] T y) {
  if constexpr (kIsUnary<Function>) {
    return math::evaluate(Function, x);
  } else {
    return math::evaluate(Function, x, y);
  }
}

/// The compiler does not vectorise std::sqrt, which may set errno.
template <typename T>
void square_roots(std::byte* out, RunInput x, RunInput /*y*/, int64_t begin, int64_t end) {
  const hn::ScalableTag<T> d;
  for (int64_t i = begin; i < end; i += kLanes<T>)
    hn::StoreU(hn::Sqrt(hn::LoadU(d, x.at<T>(i))), d, as<T>(out) + (i - begin));
}

/// For a finite y and a quotient below 2^27, every step is exact in doubles.
template <Arithmetic Operation>
HWY_INLINE float short_remainder(float x, float y) {
  const double divisor = y;
  const float rest = std::copysign(static_cast<float>(x - static_cast<int32_t>(x / divisor) * divisor), x);
  return Operation == Arithmetic::kFmod ? rest : math::floored(rest, y);
}

/// std::fmod does not vectorise, so only the blocks that need it call it.
template <Arithmetic Operation>
void float_remainders(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end) {
  for (int64_t first = begin; first < end; first += kBlock) {
    const float* left = x.at<float>(first);
    const float* right = y.at<float>(first);
    int short_count = 0;
    for (int64_t i = 0; i < kBlock; ++i) {
      const float divisor = std::abs(right[i]);
      const bool is_short = std::abs(left[i]) < 0x1p27F * divisor;
      const bool is_finite = divisor <= std::numeric_limits<float>::max();
      short_count += is_short && is_finite ? 1 : 0;
    }
    const BlockLoop loop = short_count == kBlock ? block_loop<float, float, short_remainder<Operation>>
                                                 : block_loop<float, float, evaluate<Operation, float>>;
    loop(out + (first - begin) * sizeof(float), x, y, first, first + kBlock);
  }
}

/// What a narrow T computes in, if it has no loop of its own.
template <typename T>
using Widened = std::conditional_t<std::is_integral_v<T>, int32_t, float>;

template <typename T>
HWY_INLINE void widen_block(Widened<T>* HWY_RESTRICT to, const T* from) {
  if constexpr (TADPOLE_HAS_F16C && std::is_same_v<T, Float16>) {
    const hn::ScalableTag<Widened<T>> d;
    const hn::Rebind<hwy::float16_t, decltype(d)> halves;
    const auto* bits = reinterpret_cast<const hwy::float16_t*>(from);
    for (int64_t i = 0; i < kBlock; i += kLanes<float>)
      hn::Store(hn::PromoteTo(d, hn::LoadU(halves, bits + i)), d, to + i);
  } else {
    for (int64_t i = 0; i < kBlock; ++i) to[i] = static_cast<Widened<T>>(from[i]);
  }
}

template <typename T>
HWY_INLINE void narrow_block(T* HWY_RESTRICT to, const Widened<T>* from) {
  if constexpr (TADPOLE_HAS_F16C && std::is_same_v<T, Float16>) {
    const hn::ScalableTag<Widened<T>> d;
    const hn::Rebind<hwy::float16_t, decltype(d)> halves;
    auto* bits = reinterpret_cast<hwy::float16_t*>(to);
    for (int64_t i = 0; i < kBlock; i += kLanes<float>)
      hn::StoreU(hn::DemoteTo(halves, hn::Load(d, from + i)), halves, bits + i);
  } else if constexpr (std::is_integral_v<T>) {
    for (int64_t i = 0; i < kBlock; ++i) to[i] = static_cast<T>(from[i]);
  } else {
    for (int64_t i = 0; i < kBlock; ++i) to[i].bits = T(from[i]).bits;
  }
}

/// Takes T through a loop for Widened<T>. An operand that stands on both sides is widened once.
template <typename T>
HWY_NOINLINE void run_widened(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end,
                              BlockLoop loop) {
  HWY_ALIGN Widened<T> sides[2][kBlock];
  const int count = x.data == y.data && x.index_mask == y.index_mask ? 1 : 2;
  auto* left = reinterpret_cast<std::byte*>(sides[0]);
  auto* right = reinterpret_cast<std::byte*>(sides[count - 1]);
  for (int64_t first = begin; first < end; first += kBlock) {
#pragma GCC unroll 1
    for (int side = 0; side < count; ++side) widen_block(sides[side], (side == 0 ? x : y).at<T>(first));
    loop(left, {left, -1}, {right, -1}, 0, kBlock);
    narrow_block(as<T>(out) + (first - begin), sides[0]);
  }
}

template <typename T, BlockLoop Loop>
void widened_loop(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end) {
  run_widened<T>(out, x, y, begin, end, Loop);
}

template <auto Function, typename T>
constexpr BlockLoop loop_of() {
  constexpr bool kIsRemainder = kIs<Function, Arithmetic::kRemainder> || kIs<Function, Arithmetic::kFmod>;
  constexpr bool kDivides = kIsRemainder || kIs<Function, Arithmetic::kDivide>;
  if constexpr (!std::is_arithmetic_v<T> || (sizeof(T) < 4 && kDivides)) {
    return widened_loop<T, loop_of<Function, Widened<T>>()>;
  } else if constexpr (kIs<Function, Unary::kSqrt>) {
    return square_roots<T>;
  } else if constexpr (std::is_same_v<T, float> && kIsRemainder) {
    return float_remainders<Function>;
  } else {
    return block_loop<T, T, evaluate<Function, T>>;
  }
}

/// Blocks take two inputs, so a lone one stands for both.
template <size_t Width>
HWY_NOINLINE void run_unary(Run run, Rows rows, BlockLoop loop) {
  run.in[1] = run.in[0];
  rows.in_steps[1] = rows.in_steps[0];
  run_rows_in_blocks<Width, Width>(run, rows, loop);
}

template <auto Function, typename T>
void map_function(const Run& run, const Rows& rows) {
  if constexpr (kIsUnary<Function>) {
    run_unary<sizeof(T)>(run, rows, loop_of<Function, T>());
  } else {
    run_rows_in_blocks<sizeof(T), sizeof(T)>(run, rows, loop_of<Function, T>());
  }
}

template <auto Function, typename Types>
RowsKernel kernel_of(DataType type, Types types) {
  return pick_by_type<RowsKernel>(type, types, []<typename T>(std::type_identity<T>) {
    return RowsKernel{map_function<Function, T>, kBlock};
  });
}

RowsKernel pick_unary(Unary function, DataType type) {
  using enum Unary;
  switch (function) {
    case kAbs:
      return kernel_of<kAbs>(type, NUMERIC_TYPES);
    case kNegative:
      return kernel_of<kNegative>(type, NUMERIC_TYPES);
    case kExp:
      return kernel_of<kExp>(type, FLOAT_TYPES);
    case kLog:
      return kernel_of<kLog>(type, FLOAT_TYPES);
    case kSqrt:
      return kernel_of<kSqrt>(type, FLOAT_TYPES);
    case kSigmoid:
      return kernel_of<kSigmoid>(type, FLOAT_TYPES);
  }
  __builtin_unreachable();
}

RowsKernel pick_binary_function(Arithmetic operation, DataType type) {
  using enum Arithmetic;
  switch (operation) {
    case kDivide:
      return kernel_of<kDivide>(type, NUMERIC_TYPES);
    case kRemainder:
      return kernel_of<kRemainder>(type, NUMERIC_TYPES);
    case kFmod:
      return kernel_of<kFmod>(type, NUMERIC_TYPES);
    case kMinimum:
      return kernel_of<kMinimum>(type, NUMERIC_TYPES);
    case kMaximum:
      return kernel_of<kMaximum>(type, NUMERIC_TYPES);
    case kAdd:
    case kSubtract:
    case kMultiply:
      break;  // arithmetic.cpp has these
  }
  __builtin_unreachable();
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_unary);
HWY_EXPORT(pick_binary_function);

RowsKernel unary_kernel(Unary function, DataType type) {
  return TADPOLE_DISPATCH(pick_unary)(function, type);
}

RowsKernel binary_function_kernel(Arithmetic operation, DataType type) {
  return TADPOLE_DISPATCH(pick_binary_function)(operation, type);
}

}  // namespace tadpole::kernels
#endif
