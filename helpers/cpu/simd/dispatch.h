// What a Highway source file needs outside its per-target code. Include it before foreach_target.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/simd_config.h"
#include "runtime/simd_target.h"
#include "tadpole/type_boilerplate.h"

/// The current target's version of a function named in HWY_EXPORT.
#define TADPOLE_DISPATCH(FUNCTION) HWY_DISPATCH_TABLE(FUNCTION)[::tadpole::simd_dispatch_index()]

/// Lets the next loop vectorise without checking its pointers, which are disjoint or equal.
#ifdef __clang__
#define TADPOLE_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define TADPOLE_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace tadpole::kernels {

constexpr bool is_width_built(int64_t width) {
  for (int type = 0; type < kDataTypeCount; ++type) {
    if (is_built(static_cast<DataType>(type)) && size_of(static_cast<DataType>(type)) == width) return true;
  }
  return false;
}

/// pick(T{}) for the unsigned T of `width` bytes. Moving data needs no more of a type than that.
template <typename Pick>
auto pick_by_width(int64_t width, Pick pick) {
  if (width == 1) return pick(uint8_t{});
  if (width == 8) return pick(uint64_t{});
  if constexpr (is_width_built(2)) {
    if (width == 2) return pick(uint16_t{});
  }
  if constexpr (is_width_built(4)) {
    if (width == 4) return pick(uint32_t{});
  }
  fail(ErrorCode::kUnsupported, "the ", width, "-byte types were left out of this build (see --datatypes)");
}

/// pick(std::type_identity<T>{}) for the T in the list that `type` stands for.
template <typename Result, typename List, typename Pick>
Result pick_by_type(DataType type, List list, Pick pick) {
  Result result{};
  visit_type(type, list, [&](auto identity) { result = pick(identity); });
  return result;
}

template <typename T>
T* as(std::byte* bytes) {
  return reinterpret_cast<T*>(bytes);
}

template <typename T>
const T* as(const std::byte* bytes) {
  return reinterpret_cast<const T*>(bytes);
}

}  // namespace tadpole::kernels
