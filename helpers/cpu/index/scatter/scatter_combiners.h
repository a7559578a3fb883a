// What each reduction does to one element. All are free of branches, so loops over them vectorise.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "helpers/common/reduction.h"
#include "helpers/cpu/simd/dispatch.h"
#include "tadpole/half.h"

namespace tadpole::kernels {

/// Assignment and arithmetic. Integers are unsigned, so that they wrap.
template <Reduction Kind, typename TargetType, typename UpdateType = TargetType>
struct ArithmeticCombiner {
  using Target = TargetType;
  using Update = UpdateType;
  static_assert(Kind == Reduction::kAssign || Kind == Reduction::kAdd || Kind == Reduction::kSub ||
                Kind == Reduction::kMul);

  static Target combine(Target old, Update update) {
    using Wide = decltype(old + 0U);
    if constexpr (Kind == Reduction::kAssign) return static_cast<Target>(update);
    if constexpr (Kind == Reduction::kAdd) return static_cast<Target>(old + static_cast<Wide>(update));
    if constexpr (Kind == Reduction::kSub) return static_cast<Target>(old - static_cast<Wide>(update));
    if constexpr (Kind == Reduction::kMul) return static_cast<Target>(old * static_cast<Wide>(update));
  }
};

/// A tie keeps the old value, and the first NaN stays.
template <bool Largest, typename T>
struct ExtremeCombiner {
  using Target = T;
  using Update = T;

  static T combine(T old, T update) {
    const bool keeps = Largest ? update <= old : update >= old;
    if constexpr (std::is_integral_v<T>) {
      return keeps ? old : update;
    } else {
      // Compilers branch on a choice between floats.
      using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
      const Bits mask = -static_cast<Bits>(keeps | (old != old));  // NOLINT(misc-redundant-expression)
      return std::bit_cast<T>((std::bit_cast<Bits>(old) & mask) | (std::bit_cast<Bits>(update) & ~mask));
    }
  }
};

/// As ExtremeCombiner, on the bits of a half whose infinity is `Infinity`.
template <bool Largest, uint16_t Infinity>
struct HalfExtremeCombiner {
  using Target = uint16_t;
  using Update = uint16_t;

  /// Ordered as the values are, with every NaN the most extreme.
  static int16_t key(uint16_t bits) {
    const auto magnitude = static_cast<int16_t>(bits & 0x7FFF);
    const auto sign = static_cast<int16_t>(static_cast<int16_t>(Largest ? bits : ~bits) >> 15);
    return magnitude > Infinity ? int16_t{INT16_MAX} : static_cast<int16_t>((magnitude ^ sign) - sign);
  }
  static uint16_t combine(uint16_t old, uint16_t update) { return key(update) > key(old) ? update : old; }
};

template <bool Either>
struct LogicalCombiner {
  using Target = uint8_t;
  using Update = uint8_t;

  static uint8_t combine(uint8_t old, uint8_t update) {
    return Either ? (old | update) != 0 : (old != 0) & (update != 0);
  }
};

template <typename T, Reduction Kind>
constexpr auto combiner_for() {
  constexpr bool kIsHalf = is_float(dtype_of<T>()) && sizeof(T) == 2;
  constexpr bool kIsExtreme = Kind == Reduction::kMin || Kind == Reduction::kMax;
  if constexpr (std::is_same_v<T, bool>) {
    return LogicalCombiner<(Kind == Reduction::kAdd || Kind == Reduction::kMax)>();
  } else if constexpr (kIsExtreme && kIsHalf) {
    return HalfExtremeCombiner < Kind == Reduction::kMax, std::is_same_v<T, Float16> ? 0x7C00 : 0x7F80 > ();
  } else if constexpr (kIsExtreme) {
    return ExtremeCombiner<Kind == Reduction::kMax, T>();
  } else if constexpr (std::is_integral_v<T>) {
    return ArithmeticCombiner<Kind, std::make_unsigned_t<T>>();
  } else {
    return ArithmeticCombiner<Kind, std::conditional_t<kIsHalf, float, T>, T>();
  }
}

/// pick(Combiner{}) for the combiner that applies `reduction` to updates of `type`.
template <typename Result, typename Pick>
Result pick_combiner(DataType type, Reduction reduction, Pick pick) {
  using enum Reduction;
  const auto among = [&]<Reduction Kind>(std::integral_constant<Reduction, Kind>, auto types) {
    return pick_by_type<Result>(
        type, types, [&]<typename T>(std::type_identity<T>) { return pick(combiner_for<T, Kind>()); });
  };
  switch (reduction) {
    case kAssign:
      return pick_by_width(size_of(type),
                           [&]<typename T>(T) { return pick(ArithmeticCombiner<kAssign, T>()); });
    case kAdd:
      return among(std::integral_constant<Reduction, kAdd>(), ALL_TYPES);
    case kSub:
      return among(std::integral_constant<Reduction, kSub>(), NUMERIC_TYPES);
    case kMul:
      return among(std::integral_constant<Reduction, kMul>(), ALL_TYPES);
    case kMin:
      return among(std::integral_constant<Reduction, kMin>(), ALL_TYPES);
    case kMax:
      return among(std::integral_constant<Reduction, kMax>(), ALL_TYPES);
    case kMean:
      break;  // it needs a count, and has kernels of its own
  }
  __builtin_unreachable();
}

}  // namespace tadpole::kernels
