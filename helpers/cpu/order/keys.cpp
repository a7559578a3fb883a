#include "helpers/cpu/order/keys.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/order/keys.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/order/collect-inl.h"
#include "helpers/cpu/order/extremes-inl.h"
#include "helpers/cpu/order/key_function-inl.h"
#include "helpers/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// For a loop that takes `count` elements at each step.
template <typename Key>
HWY_INLINE void prefetch_ahead(const Key* in, int64_t ahead, int64_t count) {
  for (int64_t line = 0; line < count * int64_t{sizeof(Key)}; line += 64)
    prefetch(reinterpret_cast<uintptr_t>(in) + static_cast<uintptr_t>(ahead + line));
}

template <typename Key, bool IsFloat>
int64_t make_keys(std::byte* keys, const std::byte* elements, int64_t count, const KeyRule& rule,
                  int64_t ahead) {
  const hn::ScalableTag<Key> d;
  constexpr int64_t kStep = kLanes<Key>;
  const auto key_of = key_function<IsFloat>(d, rule);
  const Key* in = as<Key>(elements);
  Key* out = as<Key>(keys);
  if (count < kStep) {
    Key padded[kStep];
    hn::StoreU(hn::Set(d, in[0]), d, padded);
    std::memcpy(padded, in, static_cast<size_t>(count) * sizeof(Key) % sizeof(padded));
    const auto only = key_of(hn::LoadU(d, padded));
    hn::StoreU(only, d, out);
    return largest_lane(d, only);
  }
  const auto last = key_of(hn::LoadU(d, in + count - kStep));
  auto best = last;
  int64_t i = 0;
  for (; i + 2 * kStep <= count; i += 2 * kStep) {
    prefetch_ahead(in + i, ahead, 2 * kStep);
    const auto first = key_of(hn::LoadU(d, in + i));
    const auto second = key_of(hn::LoadU(d, in + i + kStep));
    hn::StoreU(first, d, out + i);
    hn::StoreU(second, d, out + i + kStep);
    best = hn::Max(best, hn::Max(first, second));
  }
  if (i + kStep < count) {
    const auto odd = key_of(hn::LoadU(d, in + i));
    hn::StoreU(odd, d, out + i);
    best = hn::Max(best, odd);
  }
  hn::StoreU(last, d, out + count - kStep);
  return largest_lane(d, best);
}

/// Whether float instructions keep denormals and cannot trap, as is the default.
HWY_INLINE bool floats_are_plain() {
#if HWY_ARCH_X86 && TADPOLE_HAS_VECTORS && HWY_TARGET != HWY_EMU128
  return (_mm_getcsr() & (_MM_MASK_MASK | _MM_DENORMALS_ZERO_MASK)) == _MM_MASK_MASK;
#else
  return false;
#endif
}

template <int64_t Count, typename Load, typename Combine>
HWY_INLINE auto combine_vectors(const Load& load, const Combine& combine, int64_t first = 0) {
  if constexpr (Count == 1) {
    return load(first);
  } else {
    return combine(combine_vectors<Count / 2>(load, combine, first),
                   combine_vectors<Count / 2>(load, combine, first + Count / 2));
  }
}

/// Gives the largest key in each lane of the `Count` vectors at an address. A float's key takes five
/// instructions, so where it can, this finds the extreme element first.
template <int64_t Count, bool IsFloat, class D>
HWY_INLINE auto largest_keys_function(D d, const KeyRule& rule) {
  using Key = hn::TFromD<D>;
  [[maybe_unused]] const bool in_hardware = IsFloat && floats_are_plain();
  [[maybe_unused]] const bool descends = rule.flip == 0;
  [[maybe_unused]] const bool nan_is_first = rule.nan_key > 0;
  return [=, key_of = key_function<IsFloat>(d, rule)](const Key* in) HWY_ATTR {
    const auto bits = [&](int64_t n) HWY_ATTR { return hn::LoadU(d, in + n * kLanes<Key>); };
    const auto max = [](auto a, auto b) HWY_ATTR { return hn::Max(a, b); };
    [[maybe_unused]] const auto min = [](auto a, auto b) HWY_ATTR { return hn::Min(a, b); };
    prefetch_ahead(in, kPrefetchBytes, Count * kLanes<Key>);
    if constexpr (IsFloat && sizeof(Key) >= 4) {
      const hn::Rebind<hwy::FloatFromSize<sizeof(Key)>, D> df;
      const auto floats = [&](int64_t n) HWY_ATTR { return hn::BitCast(df, bits(n)); };
      const auto add = [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); };
      if (in_hardware && hn::AllFalse(df, hn::IsNaN(combine_vectors<Count>(floats, add))))
        return key_of(hn::BitCast(
            d, descends ? combine_vectors<Count>(floats, max) : combine_vectors<Count>(floats, min)));
    } else if constexpr (IsFloat) {
      // As integers, three extremes hold the largest and smallest half, and a NaN of either sign.
      const auto unsigned_bits = [&](int64_t n)
                                     HWY_ATTR { return hn::BitCast(hn::RebindToUnsigned<D>(), bits(n)); };
      if (nan_is_first) {
        return hn::Max(
            hn::Max(key_of(combine_vectors<Count>(bits, max)), key_of(combine_vectors<Count>(bits, min))),
            key_of(hn::BitCast(d, combine_vectors<Count>(unsigned_bits, max))));
      }
    }
    auto best = key_of(bits(0));
#pragma GCC unroll 16
    for (int64_t n = 1; n < Count; ++n) best = hn::Max(best, key_of(bits(n)));
    return best;
  };
}

template <typename Key, bool IsFloat>
void block_maxima(std::byte* maxima, const std::byte* elements, int64_t blocks, const KeyRule& rule) {
  const hn::ScalableTag<Key> d;
  const auto largest_keys = largest_keys_function<kVectorsPerBlock, IsFloat>(d, rule);
  // Memory serves four distant streams faster than one, if they are long.
  const int64_t stream = blocks < 64 ? blocks : (blocks + 3) / 4;
  for (int64_t first = 0; first < stream; ++first) {
    for (int64_t group = first * kLanes<Key>; group < blocks * kLanes<Key>; group += stream * kLanes<Key>)
      hn::StoreU(largest_keys(as<Key>(elements) + group * kVectorsPerBlock), d, as<Key>(maxima) + group);
  }
}

template <typename Key>
constexpr int64_t kWordKeys = std::min<int64_t>(kVectorsPerBlock* kLanes<Key>, 64);

/// Appends the indices that bits_at(position) marks, in the blocks whose maxima reach the floor.
template <typename Key, typename BitsAt>
HWY_INLINE int64_t collect_indices(const Key* maxima, int64_t begin, int64_t end, int64_t floor, int64_t base,
                                   Candidates& list, int64_t limit, const BitsAt& bits_at) {
  const hn::ScalableTag<Key> d;
  constexpr int64_t kBlock = kVectorsPerBlock * kLanes<Key>;
  constexpr int64_t kWords = kBlock / kWordKeys<Key>;
  const auto floors = hn::Set(d, static_cast<Key>(floor));
  for (int64_t first = begin / kBlock; first < end / kBlock; first += 64) {
    uint64_t reaching = 0;
    for (int64_t block = std::min(first + 64, end / kBlock) - 1; block >= first; --block) {
      const auto below = hn::Lt(hn::LoadU(d, maxima + block * kLanes<Key>), floors);
      reaching = 2 * reaching + (hn::AllTrue(d, below) ? 0 : 1);
    }
    while (reaching != 0) {
      // Some words are marked before any is appended, so that a mispredicted append holds up no loads.
      constexpr int64_t kWordsAtOnce = 32;
      uint64_t words[kWordsAtOnce];
      int64_t starts[kWordsAtOnce];
      int64_t count = 0;
      for (; reaching != 0 && count + kWords <= kWordsAtOnce; reaching &= reaching - 1) {
        const int64_t start = (first + lowest_one(reaching)) * kBlock;
#pragma GCC unroll 4
        for (int64_t n = 0; n < kWords; ++n) {
          starts[count] = start + n * kWordKeys<Key>;
          words[count] = bits_at(start + n * kWordKeys<Key>);
          count += words[count] != 0 ? 1 : 0;
        }
      }
      for (int64_t n = 0; n < count; ++n) {
        if (starts[n] < begin) continue;
        append_indices(list, words[n], base + starts[n]);
        if (list.count >= limit) return starts[n] + kWordKeys<Key>;
      }
    }
  }
  return end;
}

/// Gives the candidates from `first` on their keys. A rule holds for elements widened with their sign, too.
template <bool IsFloat, typename Key>
HWY_INLINE void fill_keys(const Candidates list, int64_t first, const Key* in, int64_t base,
                          const KeyRule& rule) {
  if constexpr (sizeof(Key) == 1) {
    for (int64_t n = first; n < list.count; ++n)
      list.keys[n] = rule.key_of(
          static_cast<uint8_t>(in[list.indices[n] - base]));  // NOLINT(bugprone-signed-char-misuse)
  } else {
    const hn::ScalableTag<int64_t> d;
    const auto key_of = key_function<IsFloat>(d, rule);
#pragma GCC unroll 4
    for (int64_t n = first; n < list.count; ++n) list.keys[n] = in[list.indices[n] - base];
    for (int64_t n = first; n < list.count; n += kLanes<int64_t>)
      hn::StoreU(key_of(hn::LoadU(d, list.keys + n)), d, list.keys + n);
  }
}

template <typename Key, bool IsFloat>
int64_t collect(const std::byte* elements, const std::byte* maxima, const KeyRule& shared_rule, int64_t begin,
                int64_t end, int64_t floor, int64_t base, Candidates& shared_list, int64_t limit) {
  const hn::ScalableTag<Key> d;
  const KeyRule rule = shared_rule;
  const Key* in = as<Key>(elements);
  Candidates list = shared_list;
  const auto collect_by = [&](const auto& bits_at) HWY_ATTR {
    const int64_t done = collect_indices(as<Key>(maxima), begin, end, floor, base, list, limit, bits_at);
    fill_keys<IsFloat>(list, shared_list.count, in, base, rule);
    shared_list.count = list.count;
    return done;
  };
  if constexpr (IsFloat && sizeof(Key) >= 4) {
    // One comparison of floats stands in for the keys: the largest are not below a bound, and the smallest
    // are.
    const bool descends = rule.flip == 0;
    if (floats_are_plain() && descends == (rule.nan_key > 0) && floor > -rule.infinity &&
        floor <= rule.infinity) {
      const hn::Rebind<hwy::FloatFromSize<sizeof(Key)>, decltype(d)> df;
      const int64_t bound = descends ? floor : 1 - floor;
      const auto bounds =
          hn::BitCast(df, hn::Set(d, static_cast<Key>(bound < 0 ? -bound | ~rule.highest : bound)));
      const uint64_t inverted = descends ? 0 : ~uint64_t{0} >> (64 - kWordKeys<Key>);
      return collect_by([&](int64_t at) HWY_ATTR {
        return inverted ^ reaching_bits<kWordKeys<Key>>(df, bounds, [&](int64_t i) HWY_ATTR {
                 return hn::BitCast(df, hn::LoadU(d, in + at + i));
               });
      });
    }
  }
  const auto key_of = key_function<IsFloat>(d, rule);
  const auto floors = hn::Set(d, static_cast<Key>(floor));
  return collect_by([&](int64_t at) HWY_ATTR {
    return reaching_bits<kWordKeys<Key>>(
        d, floors, [&](int64_t i) HWY_ATTR { return key_of(hn::LoadU(d, in + at + i)); });
  });
}

template <typename Key>
Best first_best_of_few(const Key* in, int64_t count, const KeyRule& rule) {
  Best best{INT64_MIN, 0};
  for (int64_t i = 0; i < count; ++i) {
    const Best next{rule.key_of(static_cast<std::make_unsigned_t<Key>>(in[i])), i};
    best = next.key > best.key ? next : best;
  }
  return best;
}

/// Covers `count` elements, at least `step`, in steps. The last may overlap the one before. Each lane
/// remembers which step had its best key; the result is where the first such step starts.
template <class D, typename KeysAt>
HWY_INLINE Best best_step(D d, int64_t count, int64_t step, const KeysAt& keys_at) {
  auto tops = hn::Set(d, hwy::LimitsMin<hn::TFromD<D>>());
  auto top_steps = hn::Zero(d);
  auto steps = hn::Zero(d);
  for (int64_t at = 0; at < count; at += step) {
    const auto keys = keys_at(std::min(at, count - step));
    top_steps = hn::IfThenElse(hn::Gt(keys, tops), steps, top_steps);
    tops = hn::Max(tops, keys);
    steps = hn::Add(steps, hn::Set(d, 1));
  }
  const int64_t top = largest_lane(d, tops);
  const auto is_top = hn::Eq(tops, hn::Set(d, static_cast<hn::TFromD<D>>(top)));
  return {top, std::min(smallest_lane(d, hn::IfThenElse(is_top, top_steps, steps)) * step, count - step)};
}

/// A long row is read in stretches of several vectors, and only the best stretch is read again.
template <typename Key, bool IsFloat>
void first_bests(Best* bests, Plane rows, int64_t row_count, int64_t length, const KeyRule& rule) {
  const hn::ScalableTag<Key> d;
  constexpr int64_t kVectors = 8;
  constexpr int64_t kStretch = kVectors * kLanes<Key>;
  constexpr int64_t kSpan = 120 * kStretch;  // a byte can count its stretches
  constexpr int64_t kWord = std::min<int64_t>(kStretch, 64);
  const auto key_of = key_function<IsFloat>(d, rule);
  const auto largest_keys = largest_keys_function<kVectors, IsFloat>(d, rule);
  const int64_t unbeatable =
      rule.is_bool ? std::max(rule.key_of(uint8_t{0}), rule.key_of(uint8_t{1})) : rule.highest;
  for (int64_t row = 0; row < row_count; ++row) {
    const Key* in = as<Key>(rows.at(row, 0));
    const auto keys_at = [&](int64_t at) HWY_ATTR { return key_of(hn::LoadU(d, in + at)); };
    Best best{INT64_MIN, 0};
    if (length < kLanes<Key>) {
      best = first_best_of_few(in, length, rule);
    } else if (length < 2 * kStretch) {
      prefetch_ahead(in, kPrefetchBytes, length);
      best = best_step(d, length, kLanes<Key>, keys_at);
      const auto is_best = hn::Eq(keys_at(best.position), hn::Set(d, static_cast<Key>(best.key)));
      best.position += lowest_one(bits_of(d, is_best) | uint64_t{1} << (kLanes<Key> - 1));
    } else {
      for (int64_t next = 0; next < length && best.key != unbeatable; next += kSpan) {
        const int64_t first = std::min(next, length - kStretch);
        const Best found = best_step(d, std::min(kSpan, length - first), kStretch,
                                     [&](int64_t at) HWY_ATTR { return largest_keys(in + first + at); });
        if (found.key > best.key) best = {found.key, first + found.position};
      }
    }
    bests[row] = best;
  }
  // In a loop of its own, this need not wait for the row's reductions.
  for (int64_t row = 0; length >= 2 * kStretch && row < row_count; ++row) {
    const Key* stretch = as<Key>(rows.at(row, 0)) + bests[row].position;
    const auto floors = hn::Set(d, static_cast<Key>(bests[row].key));
    for (int64_t at = 0;; at += kWord) {
      const uint64_t bits = reaching_bits<kWord>(
          d, floors, [&](int64_t i) HWY_ATTR { return key_of(hn::LoadU(d, stretch + at + i)); });
      if (bits == 0 && at + kWord < kStretch) continue;
      bests[row].position += at + lowest_one(bits | uint64_t{1} << (kWord - 1));
      break;
    }
  }
}

KeyMaker pick_key_maker(const KeyRule& rule) {
  return pick_by_rule(rule, []<typename Key, bool IsFloat>(Key, std::bool_constant<IsFloat>) -> KeyMaker {
    return {make_keys<Key, IsFloat>, block_maxima<Key, IsFloat>, collect<Key, IsFloat>,
            first_bests<Key, IsFloat>, kLanes<Key>};
  });
}

template <DataType Type>
void mark_ties(const Run& run, const Rows& rows) {
  constexpr KeyRule kRule(Type, SortOrder::kLargest);
  using Key = hwy::SignedFromSize<kRule.width>;
  RowReader<Key> marks(run, rows, 2);
  const RunInput mark = marks[0];
  for_each_row_pair<Key>(run, rows, [&](std::byte* out, RunInput x, RunInput y) HWY_ATTR {
    write_row(as<Key>(out), run.count, run.stream, [x, y, mark, kRule](auto d, int64_t i) HWY_ATTR {
      const auto key_of = key_function<is_float(Type)>(d, kRule);
      const auto tied = hn::Eq(key_of(hn::LoadU(d, x.at<Key>(i))), key_of(hn::LoadU(d, y.at<Key>(i))));
      return hn::IfThenElseZero(tied, hn::LoadU(d, mark.at<Key>(i)));
    });
  });
}

RowsKernel pick_mark_ties(DataType type) {
  constexpr int64_t kMinRow = 128;
  if (type == DataType::kBool) return {mark_ties<DataType::kBool>, kMinRow};
  if (!is_float(type)) {
    return pick_by_width(size_of(type), []<typename T>(T) {
      return RowsKernel{mark_ties<dtype_of<T>()>, kMinRow};
    });
  }
  return pick_by_type<RowsKernel>(type, FLOAT_TYPES, []<typename T>(std::type_identity<T>) {
    return RowsKernel{mark_ties<dtype_of<T>()>, kMinRow};
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_key_maker);
HWY_EXPORT(pick_mark_ties);

KeyMaker key_maker(const KeyRule& rule) {
  return TADPOLE_DISPATCH(pick_key_maker)(rule);
}

RowsKernel mark_ties_kernel(DataType type) {
  return TADPOLE_DISPATCH(pick_mark_ties)(type);
}

}  // namespace tadpole::kernels
#endif
