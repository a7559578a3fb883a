// Loops that write long runs past the cache.
#if defined(TADPOLE_KERNELS_STREAM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_STREAM_INL_H
#undef TADPOLE_KERNELS_STREAM_INL_H
#else
#define TADPOLE_KERNELS_STREAM_INL_H
#endif

#include "helpers/cpu/simd/interleaving.h"
#include "helpers/cpu/simd/vectors-inl.h"

#include <atomic>

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Batches lengthen every kernel, so the targets with narrow vectors do without them.
inline constexpr bool kHasWideVectors = kLanes<uint8_t> >= 32;

template <typename T>
inline constexpr int64_t kBatch = 4 * kLanes<T>;

/// Calls store(make(d, i), i) for a batch of vectors, and makes them all first. A load waits for an earlier
/// store to the same place in any 4 KB page, so an output just after an input would otherwise stall each one.
template <typename T, typename Make, typename Store>
HWY_INLINE void write_batch(int64_t i, const Make& make, const Store& store) {
  const hn::ScalableTag<T> d;
  const auto first = make(d, i);
  const auto second = make(d, i + kLanes<T>);
  const auto third = make(d, i + 2 * kLanes<T>);
  const auto fourth = make(d, i + 3 * kLanes<T>);
  store(first, i);
  store(second, i + kLanes<T>);
  store(third, i + 2 * kLanes<T>);
  store(fourth, i + 3 * kLanes<T>);
}

/// Stores make(d, i) at out + i past the cache, for the whole cache lines in [0, count). It leaves the two
/// ends to write_end(begin, end), since an ordinary store into a streamed line would cost a read of it.
template <bool Batched, typename T, typename Make, typename WriteEnd>
HWY_INLINE void stream_lines(T* out, int64_t count, const Make& make, const WriteEnd& write_end) {
  constexpr int64_t kLine = 64 / sizeof(T);
  const hn::ScalableTag<T> d;
  const auto store = [=](auto value, int64_t at) HWY_ATTR {
#if TADPOLE_HAS_VECTORS
    hn::Stream(value, d, out + at);
    // A line leaves the core only when it is whole, so the compiler must keep the stores in order.
    std::atomic_signal_fence(std::memory_order_seq_cst);
#else
    hn::Store(value, d, out + at);
#endif
  };
  const int64_t begin =
      std::min(count, static_cast<int64_t>(-reinterpret_cast<uintptr_t>(out) % 64 / sizeof(T)));
  const int64_t end = begin + ((count - begin) & -kLine);
  if (begin != 0) write_end(0, begin);
  int64_t rest = begin;
  if constexpr (Batched) {
    constexpr int64_t kMinInterleaved = (32 << 10) / sizeof(T);
    const int log_parts = count >= kMinInterleaved && kInterleavingPays ? 2 : 0;
    const int64_t part = ((end - begin) >> log_parts) & -kBatch<T>;
    rest += part << log_parts;
    for (int64_t first = begin; first < begin + part; first += kBatch<T>) {
      for (int64_t i = first; i < rest; i += part) write_batch<T>(i, make, store);
    }
  }
  for (int64_t i = rest; i < end; i += kLanes<T>) store(make(d, i), i);
  if (end != count) write_end(end, count);
}

/// As stream_lines, with ends of one lane at a time.
template <bool Batched, typename T, typename Make>
HWY_INLINE void stream_vectors(T* out, int64_t count, const Make& make) {
  stream_lines<Batched>(out, count, make, [&](int64_t begin, int64_t end) HWY_ATTR {
    const hn::CappedTag<T, 1> one;
#pragma GCC unroll 1
    for (int64_t i = begin; i < end; ++i) hn::StoreU(make(one, i), one, out + i);
  });
}

/// memcpy past the cache, for ranges that are disjoint or equal.
[[gnu::noinline]] inline void stream_bytes(std::byte* to, const std::byte* from, int64_t bytes) {
  const auto load = [=](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, as<uint8_t>(from) + i); };
  stream_lines<kHasWideVectors>(as<uint8_t>(to), bytes, load, [=](int64_t begin, int64_t end) HWY_ATTR {
    std::memmove(to + begin, from + begin, static_cast<size_t>(end - begin));
  });
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
