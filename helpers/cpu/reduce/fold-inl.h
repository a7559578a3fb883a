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

template <typename T>
struct Adder {
  HWY_INLINE T enter(T element) const { return element; }
  HWY_INLINE T combine(T a, T b) const { return a + b; }
  HWY_INLINE T leave(T sum) const { return sum; }
};

/// Chooses between elements by their keys. `Key` is the signed integer of their width.
template <typename Key>
struct Chooser {
  using Bits = std::make_unsigned_t<Key>;

  HWY_INLINE explicit Chooser(ExtremeKeys keys)
      : magnitude(sizeof(Key) == 1 ? 0 : static_cast<Key>(keys.magnitude)),
        flip(static_cast<Key>(keys.flip)),
        nans(sizeof(Key) == 1 ? 0 : static_cast<Key>(keys.nans)) {}

  HWY_INLINE Key enter(Key element) const {
    return static_cast<Key>(static_cast<Bits>(mirror(element) ^ flip) - static_cast<Bits>(nans));
  }
  HWY_INLINE Key combine(Key a, Key b) const { return a < b ? b : a; }
  HWY_INLINE Key leave(Key key) const {
    return mirror(
        static_cast<Key>((static_cast<Bits>(key) + static_cast<Bits>(nans)) ^ static_cast<Bits>(flip)));
  }

  template <class D>
  HWY_INLINE hn::Vec<D> load_keys(D d, const Key* elements) const {
    const auto bits = hn::LoadU(d, elements);
    const auto flipped = hn::Xor(bits, hn::Set(d, flip));
    if constexpr (sizeof(Key) == 1) return flipped;
    const auto mirrored = hn::Xor(flipped, hn::And(hn::BroadcastSignBit(bits), hn::Set(d, magnitude)));
    return hn::Sub(mirrored, hn::Set(d, nans));
  }

  HWY_INLINE Key mirror(Key bits) const {
    return static_cast<Key>(bits ^ (static_cast<Key>(bits >> (8 * sizeof(Key) - 1)) & magnitude));
  }

  Key magnitude;
  Key flip;
  Key nans;
};

/// Combines rows [first, first + count) as a tree. Returns where the results are: in `to`, unless there is
/// only one row. Each level of the tree takes one row of scratch.
template <typename T, typename Rule>
HWY_NOINLINE const T* fold_rows(const LineBlock& block, int64_t first, int64_t count, T* to, T* scratch,
                                const Rule rule) {
  const int64_t cols = block.lines;
  if (count == 1) return block.row<T>(first);
  if (count == 8) {
    const LineBlock rows{block.data + first * block.step, cols, count, block.step, true};
    TADPOLE_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < cols; ++i) {
      const auto pair = [&](int64_t row) HWY_ATTR {
        return rule.combine(rule.enter(rows.row<T>(row)[i]), rule.enter(rows.row<T>(row + 1)[i]));
      };
      to[i] = rule.leave(rule.combine(rule.combine(pair(0), pair(2)), rule.combine(pair(4), pair(6))));
    }
    return to;
  }
  const auto half = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count - 1)));
  const T* left = half == 1 ? block.row<T>(first) : fold_rows(block, first, half, to, scratch, rule);
  const T* right = fold_rows(block, first + half, count - half, scratch, scratch + cols, rule);
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < cols; ++i)
    to[i] = rule.leave(rule.combine(rule.enter(left[i]), rule.enter(right[i])));
  return to;
}

template <typename T, typename Rule>
HWY_INLINE void fold_across(const LineBlock& block, std::byte* results, std::byte* scratch, Rule rule) {
  const T* folded = fold_rows(block, 0, block.length, as<T>(results), as<T>(scratch), rule);
  if (folded != as<T>(results)) std::memcpy(results, folded, static_cast<size_t>(block.lines) * sizeof(T));
}

/// The sums of neighbours in `low` and then `high`.
template <class D>
HWY_INLINE hn::Vec<D> add_neighbours([[maybe_unused]] D d, hn::Vec<D> low, hn::Vec<D> high) {
#if TADPOLE_HAS_VECTORS
  return hn::Add(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
#else
  return hn::Add(low, high);
#endif
}

/// Each line is first cut to a quarter, and padded with zeros to a power of two. The lines then halve
/// together, so that none needs a sum across lanes.
template <typename T>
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
  const auto quarter = [d](auto a, auto b, auto c, auto e) HWY_ATTR {
    return add_neighbours(d, add_neighbours(d, a, b), add_neighbours(d, c, e));
  };
  int64_t width =
      std::max(kStep, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(ceil_div(block.length, 4)))));
  for (int64_t line = 0; line < block.lines; ++line) {
    const T* in = block.row<T>(line);
    T* out = sums + line * width;
    T* const end = out + width;
    const auto at = [&](int64_t n) HWY_ATTR { return hn::LoadU(d, in + n * kStep); };
    const auto fetch_ahead = [&]() HWY_ATTR {
      for (uintptr_t byte = 0; byte < 4 * kStep * sizeof(T); byte += 64)
        prefetch(reinterpret_cast<uintptr_t>(in) + kLineLookahead + byte);
    };
    for (const T* const stop = in + whole; in != stop; in += 4 * kStep, out += kStep) {
      fetch_ahead();
      hn::Store(quarter(at(0), at(1), at(2), at(3)), d, out);
    }
    if (whole != block.length) {
      fetch_ahead();
      auto last = hn::Zero(d);
      if (block.length >= kStep) {
        last = hn::TableLookupLanes(hn::LoadU(d, block.row<T>(line) + block.length - kStep), rotation);
      } else {
        hn::Store(last, d, out);
        std::memcpy(out, in, static_cast<size_t>(lanes_left) * sizeof(T));
        last = hn::Load(d, out);
      }
      const auto padded = [&](int64_t n) HWY_ATTR {
        return n < vectors_left ? at(n) : n == vectors_left ? hn::IfThenElseZero(is_left, last) : hn::Zero(d);
      };
      hn::Store(quarter(padded(0), padded(1), padded(2), padded(3)), d, out);
      out += kStep;
    }
    for (; out != end; out += kStep) hn::Store(hn::Zero(d), d, out);
  }
  hn::Store(hn::Zero(d), d, sums + block.lines * width);
  for (; width > 1; width /= 2) {
    for (int64_t i = 0; i < block.lines * (width / 2); i += kStep)
      hn::Store(add_neighbours(d, hn::Load(d, sums + 2 * i), hn::Load(d, sums + 2 * i + kStep)), d, sums + i);
  }
  std::memcpy(results, sums, static_cast<size_t>(block.lines) * sizeof(T));
}

template <typename T>
void sum_lines(const LineBlock& block, std::byte* results, std::byte* scratch, ExtremeKeys /*keys*/) {
  if (block.across) return fold_across<T>(block, results, scratch, Adder<T>());
  sum_along(block, results, as<T>(scratch));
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

template <typename Key>
void choose_in_lines(const LineBlock& lines, std::byte* results, std::byte* scratch, ExtremeKeys keys) {
  const Chooser<Key> rule(keys);
  const LineBlock block = lines;
  if (block.across) return fold_across<Key>(block, results, scratch, rule);
  const hn::ScalableTag<Key> d;
  constexpr int64_t kStep = kLanes<Key>;
  for (int64_t line = 0; line < block.lines; ++line) {
    const Key* in = block.row<Key>(line);
    Key best = std::numeric_limits<Key>::min();
    if (TADPOLE_HAS_VECTORS && block.length >= kStep) {
      const auto at = [&](int64_t i) HWY_ATTR {
        prefetch(reinterpret_cast<uintptr_t>(in + i) + kLineLookahead);
        return rule.load_keys(d, in + i);
      };
      auto largest = at(block.length - kStep);
      int64_t i = 0;
      for (; i + 2 * kStep < block.length; i += 2 * kStep)
        largest = hn::Max(largest, hn::Max(at(i), at(i + kStep)));
      best = largest_lane(d, hn::Max(largest, at(std::min(i, block.length - kStep))));
    } else {
      for (int64_t i = 0; i < block.length; ++i) best = rule.combine(best, rule.enter(in[i]));
    }
    as<Key>(results)[line] = rule.leave(best);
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
