// Running sums. Each group of positions is scanned as a Sklansky tree, under which the sums of terms that are
// not negative never fall, and a zero repeats the sum before it.
#if defined(TADPOLE_KERNELS_SCAN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_SCAN_INL_H
#undef TADPOLE_KERNELS_SCAN_INL_H
#else
#define TADPOLE_KERNELS_SCAN_INL_H
#endif

#include "helpers/cpu/reduce/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

template <typename T>
using ScanSum = std::conditional_t<std::is_floating_point_v<T>, double, T>;

/// Highway's emulated vectors saturate where a float should overflow, so they take one element at a time.
template <typename T, size_t MaxLanes>
using ScanTag = hn::CappedTag<ScanSum<T>, HWY_TARGET == HWY_EMU128 ? 1 : MaxLanes>;

template <class D, typename T>
HWY_INLINE hn::Vec<D> load_as_sums(D d, const T* from) {
  if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
    return hn::LoadU(d, from);
  } else if constexpr (kLanesOf<D> == 1) {
    return hn::Set(d, static_cast<hn::TFromD<D>>(*from));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), from));
  }
}

template <class D, typename T>
HWY_INLINE void store_sums(hn::Vec<D> sums, D d, T* to) {
  if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
    hn::StoreU(sums, d, to);
  } else if constexpr (kLanesOf<D> == 1) {
    *to = static_cast<T>(hn::GetLane(sums));
  } else {
    hn::StoreU(hn::DemoteTo(hn::Rebind<T, D>(), sums), hn::Rebind<T, D>(), to);
  }
}

/// Scans up to kScanGroup positions, each a vector of lines. Returns the new carries.
template <class D, typename T>
HWY_INLINE hn::Vec<D> scan_positions(D d, const T* from, int64_t from_step, T* to, int64_t to_step,
                                     int64_t count, hn::Vec<D> bases, hn::Vec<D> carries) {
  hn::Vec<D> before[3] = {bases, bases, bases};  // the sums of the last whole runs of 1, 2 and 4 positions
  auto result = carries;
#pragma GCC unroll 8
  for (int64_t n = 0; n < kScanGroup; ++n) {
    if (n >= count) break;
    auto sums = load_as_sums(d, from + n * from_step);
#pragma GCC unroll 3
    for (int level = 0; level < 3; ++level) {
      if ((n >> level & 1) != 0) {
        sums = hn::Add(before[level], sums);
      } else {
        before[level] = sums;
      }
    }
    result = hn::Add(carries, sums);
    store_sums(hn::Add(bases, result), d, to + n * to_step);
  }
  return result;
}

template <typename T>
HWY_INLINE void scan_across(const LineBlock from, const LineBlock to, const ScanSum<T>* bases,
                            ScanSum<T>* carries) {
  constexpr int64_t kWidth = sizeof(T);
  const ScanTag<T, 64> whole;
  constexpr int64_t kStep = kLanesOf<decltype(whole)>;
  // The hardware takes short rows that are read side by side for one stream, which it cannot follow.
  const bool fetches = from.step == from.lines * kWidth && from.step < 4096;
  for (int64_t first = 0; first < from.length; first += kScanGroup) {
    const auto step = [&](auto d, int64_t i) HWY_ATTR {
      const auto ahead = kLineLookahead + static_cast<uintptr_t>(kScanGroup * (from.step + i * kWidth));
      for (uintptr_t byte = 0; fetches && byte < kScanGroup * kWidth * kLanesOf<decltype(d)>; byte += 64) {
        prefetch(reinterpret_cast<uintptr_t>(from.row<T>(first)) + ahead + byte);
        prefetch(reinterpret_cast<uintptr_t>(to.row<T>(first)) + ahead + byte);
      }
      const auto sums = scan_positions(d, from.row<T>(first) + i, from.step / kWidth, to.row<T>(first) + i,
                                       to.step / kWidth, from.length - first, hn::LoadU(d, bases + i),
                                       hn::LoadU(d, carries + i));
      hn::StoreU(sums, d, carries + i);
    };
    int64_t i = 0;
    for (; i + kStep <= from.lines; i += kStep) step(whole, i);
    for_each_partial_vector(whole, i, from.lines, step);
  }
}

/// One level of the tree within a vector. Each lane has a position in its line, which starts at lane
/// `starts`.
template <class D, class Lanes>
HWY_INLINE hn::Vec<D> add_run_before(D d, hn::Vec<D> sums, int64_t run, Lanes starts, Lanes positions) {
  const hn::RebindToSigned<D> lanes;
  const auto bit = hn::Set(lanes, static_cast<hn::TFromV<Lanes>>(run));
  const auto follows = hn::TestBit(positions, bit);
  const auto run_before =
      hn::Add(starts, hn::Sub(hn::AndNot(hn::Sub(bit, hn::Set(lanes, 1)), positions), hn::Set(lanes, 1)));
  const auto earlier =
      hn::TableLookupLanes(sums, hn::IndicesFromVec(d, hn::IfThenElseZero(follows, run_before)));
  return hn::Add(hn::IfThenElseZero(hn::RebindMask(d, follows), earlier), sums);
}

/// The same tree for one line, with a group's positions in the lanes of one vector or several.
template <typename T>
HWY_INLINE void scan_along(const LineBlock from, const LineBlock to, const ScanSum<T>* bases,
                           ScanSum<T>* carries) {
  using Tag = ScanTag<T, kScanGroup>;
  const Tag d;
  const hn::RebindToSigned<Tag> lanes;
  constexpr int64_t kStep = kLanesOf<Tag>;
  constexpr int64_t kVectors = kScanGroup / kStep;
  const auto positions = hn::Iota(lanes, 0);
  const auto last_lane = hn::IndicesFromVec(d, hn::Set(lanes, kStep - 1));
  for (int64_t line = 0; line < from.lines; ++line) {
    const T* in = from.row<T>(line);
    T* out = to.row<T>(line);
    const auto base = hn::Set(d, bases[line]);
    auto carry = hn::Set(d, carries[line]);
    int64_t i = 0;
    for (; i + kScanGroup <= from.length; i += kScanGroup) {
      prefetch(reinterpret_cast<uintptr_t>(in + i) + kLineLookahead);
      prefetch(reinterpret_cast<uintptr_t>(out + i) + kLineLookahead);
      hn::Vec<Tag> before[3] = {base, base, base};
      auto sums = base;
#pragma GCC unroll 8
      for (int64_t n = 0; n < kVectors; ++n) {
        sums = load_as_sums(d, in + i + n * kStep);
#pragma GCC unroll 3
        for (int level = 0; level < 3; ++level) {
          const int64_t run = int64_t{1} << level;
          if (run < kStep) {
            sums = add_run_before(d, sums, run, hn::Zero(lanes), positions);
          } else if ((n * kStep & run) != 0) {
            sums = hn::Add(before[level], sums);
          } else {
            before[level] = hn::TableLookupLanes(sums, last_lane);
          }
        }
        store_sums(hn::Add(base, hn::Add(carry, sums)), d, out + i + n * kStep);
      }
      carry = hn::Add(carry, hn::TableLookupLanes(sums, last_lane));
    }
    prefetch(reinterpret_cast<uintptr_t>(in + i) + kLineLookahead);
    prefetch(reinterpret_cast<uintptr_t>(out + i) + kLineLookahead);
    const hn::CappedTag<ScanSum<T>, 1> one;
    carries[line] = hn::GetLane(scan_positions(one, in + i, 1, out + i, 1, from.length - i,
                                               hn::Set(one, bases[line]), hn::Set(one, hn::GetLane(carry))));
  }
}

/// A vector takes as many whole lines as fit.
template <typename T>
void scan_short_lines(const std::byte* from, std::byte* to, int64_t lines, int64_t length) {
  using Tag = ScanTag<T, kScanGroup>;
  const Tag d;
  const hn::RebindToSigned<Tag> lanes;
  constexpr int64_t kStep = kLanesOf<Tag>;
  hn::TFromD<decltype(lanes)> places[kStep];
  for (int lane = 0; lane < kStep; ++lane) places[lane] = lane % static_cast<int>(length);
  const auto positions = hn::LoadU(lanes, places);
  const auto starts = hn::Sub(hn::Iota(lanes, 0), positions);
  const int64_t count = lines * length;
  const int64_t stride = kStep / length * length;
  const T* in = as<T>(from);
  T* out = as<T>(to);
  int64_t i = 0;
  const auto is_whole = hn::FirstN(d, static_cast<size_t>(stride));
  for (; i + kStep <= count; i += stride) {
    prefetch(reinterpret_cast<uintptr_t>(in + i) + kLineLookahead);
    prefetch(reinterpret_cast<uintptr_t>(out + i) + kLineLookahead);
    const auto terms = load_as_sums(d, in + i);
    auto sums = hn::Add(terms, hn::Zero(d));
#pragma GCC unroll 3
    for (int64_t run = 1; run < kStep; run *= 2) sums = add_run_before(d, sums, run, starts, positions);
    // The other lanes keep their terms, since the output may be the input.
    store_sums(hn::IfThenElse(is_whole, sums, terms), d, out + i);
  }
  const hn::CappedTag<ScanSum<T>, 1> one;
  for (; i < count; i += length)
    scan_positions(one, in + i, 1, out + i, 1, length, hn::Zero(one), hn::Zero(one));
}

/// Integers of 1 or 2 bytes, whose lanes move only within 16 bytes. The order of their additions is free.
template <typename T>
HWY_INLINE void scan_narrow_along(const LineBlock from, const LineBlock to, const T* bases, T* carries) {
  for (int64_t line = 0; line < from.lines; ++line) {
    const T* in = from.row<T>(line);
    T* out = to.row<T>(line);
    auto sum = static_cast<T>(bases[line] + carries[line]);
    int64_t i = 0;
#if TADPOLE_HAS_VECTORS
    const hn::Full128<T> d;
    const auto last_lane = hn::Set(d, sizeof(T) == 1 ? 0x0F : 0x0F0E);
    auto carry = hn::Set(d, sum);
    for (; i + kLanesOf<decltype(d)> <= from.length; i += kLanesOf<decltype(d)>) {
      auto sums = hn::LoadU(d, in + i);
      if constexpr (sizeof(T) == 1) sums = hn::Add(sums, hn::ShiftLeftBytes<1>(d, sums));
      sums = hn::Add(sums, hn::ShiftLeftBytes<2>(d, sums));
      sums = hn::Add(sums, hn::ShiftLeftBytes<4>(d, sums));
      sums = hn::Add(sums, hn::ShiftLeftBytes<8>(d, sums));
      hn::StoreU(hn::Add(carry, sums), d, out + i);
      carry = hn::Add(carry, hn::TableLookupBytes(sums, last_lane));
    }
    sum = hn::GetLane(carry);
#endif
    for (; i < from.length; ++i) out[i] = sum += in[i];
    carries[line] = static_cast<T>(sum - bases[line]);
  }
}

template <typename T>
void scan_lines(const LineBlock& from, const LineBlock& to, const std::byte* bases, std::byte* carries) {
  if (from.across) return scan_across<T>(from, to, as<ScanSum<T>>(bases), as<ScanSum<T>>(carries));
  if constexpr (sizeof(T) < 4) {
    scan_narrow_along<T>(from, to, as<T>(bases), as<T>(carries));
  } else {
    scan_along<T>(from, to, as<ScanSum<T>>(bases), as<ScanSum<T>>(carries));
  }
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
