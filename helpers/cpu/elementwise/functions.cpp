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

template <class D>
HWY_INLINE hn::Vec<D> square_root([[maybe_unused]] D d, hn::Vec<D> x) {
#if TADPOLE_HAS_AVX512
  if constexpr (std::is_same_v<hn::TFromD<D>, double>) {
    // Newton's steps take half as long as the instruction. A root is correctly rounded if x lies between its
    // products with its two neighbours.
    const hn::Vec<D> inverse{_mm512_maskz_rsqrt14_pd(0xFF, x.raw)};
    auto root = x * inverse;
    auto slope = inverse * hn::Set(d, 0.5);
    const auto error = hn::NegMulAdd(root, slope, hn::Set(d, 0.5));
    root = hn::MulAdd(root, error, root);
    slope = hn::MulAdd(slope, error, slope);
    for (int step = 0; step < 2; ++step) root = hn::MulAdd(hn::NegMulAdd(root, root, x), slope, root);
    const hn::RebindToSigned<D> bits;
    const auto excess = [&](int64_t side) HWY_ATTR {
      return hn::NegMulAdd(root, hn::BitCast(d, hn::BitCast(bits, root) + hn::Set(bits, side)), x);
    };
    const auto is_rounded = hn::And(hn::Gt(excess(-1), hn::Zero(d)), hn::Lt(excess(1), hn::Zero(d)));
    if (hn::AllTrue(d, hn::Or(is_rounded, hn::Eq(x, hn::Zero(d)))))
      return hn::IfThenElse(is_rounded, root, x);
  }
#endif
  return hn::Sqrt(x);
}

/// The compiler does not vectorise std::sqrt, which may set errno.
template <typename T>
void square_roots(std::byte* out, RunInput x, RunInput /*y*/, int64_t begin, int64_t end) {
  const hn::ScalableTag<T> d;
  for (int64_t i = begin; i < end; i += kLanes<T>)
    hn::StoreU(square_root(d, hn::LoadU(d, x.at<T>(i))), d, as<T>(out) + (i - begin));
}

/// A shortcut gives the bits of a function in fewer steps, for the operands that it takes.
template <typename Real>
struct ModerateExponential {
  template <class D, class V>
  static HWY_INLINE auto takes(D d, V x, V /*y*/) {
    return hn::Lt(hn::Abs(x), hn::Set(d, math::kModerate<Real>));
  }

  static HWY_INLINE Real of(Real x, Real /*y*/) { return math::moderate_exponential(x); }
};

template <typename Real>
struct NormalLogarithm {
  template <class D, class V>
  static HWY_INLINE auto takes(D d, V x, V /*y*/) {
    using Limits = std::numeric_limits<Real>;
    return hn::And(hn::Ge(x, hn::Set(d, Limits::min())), hn::Le(x, hn::Set(d, Limits::max())));
  }

  static HWY_INLINE Real of(Real x, Real /*y*/) { return math::shifted_logarithm(x, Real{0}); }
};

/// std::fmod does not vectorise. For a finite y and a short quotient, every step here is exact.
template <Arithmetic Operation, typename Real>
struct ShortRemainder {
  template <class D, class V>
  static HWY_INLINE auto takes(D d, V x, V y) {
    const auto largest = hn::Set(d, sizeof(Real) == 4 ? 0x1p27F : 0x1p53F);
    return hn::And(hn::Lt(hn::Abs(x), hn::Mul(hn::Abs(y), largest)),
                   hn::Le(hn::Abs(y), hn::Set(d, std::numeric_limits<Real>::max())));
  }

  static HWY_INLINE Real of(Real x, Real y) {
    const double dividend = std::abs(x);
    const double divisor = std::abs(y);
    double rest = 0;
    if constexpr (sizeof(Real) == 4) {
      rest = dividend - static_cast<int32_t>(dividend / divisor) * divisor;
    } else {
      // The quotient may have been rounded up to the next integer.
      rest = std::fma(-std::trunc(dividend / divisor), divisor, dividend);
      rest = rest < 0 ? rest + divisor : rest;
    }
    const Real truncated = std::copysign(static_cast<Real>(rest), x);
    return Operation == Arithmetic::kFmod ? truncated : math::floored(truncated, y);
  }
};

/// Only a block with an operand that the shortcut does not take goes the general way.
template <auto Function, typename T, typename Shortcut>
void shortcut_loop(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end) {
  const hn::ScalableTag<T> d;
  for (int64_t first = begin; first < end; first += kBlock) {
    T* results = as<T>(out) + (first - begin);
    const T* left = x.at<T>(first);
    const T* right = y.at<T>(first);
    auto is_taken = Shortcut::takes(d, hn::LoadU(d, left), hn::LoadU(d, right));
    for (int64_t i = kLanes<T>; i < kBlock; i += kLanes<T>)
      is_taken = hn::And(is_taken, Shortcut::takes(d, hn::LoadU(d, left + i), hn::LoadU(d, right + i)));
    if (HWY_LIKELY(hn::AllTrue(d, is_taken))) {
      TADPOLE_INDEPENDENT_ITERATIONS
      for (int64_t i = 0; i < kBlock; ++i) results[i] = Shortcut::of(left[i], right[i]);
    } else {
      block_loop<T, T, evaluate<Function, T>>(reinterpret_cast<std::byte*>(results), x, y, first,
                                              first + kBlock);
    }
  }
}

/// Divides 64-bit integers by way of doubles. The reciprocal is a little too small, so that no estimate is
/// too large. The first is short by at most 2^15, and the second by at most 1.
template <Arithmetic Operation, typename T>
HWY_INLINE T divide_by_estimates(T x, T y) {
  const auto dividend = static_cast<uint64_t>(math::absolute(x));
  const auto divisor = y == 0 ? 1 : static_cast<uint64_t>(math::absolute(y));
  const double reciprocal = (1 - 0x1p-50) / static_cast<double>(divisor);
  const auto first = static_cast<uint64_t>(static_cast<double>(dividend) * reciprocal);
  const uint64_t left = dividend - first * divisor;
  const auto second = static_cast<uint64_t>(static_cast<double>(left) * reciprocal);
  const uint64_t rest = left - second * divisor;
  const auto with_sign = [](uint64_t magnitude, T sign) HWY_ATTR {
    return static_cast<T>(std::cmp_less(sign, 0) ? 0 - magnitude : magnitude);
  };
  if constexpr (Operation == Arithmetic::kDivide) {
    return with_sign(first + second + (rest >= divisor ? 1 : 0), x ^ y);
  } else {
    const T truncated = with_sign(rest >= divisor ? rest - divisor : rest, x);
    return Operation == Arithmetic::kFmod ? truncated : math::floored(truncated, y);
  }
}

template <Unary Function>
HWY_INLINE uint16_t change_sign_of_half(uint16_t x, uint16_t /*y*/) {
  return Function == Unary::kAbs ? x & 0x7FFF : x ^ 0x8000;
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
  constexpr bool kIsHalf = !std::is_arithmetic_v<T>;
  if constexpr (kIsHalf && (kIs<Function, Unary::kAbs> || kIs<Function, Unary::kNegative>)) {
    return block_loop<uint16_t, uint16_t, change_sign_of_half<Function>>;
  } else if constexpr (kIsHalf || (sizeof(T) < 4 && kDivides)) {
    return widened_loop<T, loop_of<Function, Widened<T>>()>;
  } else if constexpr (kIs<Function, Unary::kSqrt>) {
    return square_roots<T>;
  } else if constexpr (kIs<Function, Unary::kExp>) {
    return shortcut_loop<Function, T, ModerateExponential<T>>;
  } else if constexpr (kIs<Function, Unary::kLog>) {
    return shortcut_loop<Function, T, NormalLogarithm<T>>;
  } else if constexpr (kIsRemainder && std::is_floating_point_v<T> && (sizeof(T) == 4 || HWY_NATIVE_FMA)) {
    return shortcut_loop<Function, T, ShortRemainder<Function, T>>;
  } else if constexpr (kDivides && std::is_integral_v<T> && sizeof(T) == 8 && TADPOLE_HAS_AVX512) {
    return block_loop<T, T, divide_by_estimates<Function, T>>;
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
