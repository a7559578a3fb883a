#include "helpers/cpu/index/offset_kernels.h"

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/index/offset_kernels.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Has its top bit set if the position is not below the bound. Not every target compares unsigned lanes.
HWY_INLINE uint64_t fault_of(uint64_t position, uint64_t bound) {
  return position | (bound - 1 - position);
}

bool all_admitted_here(std::span<const int64_t> indices, IndexRule rule) {
  uint64_t faults = 0;
  for (const int64_t index : indices) {
    faults |= fault_of(static_cast<uint64_t>(index) + rule.wrap, rule.bound + rule.wrap);
  }
  return faults >> 63 == 0;
}

template <typename Scale>
HWY_INLINE bool scaled_offsets(const int64_t* indices, IndexRule rule, std::span<int64_t> offsets,
                               Scale scale) {
  uint64_t faults = 0;
  const size_t count = offsets.size();
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < count; ++n) {
    const uint64_t position = rule.position(indices[n]);
    faults |= fault_of(position, rule.bound);
    offsets[n] = static_cast<int64_t>(scale(position, n));
  }
  return faults >> 63 == 0;
}

bool index_offsets_here(const int64_t* indices, const IndexRule& rule, std::span<int64_t> offsets,
                        const int64_t* starts) {
  const auto with = [&](auto scale) HWY_ATTR {
    if (starts == nullptr) {
      return scaled_offsets(indices, rule, offsets,
                            [=](uint64_t position, size_t) HWY_ATTR { return scale(position); });
    }
    return scaled_offsets(indices, rule, offsets, [=](uint64_t position, size_t n) HWY_ATTR {
      return scale(position) + static_cast<uint64_t>(starts[n]);
    });
  };
  const auto step = static_cast<uint64_t>(rule.step);
  if (count_ones(step) != 1) return with([=](uint64_t position) HWY_ATTR { return position * step; });
  const auto shift = static_cast<int>(lowest_one(step));
  return with([=](uint64_t position) HWY_ATTR { return position << shift; });
}

template <typename Depth>
HWY_INLINE bool add_parts(const int64_t* tuples, Depth depth, IndexRule rule, std::span<int64_t> offsets) {
  uint64_t faults = 0;
  const size_t count = offsets.size();
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < count; ++n) {
    const uint64_t position = rule.position(tuples[n * depth]);
    faults |= fault_of(position, rule.bound);
    offsets[n] =
        static_cast<int64_t>(static_cast<uint64_t>(offsets[n]) + position * static_cast<uint64_t>(rule.step));
  }
  return faults >> 63 == 0;
}

bool tuple_offsets_here(const int64_t* tuples, std::span<const IndexRule> rules, std::span<int64_t> offsets) {
  std::ranges::fill(offsets, 0);
  for (const IndexRule& rule : rules) {
    const bool admitted = rules.size() == 2
                              ? add_parts(tuples, std::integral_constant<size_t, 2>(), rule, offsets)
                              : add_parts(tuples, rules.size(), rule, offsets);
    if (!admitted) return false;
    ++tuples;
  }
  return true;
}

/// Adds one index of each tuple to start_of(n), which is kOutside if an earlier index was outside.
template <typename Depth, typename StartOf>
HWY_INLINE void add_parts_or(int64_t outside, const int64_t* tuples, Depth depth, IndexRule rule,
                             std::span<int64_t> offsets, StartOf start_of) {
  const size_t count = offsets.size();
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < count; ++n) {
    const auto position = static_cast<uint64_t>(tuples[n * depth]);
    const int64_t start = start_of(n);
    const int64_t missed =
        static_cast<int64_t>(fault_of(position, rule.bound)) >> 63 | -static_cast<int64_t>(start == kOutside);
    const uint64_t offset = static_cast<uint64_t>(start) + position * static_cast<uint64_t>(rule.step);
    offsets[n] = (static_cast<int64_t>(offset) & ~missed) | (outside & missed);
  }
}

void offsets_or_here(int64_t outside, const int64_t* tuples, std::span<const IndexRule> rules,
                     std::span<int64_t> offsets, const int64_t* starts) {
  for (size_t part = 0; part < rules.size(); ++part, starts = offsets.data()) {
    const auto add = [&](auto depth) HWY_ATTR {
      const int64_t mark = part + 1 < rules.size() ? kOutside : outside;
      if (starts == nullptr) {
        return add_parts_or(mark, tuples + part, depth, rules[part], offsets,
                            [](size_t) HWY_ATTR { return int64_t{0}; });
      }
      return add_parts_or(mark, tuples + part, depth, rules[part], offsets,
                          [starts](size_t n) HWY_ATTR { return starts[n]; });
    };
    if (rules.size() == 1) {
      add(std::integral_constant<size_t, 1>());
    } else if (rules.size() == 2) {
      add(std::integral_constant<size_t, 2>());
    } else {
      add(rules.size());
    }
  }
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(all_admitted_here);
HWY_EXPORT(index_offsets_here);
HWY_EXPORT(tuple_offsets_here);
HWY_EXPORT(offsets_or_here);

bool all_admitted(std::span<const int64_t> indices, const IndexRule& rule) {
  // The kernel doubles the bound, which only a huge broadcast axis can overflow.
  if (rule.bound >> 62 != 0) {
    return std::ranges::all_of(indices, [&](int64_t index) { return rule.admits(index); });
  }
  return TADPOLE_DISPATCH(all_admitted_here)(indices, rule);
}

bool index_offsets(const int64_t* indices, const IndexRule& rule, std::span<int64_t> offsets,
                   const int64_t* starts) {
  return TADPOLE_DISPATCH(index_offsets_here)(indices, rule, offsets, starts);
}

bool tuple_offsets(const int64_t* tuples, std::span<const IndexRule> rules, std::span<int64_t> offsets) {
  return TADPOLE_DISPATCH(tuple_offsets_here)(tuples, rules, offsets);
}

void offsets_or(int64_t outside, const int64_t* tuples, std::span<const IndexRule> rules,
                std::span<int64_t> offsets, const int64_t* starts) {
  TADPOLE_DISPATCH(offsets_or_here)(outside, tuples, rules, offsets, starts);
}

}  // namespace tadpole::kernels
#endif
