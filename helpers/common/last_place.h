#pragma once

#include "helpers/common/sort_key.h"

namespace tadpole {

/// The worst end of top_k's order for one type. Elements are given as their bits.
struct LastPlace {
  constexpr LastPlace(DataType type, bool largest)
      : rule(type, largest ? SortOrder::kLargest : SortOrder::kSmallest),
        filler(static_cast<uint64_t>(rule.is_bool      ? (largest ? 0 : 1)
                                     : rule.is_float() ? rule.infinity | (largest ? ~rule.highest : 0)
                                                       : ~rule.highest ^ rule.flip)),
        worst(rule.is_float() && !largest ? static_cast<uint64_t>(rule.highest) : filler) {}

  /// `Bits` is the unsigned integer of the type's width.
  template <typename Bits>
  constexpr bool is_worst(Bits bits) const {
    return rule.key_of(bits) == rule.key_of(static_cast<Bits>(worst));
  }

  KeyRule rule;
  uint64_t filler;  ///< The value beside an index of -1.
  uint64_t worst;   ///< It beats no element. Among the smallest floats that takes a NaN.
};

}  // namespace tadpole
