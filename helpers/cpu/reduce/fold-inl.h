// The kernels behind Folder: pairwise sums, and extremes.
#if defined(TADPOLE_KERNELS_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_FOLD_INL_H
#undef TADPOLE_KERNELS_FOLD_INL_H
#else
#define TADPOLE_KERNELS_FOLD_INL_H
#endif

#include <bit>

#include "array/shape_math.h"
#include "helpers/cpu/reduce/line_kernels.h"
#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// How far ahead of itself a loop along a line asks for memory.
inline constexpr uintptr_t kLineLookahead = 2048;

/// Stores make(d, i) at out + i over [0, count). `make` may read the elements that it replaces.
template <typename T, typename Make>
HWY_INLINE void rewrite_row(T* out, int64_t count, const Make& make) {
  const hn::ScalableTag<T> d;
  if (kLanes<T> == 1 || count < kLanes<T>) {
    const hn::CappedTag<T, 1> one;
    for (int64_t i = 0; i < count; ++i) hn::StoreU(make(one, i), one, out + i);
    return;
  }
  // The last vector may overlap the one before, so it is made before anything is written.
  const int64_t last = count - kLanes<T>;
  const auto ending = make(d, last);
  for (int64_t i = 0; i < last; i += kLanes<T>) hn::StoreU(make(d, i), d, out + i);
  hn::StoreU(ending, d, out + last);
}

// A rule says how to combine elements, and in what form: enter() gives that form, and leave() undoes it.

template <bool IsSum>
struct PlainRule {
  HWY_INLINE explicit PlainRule(FoldKeys /*keys*/) {}

  template <class D, class V>
  HWY_INLINE V enter(D /*d*/, V elements) const {
    return elements;
  }

  template <class V>
  HWY_INLINE V combine(V a, V b) const {
    if constexpr (IsSum) {
      return hn::Add(a, b);
    } else {
      return hn::Max(a, b);
    }
  }

  template <class D, class V>
  HWY_INLINE V leave(D /*d*/, V results) const {
    return results;
  }
};

/// `Key` is the signed integer of the elements' width.
template <typename Key>
struct KeyedRule {
  HWY_INLINE explicit KeyedRule(FoldKeys keys)
      : magnitude(static_cast<Key>(keys.magnitude)),
        flip(static_cast<Key>(keys.flip)),
        nans(static_cast<Key>(keys.nans)) {}

  template <class D, class V>
  HWY_INLINE V enter(D d, V elements) const {
    if constexpr (sizeof(Key) == 1) return hn::Xor(elements, hn::Set(d, flip));
    return hn::Sub(hn::Xor(mirror(d, elements), hn::Set(d, flip)), hn::Set(d, nans));
  }

  template <class V>
  HWY_INLINE V combine(V a, V b) const {
    return hn::Max(a, b);
  }

  template <class D, class V>
  HWY_INLINE V leave(D d, V keys) const {
    if constexpr (sizeof(Key) == 1) return hn::Xor(keys, hn::Set(d, flip));
    return mirror(d, hn::Xor(hn::Add(keys, hn::Set(d, nans)), hn::Set(d, flip)));
  }

  template <class D, class V>
  HWY_INLINE V mirror(D d, V bits) const {
    return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(d, magnitude)));
  }

  Key magnitude;
  Key flip;
  Key nans;
};

/// Halves become floats.
template <class D, typename Term>
HWY_INLINE hn::Vec<D> load_terms(D d, const Term* from) {
  if constexpr (std::is_same_v<Term, hn::TFromD<D>>) {
    return hn::LoadU(d, from);
  } else if constexpr (std::is_same_v<Term, BFloat16>) {
    const auto* bits = reinterpret_cast<const uint16_t*>(from);
    return hn::BitCast(d, hn::ShiftLeft<16>(load_widened(hn::RebindToUnsigned<D>(), bits)));
  } else if constexpr (TADPOLE_HAS_F16C) {
    const auto* bits = reinterpret_cast<const hwy::float16_t*>(from);
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(), bits));
  } else {
    HWY_ALIGN hn::TFromD<D> floats[kLanesOf<D>];
    for (int64_t i = 0; i < kLanesOf<D>; ++i) floats[i] = static_cast<float>(from[i]);
    return hn::Load(d, floats);
  }
}

/// Combines `count` rows as a tree. Returns where the results are: in `to`, unless there is only one row of
/// T. Each level of the tree takes one row of scratch.
template <typename T, typename Rule, typename Term>
HWY_NOINLINE const T* fold_rows(const Term* rows, int64_t step, int64_t count, int64_t cols, T* to,
                                T* scratch, const Rule rule) {
  if (count == 1) {
    if constexpr (std::is_same_v<Term, T>) return rows;
    rewrite_row(to, cols, [=](auto d, int64_t i) HWY_ATTR { return load_terms(d, rows + i); });
    return to;
  }
  const auto pair = [rule](auto d, const auto* a, const auto* b) HWY_ATTR {
    return rule.combine(rule.enter(d, load_terms(d, a)), rule.enter(d, load_terms(d, b)));
  };
  if (count == 8 && cols >= kLanes<T> && TADPOLE_HAS_VECTORS) {
    // The hardware takes short rows that are read side by side for one stream, which it cannot follow.
    const bool fetches = step == cols && cols * sizeof(Term) < 4096;
    rewrite_row(to, cols, [=](auto d, int64_t i) HWY_ATTR {
      for (uintptr_t byte = 0; fetches && byte < 8 * kLanes<T> * sizeof(Term); byte += 64)
        prefetch(reinterpret_cast<uintptr_t>(rows) + 8 * (step + i) * sizeof(Term) + kLineLookahead + byte);
      const auto at = [&](int64_t row)
                          HWY_ATTR { return pair(d, rows + row * step + i, rows + (row + 1) * step + i); };
      return rule.leave(d, rule.combine(rule.combine(at(0), at(2)), rule.combine(at(4), at(6))));
    });
    return to;
  }
  const auto half = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
  const T* left = fold_rows(rows, step, half, cols, to, scratch, rule);
  const T* right = fold_rows(rows + half * step, step, count - half, cols, scratch, scratch + cols, rule);
  rewrite_row(to, cols,
              [=](auto d, int64_t i) HWY_ATTR { return rule.leave(d, pair(d, left + i, right + i)); });
  return to;
}

template <typename T, typename Term = T, typename Rule>
HWY_INLINE void fold_across(const LineBlock& block, std::byte* results, std::byte* scratch, Rule rule) {
  const T* folded = fold_rows<T>(block.row<Term>(0), block.step / int64_t{sizeof(Term)}, block.length,
                                 block.lines, as<T>(results), as<T>(scratch), rule);
  if (folded != as<T>(results)) std::memcpy(results, folded, static_cast<size_t>(block.lines) * sizeof(T));
}

/// Combines the neighbours in `low` and then `high`.
template <class D, typename Rule>
HWY_INLINE hn::Vec<D> fold_neighbours([[maybe_unused]] D d, hn::Vec<D> low, hn::Vec<D> high, Rule rule) {
#if TADPOLE_HAS_VECTORS
  return rule.combine(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
#else
  return rule.combine(low, high);
#endif
}

/// Packed lines halve as one long one. This folds those that fill whole vectors of results, if the block has
/// such lines, and returns their count.
template <typename T, typename Term = T, typename Rule>
HWY_INLINE int64_t fold_packed(const LineBlock block, T* results, T* scratch, Rule rule) {
  if (!block.is_packed(sizeof(Term))) return 0;
  const hn::ScalableTag<T> d;
  constexpr int64_t kStep = kLanes<T>;
  const int64_t lines = block.lines / kStep * kStep;
  int64_t count = lines * block.length / 4;
  for (int64_t i = 0; i < count; i += kStep) {
    const Term* in = block.row<Term>(0) + 4 * i;
    for (uintptr_t byte = 0; byte < 4 * kStep * sizeof(Term); byte += 64)
      prefetch(reinterpret_cast<uintptr_t>(in) + kLineLookahead + byte);
    const auto at = [&](int64_t n) HWY_ATTR { return rule.enter(d, load_terms(d, in + n * kStep)); };
    const auto pair = [&](int64_t n) HWY_ATTR { return fold_neighbours(d, at(n), at(n + 1), rule); };
    hn::Store(fold_neighbours(d, pair(0), pair(2), rule), d, scratch + i);
  }
  while ((count /= 2) >= std::max(lines, kStep)) {
    for (int64_t i = 0; i < count; i += kStep) {
      const T* in = scratch + 2 * i;
      hn::Store(fold_neighbours(d, hn::Load(d, in), hn::Load(d, in + kStep), rule), d, scratch + i);
    }
  }
  for (int64_t i = 0; i < lines; i += kStep)
    hn::StoreU(rule.leave(d, hn::Load(d, scratch + i)), d, results + i);
  return lines;
}

/// Each line is first cut to a quarter, or a long one to a sixteenth, and padded with zeros to a power of
/// two. The lines then halve together, so that none needs a sum across lanes.
template <typename T, typename Term>
HWY_INLINE void sum_along(const LineBlock block, std::byte* results, T* sums) {
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> lanes;
  constexpr int64_t kStep = kLanes<T>;
  const int64_t whole = block.length / (4 * kStep) * (4 * kStep);
  const int64_t vectors_left = (block.length - whole) / kStep;
  const int64_t lanes_left = block.length % kStep;
  const auto is_left = hn::FirstN(d, static_cast<size_t>(lanes_left));
  const auto rotation = hn::IndicesFromVec(
      d, hn::And(hn::Iota(lanes, static_cast<int32_t>(kStep - lanes_left)), hn::Set(lanes, kStep - 1)));
  const auto halve = [d](auto a, auto b) HWY_ATTR { return fold_neighbours(d, a, b, PlainRule<true>({})); };
  const auto quarter = [&](auto a, auto b, auto c, auto e)
                           HWY_ATTR { return halve(halve(a, b), halve(c, e)); };
  const int64_t sixteens = block.length / (16 * kStep);
  const int64_t kept = sixteens > 0 ? ceil_div(block.length, 16) : ceil_div(block.length, 4);
  int64_t width = std::max(kStep, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(kept))));
  for (int64_t line = 0; line < block.lines; ++line) {
    const Term* in = block.row<Term>(line);
    T* out = sums + line * width;
    T* const end = out + width;
    const auto at = [&](int64_t n) HWY_ATTR { return load_terms(d, in + n * kStep); };
    const auto fetch_ahead = [&]() HWY_ATTR {
      for (uintptr_t byte = 0; byte < 4 * kStep * sizeof(Term); byte += 64)
        prefetch(reinterpret_cast<uintptr_t>(in) + kLineLookahead + byte);
    };
    const auto next_quarter = [&]() HWY_ATTR {
      fetch_ahead();
      const auto folded = quarter(at(0), at(1), at(2), at(3));
      in += 4 * kStep;
      return folded;
    };
    for (int64_t n = 0; n < sixteens; ++n, out += kStep) {
      const auto a = next_quarter();
      const auto b = next_quarter();
      const auto c = next_quarter();
      hn::Store(quarter(a, b, c, next_quarter()), d, out);
    }
    T* const rest = out;
    for (; in != block.row<Term>(line) + whole; out += kStep) hn::Store(next_quarter(), d, out);
    if (whole != block.length) {
      fetch_ahead();
      auto last = hn::Zero(d);
      if (block.length >= kStep) {
        last = hn::TableLookupLanes(load_terms(d, block.row<Term>(line) + block.length - kStep), rotation);
      } else {
        hn::Store(last, d, out);
        std::memcpy(out, in, static_cast<size_t>(lanes_left) * sizeof(Term));
        last = load_terms(d, reinterpret_cast<const Term*>(out));
      }
      const auto padded = [&](int64_t n) HWY_ATTR {
        return n < vectors_left ? at(n) : n == vectors_left ? hn::IfThenElseZero(is_left, last) : hn::Zero(d);
      };
      hn::Store(quarter(padded(0), padded(1), padded(2), padded(3)), d, out);
      out += kStep;
    }
    if (sixteens > 0 && out != rest) {
      const auto stored = [&](int64_t n) HWY_ATTR {
        return rest + n * kStep < out ? hn::Load(d, rest + n * kStep) : hn::Zero(d);
      };
      hn::Store(quarter(stored(0), stored(1), stored(2), stored(3)), d, rest);
      out = rest + kStep;
    }
    for (; out != end; out += kStep) hn::Store(hn::Zero(d), d, out);
  }
  hn::Store(hn::Zero(d), d, sums + block.lines * width);
  for (; width > 1; width /= 2) {
    for (int64_t i = 0; i < block.lines * (width / 2); i += kStep)
      hn::Store(halve(hn::Load(d, sums + 2 * i), hn::Load(d, sums + 2 * i + kStep)), d, sums + i);
  }
  std::memcpy(results, sums, static_cast<size_t>(block.lines) * sizeof(T));
}

template <typename T, typename Term = T>
void sum_lines(const LineBlock& block, std::byte* results, std::byte* scratch, FoldKeys keys) {
  const PlainRule<true> rule(keys);
  if (block.across) return fold_across<T, Term>(block, results, scratch, rule);
  const int64_t done = fold_packed<T, Term>(block, as<T>(results), as<T>(scratch), rule);
  if (done == block.lines) return;
  sum_along<T, Term>({block.row<std::byte>(done), block.lines - done, block.length, block.step, false},
                     results + done * int64_t{sizeof(T)}, as<T>(scratch));
}

/// Highway 1.0.3 has no MaxOfLanes for bytes.
template <class D>
HWY_INLINE hn::TFromD<D> largest_lane(D /*d*/, hn::Vec<D> values) {
#if TADPOLE_HAS_VECTORS
  if constexpr (kLanesOf<D> != 1) {
    const hn::Half<D> half;
    return largest_lane(half, hn::Max(hn::LowerHalf(half, values), hn::UpperHalf(half, values)));
  }
#endif
  return hn::GetLane(values);
}

template <typename T, typename Rule>
void choose_in_lines(const LineBlock& lines, std::byte* results, std::byte* scratch, FoldKeys keys) {
  const Rule rule(keys);
  const LineBlock block = lines;
  if (block.across) return fold_across<T>(block, results, scratch, rule);
  const hn::ScalableTag<T> d;
  const hn::CappedTag<T, 1> one;
  constexpr int64_t kStep = kLanes<T>;
  int64_t line = 0;
  if constexpr (sizeof(T) >= 4) line = fold_packed<T>(block, as<T>(results), as<T>(scratch), rule);
  for (; line < block.lines; ++line) {
    const T* in = block.row<T>(line);
    auto best = rule.enter(one, hn::LoadU(one, in));
    if (kStep > 1 && block.length >= kStep) {
      const auto at = [&](int64_t i) HWY_ATTR {
        prefetch(reinterpret_cast<uintptr_t>(in + i) + kLineLookahead);
        return rule.enter(d, hn::LoadU(d, in + i));
      };
      const int64_t last = block.length - kStep;
      auto largest = at(last);
      int64_t i = 0;
      for (; i + kStep < last; i += 2 * kStep) largest = hn::Max(largest, hn::Max(at(i), at(i + kStep)));
      best = hn::Set(one, largest_lane(d, hn::Max(largest, at(std::min(i, last)))));
    } else {
      for (int64_t i = 1; i < block.length; ++i)
        best = hn::Max(best, rule.enter(one, hn::LoadU(one, in + i)));
    }
    hn::StoreU(rule.leave(one, best), one, as<T>(results) + line);
  }
}

/// Sums narrow integers, or bools, as uint64. A signed one comes with its sign bit flipped, which adds a
/// constant to it.
template <typename T>
void sum_widened(const LineBlock& lines, std::byte* results, std::byte* /*scratch*/, FoldKeys keys) {
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;
  const LineBlock block = lines;
  const auto flip = static_cast<uint64_t>(keys.flip);
  const uint64_t start = 0 - flip * static_cast<uint64_t>(block.length);
  const auto add = [=](auto d, auto sums, const Bits* from) HWY_ATTR {
    const auto terms = load_widened(d, from);
    if constexpr (std::is_same_v<T, bool>) {
      return hn::Add(sums, hn::ShiftRight<8>(hn::Add(terms, hn::Set(d, 255))));
    } else {
      return hn::Add(sums, hn::Xor(terms, hn::Set(d, flip)));
    }
  };
  if (block.across) {
    return rewrite_row(as<uint64_t>(results), block.lines, [=](auto d, int64_t i) HWY_ATTR {
      auto sums = hn::Set(d, start);
      for (int64_t row = 0; row < block.length; ++row) sums = add(d, sums, block.row<Bits>(row) + i);
      return sums;
    });
  }
  const hn::ScalableTag<uint64_t> d;
  const hn::CappedTag<uint64_t, 1> one;
  for (int64_t line = 0; line < block.lines; ++line) {
    const Bits* in = block.row<Bits>(line);
    auto sums = hn::Zero(d);
    int64_t i = 0;
    for (; i + kLanes<uint64_t> <= block.length; i += kLanes<uint64_t>) {
      prefetch(reinterpret_cast<uintptr_t>(in + i) + kLineLookahead);
      sums = add(d, sums, in + i);
    }

    auto total = hn::Set(one, start + hn::GetLane(hn::SumOfLanes(d, sums)));
    for (; i < block.length; ++i) total = add(one, total, in + i);
    as<uint64_t>(results)[line] = hn::GetLane(total);
  }
}

template <typename Real>
void divide_sums(std::byte* sums, int64_t count, int64_t divisor) {
  Real* values = as<Real>(sums);
  for (int64_t i = 0; i < count; ++i) values[i] += Real{0};
  if (divisor == 1) return;
  for (int64_t i = 0; i < count; ++i) values[i] /= static_cast<Real>(divisor);
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
