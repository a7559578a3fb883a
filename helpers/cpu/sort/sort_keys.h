// What a sort does before and after it orders integers: elements become keys, keys become tickets, and back.
#pragma once

#include <algorithm>
#include <limits>

#include "helpers/common/sort_key.h"
#include "helpers/cpu/sort/quicksort.h"

namespace tadpole::kernels {

/// The rule whose keys ascend in a sorted row. Its NaN key decodes to the usual quiet NaN.
constexpr KeyRule ascending_key_rule(DataType type, bool descending) {
  KeyRule rule(type, descending ? SortOrder::kSmallest : SortOrder::kLargest);
  rule.nan_key = (rule.infinity | rule.infinity >> 1) * (descending ? -1 : 1);
  return rule;
}

/// Narrower keys are widened for the quicksort.
constexpr int64_t sort_key_width(const KeyRule& rule) {
  return std::max<int64_t>(rule.width, 4);
}

struct KeySummary {
  void include(const KeySummary& other) {
    bounds = {std::min(bounds.low, other.bounds.low), std::max(bounds.high, other.bounds.high)};
    set_in_any |= other.set_in_any;
    set_in_all &= other.set_in_all;
    loses_bits |= other.loses_bits;
  }

  KeyBounds bounds{INT64_MAX, INT64_MIN};
  int64_t set_in_any = 0;
  int64_t set_in_all = -1;
  bool loses_bits =
      false;  ///< Whether a key decodes to another element: -0.0, a rare NaN or a true byte over 1.
};

/// The keys may be the elements' own memory, if they are as wide.
struct KeyCodec {
  KeySummary (*encode)(std::byte* keys, const std::byte* elements, int64_t count, const KeyRule& rule);
  void (*decode)(std::byte* elements, const std::byte* keys, int64_t count, const KeyRule& rule);
};

KeyCodec key_codec(const KeyRule& rule);

/// A ticket is a key's distance from the least, with its position in the low bits. Tickets all differ, so any
/// sort of them is stable. If both do not fit, the distance loses its lowest bits.
struct TicketLayout {
  template <typename Ticket, typename Key>
  Ticket ticket(Key key, Ticket position) const {
    using Distance = std::make_unsigned_t<Key>;
    using Bits = std::make_unsigned_t<Ticket>;
    const auto distance =
        static_cast<Bits>((static_cast<Distance>(key) - static_cast<Distance>(low)) >> shift);
    // The sign bit makes signed order the order of the distances.
    return static_cast<Ticket>(distance << position_bits) ^ position ^ std::numeric_limits<Ticket>::min();
  }

  template <typename Ticket>
  Ticket position(Ticket ticket) const {
    return ticket & ((Ticket{1} << position_bits) - 1);
  }

  int64_t low;
  int shift;
  int position_bits;
  bool is_exact;  ///< Whether only equal keys have equal distances.
};

struct TicketKernels {
  /// For positions [begin, end) of both arrays.
  void (*make)(std::byte* tickets, const std::byte* keys, int64_t begin, int64_t end, TicketLayout layout);

  /// Whether two neighbours have one distance.
  bool (*has_ties)(const std::byte* tickets, int64_t count, TicketLayout layout);

  /// The positions may be the tickets' own memory, if they are as wide.
  void (*take_positions)(int64_t* positions, const std::byte* tickets, int64_t count, TicketLayout layout);
};

/// Each width is 4 or 8.
TicketKernels ticket_kernels(int64_t key_width, int64_t ticket_width);

}  // namespace tadpole::kernels
