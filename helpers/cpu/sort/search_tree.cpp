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
  if (!right) return;
  const int64_t length = layout.length;
  for (int64_t i = 0; i < count; ++i) positions[i] = given[i] == kLargest ? length : positions[i];
}

SearchTree pick_search_tree(int64_t width) {
  return pick_by_width(width, []<typename Bits>(Bits) -> SearchTree {
    return {build_tree<std::make_signed_t<Bits>>, search_keys<std::make_signed_t<Bits>>};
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
