#include "helpers/cpu/mask/unravel.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/mask/unravel.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Adds each carry to the digit `start` of an axis, and leaves in it what carries on to the next axis.
void add_with_carry(int64_t* column, std::span<int32_t> carries, int64_t start, int64_t length) {
  if (length > kUnravelWindow) {
    const auto room = static_cast<int32_t>(std::min(length - start, kUnravelWindow));
    TADPOLE_INDEPENDENT_ITERATIONS
    for (size_t n = 0; n < carries.size(); ++n) {
      const int32_t wraps = carries[n] >= room ? 1 : 0;
      column[n] = start + carries[n] - (length & -int64_t{wraps});
      carries[n] = wraps;
    }
    return;
  }
  // Sums are below 2^21 and the half keeps them off the multiples of length, so rounding cannot cross one.
  const float reciprocal = 1.0F / static_cast<float>(length);
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < carries.size(); ++n) {
    const int32_t sum = carries[n] + static_cast<int32_t>(start);
    carries[n] = static_cast<int32_t>((static_cast<float>(sum) + 0.5F) * reciprocal);
    column[n] = sum - carries[n] * static_cast<int32_t>(length);
  }
}

void unravel_here(int64_t* columns, int64_t pitch, std::span<int32_t> distances, int64_t base,
                  std::span<const int64_t> shape) {
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    add_with_carry(columns + static_cast<int64_t>(axis) * pitch, distances, base % shape[axis], shape[axis]);
    base /= shape[axis];
  }
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < distances.size(); ++n) columns[n] = base + distances[n];
}

#if TADPOLE_HAS_VECTORS && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
/// For a vector of positions or more, in rows of `length` elements, which is below 2^31.
template <bool Streams>
void write_pairs(int64_t* out, std::span<const int32_t> distances, int64_t base, int64_t length) {
  const hn::ScalableTag<int32_t> d;
  const hn::RebindToFloat<decltype(d)> floats;
  const hn::Repartition<int64_t, decltype(d)> wide;
  constexpr int64_t kStep = kLanes<int32_t>;
  constexpr uintptr_t kBytesAhead = 4096;

  // Interleaving works within blocks of 16 bytes, so the positions are dealt out to the blocks in turn.
  const auto lane = hn::Iota(d, 0);
  const auto dealt = hn::IndicesFromVec(
      d, hn::Add(hn::Mul(hn::And(lane, hn::Set(d, 3)), hn::Set(d, kStep / 4)), hn::ShiftRight<2>(lane)));
  const auto first_row = hn::InterleaveLower(wide, hn::Set(wide, base / length), hn::Zero(wide));
  const int64_t start = base % length;

  // A row longer than the window ends once at most, and only its last window decides where.
  const int64_t divisor = std::min(length, kUnravelWindow);
  const auto lead =
      hn::Set(floats, static_cast<float>(std::max<int64_t>(0, start - (length - divisor))) + 0.5F);
  const auto reciprocal = hn::Set(floats, 1.0F / static_cast<float>(divisor));

  const auto write = [&](int64_t first) HWY_ATTR {
    const auto distance = hn::TableLookupLanes(hn::LoadU(d, distances.data() + first), dealt);
    const auto row = hn::ConvertTo(d, hn::Mul(hn::Add(hn::ConvertTo(floats, distance), lead), reciprocal));
    const auto col = hn::Add(hn::Sub(distance, hn::Mul(row, hn::Set(d, static_cast<int32_t>(length)))),
                             hn::Set(d, static_cast<int32_t>(start)));
    int64_t* to = out + 2 * first;
    for (uintptr_t line = 0; !Streams && line < 16 * kStep; line += 64)
      prefetch(reinterpret_cast<uintptr_t>(to) + kBytesAhead + line);
    for (const auto pairs : {hn::InterleaveLower(d, row, col), hn::InterleaveUpper(d, row, col)}) {
      for (const auto pair :
           {hn::InterleaveLower(d, pairs, hn::Zero(d)), hn::InterleaveUpper(d, pairs, hn::Zero(d))}) {
        const auto coordinates = hn::Add(hn::BitCast(wide, pair), first_row);
        if constexpr (Streams) {
          hn::Stream(coordinates, wide, to);
        } else {
          hn::StoreU(coordinates, wide, to);
        }
        to += kStep / 2;
      }
    }
  };
  const int64_t last = std::ssize(distances) - kStep;
  for (int64_t first = 0; first < last; first += kStep) write(first);
  write(last);
}
#endif

bool unravel_to_rows_here(int64_t* rows, std::span<const int32_t> distances, int64_t base,
                          std::span<const int64_t> shape, [[maybe_unused]] bool stream) {
#if TADPOLE_HAS_VECTORS && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  const int64_t count = std::ssize(distances);
  stream = stream && reinterpret_cast<uintptr_t>(rows) % 64 == 0 && count * std::ssize(shape) % 8 == 0;
  if (shape.size() == 2 && shape[1] <= INT32_MAX && count >= kLanes<int32_t>) {
    (stream ? write_pairs<true> : write_pairs<false>)(rows, distances, base, shape[1]);
    return true;
  }
  if (shape.size() == 1 && stream) {
    const hn::ScalableTag<int64_t> d;
    for (int64_t n = 0; n < count; n += kLanes<int64_t>) {
      const auto distance = hn::LoadU(hn::Rebind<int32_t, decltype(d)>(), distances.data() + n);
      hn::Stream(hn::Add(hn::PromoteTo(d, distance), hn::Set(d, base)), d, rows + n);
    }
    return true;
  }
#endif
  if (shape.size() != 1) return false;
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < distances.size(); ++n) rows[n] = base + distances[n];
  return true;
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(unravel_here);
HWY_EXPORT(unravel_to_rows_here);

void unravel(int64_t* columns, int64_t pitch, std::span<int32_t> distances, int64_t base,
             std::span<const int64_t> shape) {
  TADPOLE_DISPATCH(unravel_here)(columns, pitch, distances, base, shape);
}

bool unravel_to_rows(int64_t* rows, std::span<const int32_t> distances, int64_t base,
                     std::span<const int64_t> shape, bool stream) {
  return TADPOLE_DISPATCH(unravel_to_rows_here)(rows, distances, base, shape, stream);
}

}  // namespace tadpole::kernels
#endif
