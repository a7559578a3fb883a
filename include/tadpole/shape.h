#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tadpole/export.h"
#include "tadpole/inline_vector.h"

namespace tadpole {

inline constexpr int kMaxRank = 32;

/// One number for each axis: lengths, strides or coordinates.
class Shape : public detail::InlineVector<int64_t, kMaxRank> {
 public:
  Shape() {}  // NOLINT(modernize-use-equals-default): `Shape{}` would otherwise zero all 32 slots
  Shape(std::initializer_list<int64_t> values) : InlineVector(values) {}
  explicit Shape(std::span<const int64_t> values) { append(values); }

  // It is explicit so that a vector still chooses a caller's overload for a span over one for a Shape.
  template <std::integral Integer>
  explicit Shape(const std::vector<Integer>& values) {
    for (const Integer value : values) push_back(static_cast<int64_t>(value));
  }

  int rank() const { return static_cast<int>(size()); }

  /// The values of axes [first, last).
  Shape axes(int first, int last) const { return Shape(std::span(begin() + first, begin() + last)); }
};

/// Such as "[2, 3]".
TADPOLE_API std::string to_string(const Shape& shape);

}  // namespace tadpole
