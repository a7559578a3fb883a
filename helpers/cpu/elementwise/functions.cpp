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

template <auto Function, typename T>
constexpr BlockLoop loop_of() {
  if constexpr (kIsUnary<Function>) {
    if constexpr (Function == Unary::kSqrt) return square_roots<T>;
  }
  return block_loop<T, T, evaluate<Function, T>>;
}

template <typename Half>
HWY_INLINE void widen_block(float* HWY_RESTRICT to, const uint16_t* from) {
#if TADPOLE_HAS_F16C
  if constexpr (std::is_same_v<Half, Float16>) {
    const hn::ScalableTag<float> d;
    const hn::Rebind<hwy::float16_t, decltype(d)> halves;
    for (int64_t i = 0; i < kBlock; i += kLanes<float>)
      hn::Store(hn::PromoteTo(d, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from) + i)), d,
                to + i);
    return;
  }
#endif
  for (int64_t i = 0; i < kBlock; ++i) to[i] = static_cast<float>(std::bit_cast<Half>(from[i]));
}

template <typename Half>
HWY_INLINE void narrow_block(uint16_t* HWY_RESTRICT to, const float* from) {
#if TADPOLE_HAS_F16C
  if constexpr (std::is_same_v<Half, Float16>) {
    const hn::ScalableTag<float> d;
    const hn::Rebind<hwy::float16_t, decltype(d)> halves;
    for (int64_t i = 0; i < kBlock; i += kLanes<float>)
      hn::StoreU(hn::DemoteTo(halves, hn::Load(d, from + i)), halves,
                 reinterpret_cast<hwy::float16_t*>(to) + i);
    return;
  }
#endif
  for (int64_t i = 0; i < kBlock; ++i) to[i] = Half(from[i]).bits;
}

/// Takes halves through a loop for floats, so that they need no loops of their own.
template <typename Half>
HWY_NOINLINE void through_floats(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end,
                                 BlockLoop loop, bool reads_y) {
  HWY_ALIGN float floats[2][kBlock];
  auto* left = reinterpret_cast<std::byte*>(floats[0]);
  auto* right = reinterpret_cast<std::byte*>(floats[reads_y ? 1 : 0]);
  for (int64_t first = begin; first < end; first += kBlock) {
    widen_block<Half>(floats[0], x.at<uint16_t>(first));
    if (reads_y) widen_block<Half>(floats[1], y.at<uint16_t>(first));
    loop(left, {left, -1}, {right, -1}, 0, kBlock);
    narrow_block<Half>(as<uint16_t>(out) + (first - begin), floats[0]);
  }
}

template <auto Function, typename T>
void blocks_of(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end) {
  if constexpr (std::is_arithmetic_v<T>) {
    loop_of<Function, T>()(out, x, y, begin, end);
  } else {
    through_floats<T>(out, x, y, begin, end, loop_of<Function, float>(), !kIsUnary<Function>);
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
    run_unary<sizeof(T)>(run, rows, blocks_of<Function, T>);
  } else {
    run_rows_in_blocks<sizeof(T), sizeof(T)>(run, rows, blocks_of<Function, T>);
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
