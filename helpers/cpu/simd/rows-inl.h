// Building blocks of a RowsKernel.
#if defined(TADPOLE_KERNELS_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_ROWS_INL_H
#undef TADPOLE_KERNELS_ROWS_INL_H
#else
#define TADPOLE_KERNELS_ROWS_INL_H
#endif

#include "helpers/cpu/simd/rows_kernel.h"
#include "helpers/cpu/simd/stream-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// The shortest_row of a kernel that uses write_row.
template <typename T>
inline constexpr int64_t kMinVectorRow = 64 / sizeof(T);

/// One input, row by row. Of a repeated value it makes the `Copies` that a loop reads at once.
template <typename T, int64_t Copies = kLanes<T>>
class RowReader {
 public:
  HWY_INLINE RowReader(const Run& run, const Rows& rows, size_t index)
      : first_(run.in[index]), step_(rows.in_steps[index]) {}

  /// Valid until the next call.
  HWY_INLINE RunInput operator[](int64_t row) {
    const std::byte* data = first_.data + row * step_;
    if (!first_.is_repeated()) return {data, -1};
    const hn::ScalableTag<Bits> d;
    const auto value = hn::Set(d, *as<Bits>(data));
    for (int64_t i = 0; i < Copies; i += kLanes<Bits>) hn::Store(value, d, copies_ + i);
    return {reinterpret_cast<const std::byte*>(copies_), 0};
  }

 private:
  using Bits = hwy::UnsignedFromSize<sizeof(T)>;

  HWY_ALIGN Bits copies_[Copies];
  RunInput first_;
  int64_t step_;
};

/// Stores make(d, i) at out + i over [0, count). With `stream`, a long row bypasses the cache. Otherwise each
/// end takes one whole vector. Those are made first, since the output may be an input. A `make` that loads
/// nothing gains nothing from batches.
template <bool Batched = kHasWideVectors, typename T, typename Make>
HWY_INLINE void write_row(T* out, int64_t count, bool stream, const Make& make) {
  const hn::ScalableTag<T> d;
  const auto store = [&](auto part, int64_t i) HWY_ATTR { hn::StoreU(make(part, i), part, out + i); };
  if (count < kLanes<T>) return for_each_partial_vector(d, 0, count, store);
  const bool is_long = count >= 16 * kLanes<T>;
  if (TADPOLE_HAS_VECTORS && stream && is_long) return stream_vectors<Batched>(out, count, make);
  const int64_t last = count - kLanes<T>;
  const auto head = make(d, 0);
  const auto tail = make(d, last);
  int64_t i = kLanes<T>;
  if (is_long) i -= static_cast<int64_t>(reinterpret_cast<uintptr_t>(out) / sizeof(T) % kLanes<T>);
#pragma GCC unroll 2
  for (; i < last; i += kLanes<T>) store(d, i);
  hn::StoreU(head, d, out);
  hn::StoreU(tail, d, out + last);
}

/// Calls body(out, x, y) for each row of a kernel whose two inputs hold T.
template <typename T, int64_t Copies = kLanes<T>, typename Body>
HWY_INLINE void for_each_row_pair(const Run& run, const Rows& rows, const Body& body) {
  RowReader<T, Copies> x(run, rows, 0);
  RowReader<T, Copies> y(run, rows, 1);
  std::byte* const out = run.out;
  const int64_t out_step = rows.out_step;
  for (int64_t row = 0, count = rows.count; row < count; ++row) body(out + row * out_step, x[row], y[row]);
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
