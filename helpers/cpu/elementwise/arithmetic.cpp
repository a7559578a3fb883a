#include "helpers/cpu/elementwise/arithmetic.h"

#include <cmath>

#include "helpers/cpu/elementwise/functions.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/elementwise/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

using enum Arithmetic;

/// Of two NaNs the processor keeps the first, and a compiler may swap the operands of one sum or product in a
/// loop but not of another. Where x is NaN this gives 0, so that x wins wherever it lies.
template <typename Value>
HWY_INLINE Value yielding_to(Value x, Value y) {
  if constexpr (std::is_floating_point_v<Value>) {
    return std::isnan(x) ? 0 : y;
  } else if constexpr (hwy::IsFloat<hn::TFromV<Value>>()) {
    return hn::IfThenZeroElse(hn::IsNaN(x), y);
  } else {
    return y;
  }
}

/// No processor of x86 multiplies bytes, so the even and the odd ones each take a product of 16 bits.
template <class V>
HWY_INLINE V multiply_bytes(V x, V y) {
  const hn::DFromV<V> d;
  if constexpr (kLanesOf<hn::DFromV<V>> == 1) {
    return hn::Set(d, static_cast<uint8_t>(hn::GetLane(x) * hn::GetLane(y)));
  } else {
    const hn::Repartition<uint16_t, hn::DFromV<V>> pairs;
    const auto low = hn::Set(pairs, 0xFF);
    const auto left = hn::BitCast(pairs, x);
    const auto right = hn::BitCast(pairs, y);
    return hn::BitCast(d,
                       hn::Or(hn::And(low, left * right), hn::ShiftRight<8>(left) * hn::AndNot(low, right)));
  }
}

/// Value is a number or a vector.
template <Arithmetic Operation, typename Value>
HWY_INLINE Value combine(Value x, Value y) {
  if constexpr (Operation == kAdd) {
    return x + yielding_to(x, y);
  } else if constexpr (Operation == kSubtract) {
    return x - y;
  } else if constexpr (std::is_floating_point_v<Value>) {
    return x * yielding_to(x, y);
  } else if constexpr (sizeof(hn::TFromV<Value>) == 1) {
    return multiply_bytes(x, y);
  } else {
    return x * yielding_to(x, y);
  }
}

template <Arithmetic Operation>
HWY_INLINE uint8_t combine_bools(uint8_t x, uint8_t y) {
  if constexpr (Operation == kAdd) return (x | y) != 0;
  return Operation == kSubtract ? (x != 0) ^ (y != 0) : (x != 0) & (y != 0);
}

template <Arithmetic Operation, typename Half>
HWY_INLINE uint16_t combine_halves(uint16_t x, uint16_t y) {
  return Half(combine<Operation>(static_cast<float>(std::bit_cast<Half>(x)),
                                 static_cast<float>(std::bit_cast<Half>(y))))
      .bits;
}

template <typename T>
HWY_INLINE T wrapping_product(T x, T y) {
  return static_cast<T>(uint64_t{x} * y);
}

/// Each row of x meets one value of y, which stays in a register. Rows are at least a vector long.
template <Arithmetic Operation, typename T>
HWY_INLINE void combine_with_column(const Run& run, const Rows& rows) {
  const hn::ScalableTag<T> d;
  const int64_t last = run.count - kLanes<T>;
  const Rows steps = rows;
  std::byte* out = run.out;
  const std::byte* x = run.in[0].data;
  const std::byte* y = run.in[1].data;
  for (int64_t row = 0; row < steps.count; ++row) {
    const T* in = as<T>(x + row * steps.in_steps[0]);
    T* results = as<T>(out + row * steps.out_step);
    const auto value = hn::Set(d, *as<T>(y + row * steps.in_steps[1]));
    const auto tail = combine<Operation>(hn::LoadU(d, in + last), value);  // first: the output may be x
    for (int64_t i = 0; i < last; i += kLanes<T>) {
      hn::StoreU(combine<Operation>(hn::LoadU(d, in + i), value), d, results + i);
    }
    hn::StoreU(tail, d, results + last);
  }
}

template <Arithmetic Operation, typename T>
void combine_vectors(const Run& run, const Rows& rows) {
  const int64_t count = run.count;
  const bool stream = run.stream;
  if (!stream && rows.count > 1 && count >= kLanes<T> && !run.in[0].is_repeated() &&
      run.in[1].is_repeated()) {
    return combine_with_column<Operation, T>(run, rows);
  }
  for_each_row_pair<T>(run, rows, [=](std::byte* out, RunInput x, RunInput y) HWY_ATTR {
    write_row(as<T>(out), count, stream, [=](auto d, int64_t i) HWY_ATTR {
      return combine<Operation>(hn::LoadU(d, x.at<T>(i)), hn::LoadU(d, y.at<T>(i)));
    });
  });
}

template <Arithmetic Operation>
void combine_float16(const Run& run, const Rows& rows) {
#if TADPOLE_HAS_F16C
  const int64_t count = run.count;
  for_each_row_pair<uint16_t>(run, rows, [=](std::byte* out, RunInput x, RunInput y) HWY_ATTR {
    for_each_vector<float>(count, [=](auto d, int64_t i) HWY_ATTR {
      const hn::Rebind<hwy::float16_t, decltype(d)> halves;
      const auto result = combine<Operation>(hn::PromoteTo(d, hn::LoadU(halves, x.at<hwy::float16_t>(i))),
                                             hn::PromoteTo(d, hn::LoadU(halves, y.at<hwy::float16_t>(i))));
      hn::StoreU(hn::DemoteTo(halves, result), halves, as<hwy::float16_t>(out) + i);
    });
  });
#else
  map_blocks<uint16_t, uint16_t, combine_halves<Operation, Float16>>(run, rows);
#endif
}

template <Arithmetic Operation, typename T>
constexpr RowsKernel kernel_for() {
  if constexpr (std::is_same_v<T, bool>) {
    return {map_blocks<uint8_t, uint8_t, combine_bools<Operation>>, kBlock};
  } else if constexpr (std::is_same_v<T, Float16>) {
    return {combine_float16<Operation>, kBlock};
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return {map_blocks<uint16_t, uint16_t, combine_halves<Operation, BFloat16>>, kBlock};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {combine_vectors<Operation, T>, kMinVectorRow<T>};
  } else {
    using Bits = hwy::UnsignedFromSize<sizeof(T)>;  // wrapping ignores the sign
    if constexpr (Operation == kMultiply && (sizeof(T) == 8 || !TADPOLE_HAS_VECTORS)) {
      return {map_blocks<Bits, Bits, wrapping_product<Bits>>, kBlock};
    } else {
      return {combine_vectors<Operation, Bits>, kMinVectorRow<T>};
    }
  }
}

RowsKernel pick_arithmetic(Arithmetic operation, DataType type) {
  return pick_by_type<RowsKernel>(type, ALL_TYPES, [=]<typename T>(std::type_identity<T>) {
    if (operation == kAdd) return kernel_for<kAdd, T>();
    return operation == kSubtract ? kernel_for<kSubtract, T>() : kernel_for<kMultiply, T>();
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_arithmetic);

RowsKernel arithmetic_kernel(Arithmetic operation, DataType type) {
  using enum Arithmetic;
  if (type == DataType::kBool && operation == kMinimum) operation = kMultiply;
  if (type == DataType::kBool && operation == kMaximum) operation = kAdd;
  if (operation != kAdd && operation != kSubtract && operation != kMultiply)
    return binary_function_kernel(operation, type);
  return TADPOLE_DISPATCH(pick_arithmetic)(operation, type);
}

}  // namespace tadpole::kernels
#endif
