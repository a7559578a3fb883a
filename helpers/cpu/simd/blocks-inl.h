// Element-wise kernels written for one element, in loops of a fixed length that the compiler vectorises. They
// serve where types change width or Highway lacks the instruction.
#if defined(TADPOLE_KERNELS_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_BLOCKS_INL_H
#undef TADPOLE_KERNELS_BLOCKS_INL_H
#else
#define TADPOLE_KERNELS_BLOCKS_INL_H
#endif

#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

inline constexpr int64_t kBlock = 64;

/// Writes elements [begin, end), a whole number of blocks, from `out` on.
using BlockLoop = void (*)(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end);

template <typename Out, typename In, Out (*Function)(In, In)>
HWY_NOINLINE void block_loop(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end) {
  for (int64_t first = begin; first < end; first += kBlock) {
    Out* results = as<Out>(out) + (first - begin);
    const In* left = x.at<In>(first);
    const In* right = y.at<In>(first);
    TADPOLE_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < kBlock; ++i) results[i] = Function(left[i], right[i]);
  }
}

/// Covers a run of any length with whole blocks, so that no loop needs a tail of its own.
template <size_t OutWidth, size_t InWidth>
HWY_INLINE void run_blocks(const Run& run, BlockLoop loop) {
  const auto count = static_cast<size_t>(run.count);
  if (count % kBlock == 0) return loop(run.out, run.in[0], run.in[1], 0, run.count);
  HWY_ALIGN std::byte last[kBlock * OutWidth];
  if (run.count > kBlock) {
    // The last block overlaps the one before. It is computed first, since the output may be an input.
    loop(last, run.in[0], run.in[1], run.count - kBlock, run.count);
    loop(run.out, run.in[0], run.in[1], 0, run.count - run.count % kBlock);
    std::memcpy(run.out + (count - kBlock) * OutWidth, last, sizeof(last));
    return;
  }
  HWY_ALIGN std::byte padded[2][kBlock * InWidth] = {};
  for (size_t side = 0; side < 2; ++side) std::memcpy(padded[side], run.in[side].data, count * InWidth);
  loop(last, {padded[0], -1}, {padded[1], -1}, 0, kBlock);
  std::memcpy(run.out, last, count * OutWidth);
}

template <size_t OutWidth, size_t InWidth>
void run_rows_in_blocks(const Run& run, const Rows& rows, BlockLoop loop);

/// Computes a few cache lines at a time, and stores them past the cache. The two ends take ordinary stores.
template <size_t Width>
HWY_NOINLINE void stream_blocks(std::byte* out, RunInput x, RunInput y, int64_t count, BlockLoop loop) {
  constexpr int64_t kWidth = Width;
  constexpr int64_t kBytes = 512;
  constexpr uintptr_t kAhead = 2048;
  const auto from = [](RunInput in, int64_t i) {
    return RunInput{in.data + (i & in.index_mask) * kWidth, in.index_mask};
  };
  const auto write_end = [&](int64_t begin, int64_t end) HWY_ATTR {
    if (begin == end) return;
    run_rows_in_blocks<Width, Width>(
        {out + begin * kWidth, {from(x, begin), from(y, begin)}, end - begin, false}, {}, loop);
  };
  const hn::ScalableTag<uint8_t> d;
  auto i = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(out) % 64 / Width);
  write_end(0, i);
  for (; i + kBytes / kWidth <= count; i += kBytes / kWidth) {
    for (uintptr_t byte = kAhead; byte < kAhead + kBytes; byte += 64) {
      prefetch(reinterpret_cast<uintptr_t>(from(x, i).data) + byte);
      prefetch(reinterpret_cast<uintptr_t>(from(y, i).data) + byte);
    }
    HWY_ALIGN std::byte lines[kBytes];
    loop(lines, x, y, i, i + kBytes / kWidth);
    for (int64_t byte = 0; byte < kBytes; byte += kLanes<uint8_t>)
      hn::Stream(hn::Load(d, as<uint8_t>(lines) + byte), d, as<uint8_t>(out) + i * kWidth + byte);
  }
  write_end(i, count);
}

template <size_t OutWidth, size_t InWidth>
HWY_NOINLINE void run_rows_in_blocks(const Run& run, const Rows& rows, BlockLoop loop) {
  const int64_t count = run.count;
  [[maybe_unused]] const bool stream = run.stream && count * int64_t{OutWidth} >= kMinStreamedRow;
  for_each_row_pair<hwy::UnsignedFromSize<InWidth>, kBlock>(
      run, rows, [=](std::byte* out, RunInput x, RunInput y) HWY_ATTR {
        if constexpr (OutWidth == InWidth && TADPOLE_HAS_VECTORS) {
          if (stream) return stream_blocks<OutWidth>(out, x, y, count, loop);
        }
        run_blocks<OutWidth, InWidth>({out, {x, y}, count, false}, loop);
      });
}

/// out = Function(in[0], in[1]).
template <typename Out, typename In, Out (*Function)(In, In)>
void map_blocks(const Run& run, const Rows& rows) {
  run_rows_in_blocks<sizeof(Out), sizeof(In)>(run, rows, block_loop<Out, In, Function>);
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
