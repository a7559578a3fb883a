#include "helpers/cpu/sort/search_tree.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/sort/search_tree.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Key>
constexpr int64_t kNodeKeys = kTreeNodeBytes / int64_t{sizeof(Key)};

template <typename Key>
void build_tree(std::byte* tree, const TreeLayout& layout) {
  int64_t length = layout.length;
  for (int level = 0; level < layout.levels; ++level) {
    Key* keys = as<Key>(tree + layout.starts[level]);
    Key* above = as<Key>(tree + layout.starts[level + 1]);
    std::fill(keys + length, above, hwy::LimitsMax<Key>());
    length = (length - 1) / kNodeKeys<Key>;
    for (int64_t node = 0; node < length; ++node) above[node] = keys[(node + 1) * kNodeKeys<Key> - 1];
  }
}

/// The number of a node of the level below, or from level 0 a position in the row. No filler is counted, so
/// that node exists.
template <typename Key>
HWY_INLINE int64_t descend(const Key* level, int64_t node, Key key) {
  const hn::ScalableTag<Key> d;
  const int64_t first = node * kNodeKeys<Key>;
  uint64_t below = 0;
  for (int64_t i = 0; i < kNodeKeys<Key>; i += kLanes<Key>)
    below |= bits_of(d, hn::Lt(hn::Load(d, level + first + i), hn::Set(d, key))) << i;
  return first + count_ones(below);
}

template <typename Key>
HWY_INLINE void descend_together(int64_t* positions, const Key* keys, int64_t count, const std::byte* tree,
                                 const TreeLayout& layout) {
  int64_t nodes[kSearchesInFlight] = {};
  for (int level = layout.levels - 1; level > 0; --level) {
    const Key* here = as<Key>(tree + layout.starts[level]);
    const auto below = reinterpret_cast<uintptr_t>(tree + layout.starts[level - 1]);
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; ++i) {
      nodes[i] = descend(here, nodes[i], keys[i]);
      prefetch(below + static_cast<uintptr_t>(nodes[i] * kTreeNodeBytes));
    }
  }
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; ++i) {
    prefetch(reinterpret_cast<uintptr_t>(positions + i) + kSearchesInFlight * sizeof(int64_t));
    positions[i] = descend(as<Key>(tree), nodes[i], keys[i]);
  }
}

template <typename Key>
void search_short_rows(int64_t* positions, const std::byte* keys, int64_t count, const ShortRows& shared_rows,
                       bool right) {
  const hn::ScalableTag<Key> d;
  const ShortRows rows = shared_rows;  // the stores cannot change a copy
  const uint64_t in_row = ~uint64_t{0} >> (64 - rows.length);
  const auto search = [&](auto goes_before) HWY_ATTR {
    const Key* row = as<Key>(rows.keys);
    for (int64_t n = 0, end = -rows.searches_done; n < count; row += rows.length) {
      prefetch(reinterpret_cast<uintptr_t>(positions + n) + kSearchesInFlight * sizeof(int64_t));
      for (end = std::min(end + rows.searches_each, count); n < end; ++n) {
        uint64_t before = 0;
        for (int64_t i = 0; i < kNodeKeys<Key>; i += kLanes<Key>)
          before |= bits_of(d, goes_before(hn::LoadU(d, row + i), hn::Set(d, as<Key>(keys)[n]))) << i;
        positions[n] = count_ones(before & in_row);
      }
    }
  };
  if (right) return search([](auto own, auto key) HWY_ATTR { return hn::Not(hn::Gt(own, key)); });
  search([](auto own, auto key) HWY_ATTR { return hn::Lt(own, key); });
}

/// For a row of so few keys, comparing each with a vector of searches takes fewer steps.
constexpr int64_t kMaxTallied = 4;

template <typename Key>
HWY_INLINE void tally(int64_t* positions, const Key* keys, int64_t count, const Key* node) {
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; ++i) {
    Key below = 0;
    for (int64_t n = 0; n < kMaxTallied; ++n) below = static_cast<Key>(below + (node[n] < keys[i] ? 1 : 0));
    positions[i] = below;  // NOLINT(bugprone-signed-char-misuse)
  }
}

template <typename Key>
void search_keys(int64_t* positions, const std::byte* bytes, int64_t count, const std::byte* tree,
                 const TreeLayout& layout, bool right) {
  constexpr Key kLargest = hwy::LimitsMax<Key>();
  const Key* given = as<Key>(bytes);
  const Key* keys = given;
  Key successors[kSearchesInFlight];
  if (right) {
    for (int64_t i = 0; i < count; ++i) successors[i] = static_cast<Key>(given[i] + (given[i] != kLargest));
    keys = successors;
  }
  if (layout.length <= kMaxTallied) {
    tally(positions, keys, count, as<Key>(tree));
  } else {
    descend_together(positions, keys, count, tree, layout);
  }
  if (!right) return;
  const int64_t length = layout.length;
  for (int64_t i = 0; i < count; ++i) positions[i] = given[i] == kLargest ? length : positions[i];
}

SearchTree pick_search_tree(int64_t width) {
  return pick_by_width(width, []<typename Bits>(Bits) -> SearchTree {
    using Key = std::make_signed_t<Bits>;
    return {build_tree<Key>, search_keys<Key>, search_short_rows<Key>};
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_search_tree);

SearchTree search_tree(int64_t width) {
  return TADPOLE_DISPATCH(pick_search_tree)(width);
}

}  // namespace tadpole::kernels
#endif
