#include "helpers/cpu/loop/gather_rows.h"

#include "array/shape_math.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/loop/gather_rows.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/assemble-inl.h"
#include "helpers/cpu/simd/stream-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// The hardware foresees the lines of a longer row by itself.
constexpr int64_t kMaxFetchedRow = 16384;

HWY_INLINE const std::byte* address(uintptr_t base, int64_t offset) {
  return reinterpret_cast<const std::byte*>(
      base + static_cast<uintptr_t>(offset));  // NOLINT(performance-no-int-to-ptr)
}

#if TADPOLE_HAS_VECTORS
/// Each line copied asks for a line of a later row, which keeps the memory busy all the time.
void copy_long_rows(const RowGather job) {
  const hn::ScalableTag<uint8_t> d;
  const int64_t count = std::ssize(job.offsets);
  const int64_t rows_ahead = ceil_div(4096, job.row_bytes);
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    const uintptr_t base = job.from + static_cast<uintptr_t>(repeat * job.from_repeat_step);
    for (int64_t row = 0; row < count; ++row) {
      std::byte* to = job.to + repeat * job.to_repeat_step + row * job.to_step;
      const std::byte* from = address(base, job.offsets.data()[row]);
      const uintptr_t ahead =
          base + static_cast<uintptr_t>(job.offsets.data()[std::min(row + rows_ahead, count - 1)]);
      auto done = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % 64);
      // The ends are exact: an ordinary store into a streamed line would cost a read of it.
      if (done != 0) std::memmove(to, from, static_cast<size_t>(done));
      for (; done + 64 <= job.row_bytes; done += 64) {
        prefetch(ahead + static_cast<uintptr_t>(done));
        for (int64_t part = 0; part < 64; part += kLanes<uint8_t>) {
          const auto bytes = hn::LoadU(d, as<uint8_t>(from) + done + part);
          if (job.stream) {
            hn::Stream(bytes, d, as<uint8_t>(to) + done + part);
          } else {
            hn::Store(bytes, d, as<uint8_t>(to) + done + part);
          }
        }
      }
      prefetch(ahead);
      prefetch(ahead + static_cast<uintptr_t>(job.row_bytes - 1));
      if (done < job.row_bytes)
        std::memmove(to + done, from + done, static_cast<size_t>(job.row_bytes - done));
    }
  }
}
#endif

/// A word may be a row of narrower elements, so `to` need not be aligned to it.
template <class D>
HWY_INLINE void store_anywhere(hn::Vec<D> words, [[maybe_unused]] D d, std::byte* to) {
#if TADPOLE_HAS_VECTORS
  const hn::Repartition<uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, words), bytes, as<uint8_t>(to));
#else
  const auto word = hn::GetLane(words);
  std::memcpy(to, &word, sizeof(word));
#endif
}

/// Rows of one word, into a contiguous output.
template <typename T>
HWY_NOINLINE void pack_words(const RowGather job, const RowPrefetcher next_repeat) {
  constexpr int64_t kBurst = RowPrefetcher::kBurst;
  constexpr int64_t kWidth = sizeof(T);
  const int64_t* offsets = job.offsets.data();
  const int64_t count = std::ssize(job.offsets);
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    const uintptr_t from = job.from + static_cast<uintptr_t>(repeat * job.from_repeat_step);
    const auto load = [=](int64_t row) HWY_ATTR {
      T word;
      std::memcpy(&word, address(from, offsets[row]), sizeof(T));
      return word;
    };
    int64_t row = 0;
    for (; row + kBurst <= count; row += kBurst) {
      next_repeat.fetch(from, row);
#pragma GCC unroll 4
      for (int64_t part = 0; part < kBurst; part += kLanesOf<AssembledTag<T>>) {
        const auto words = assemble<T>([=](int64_t n) HWY_ATTR { return load(row + part + n); });
        store_anywhere(words, AssembledTag<T>(), to + (row + part) * kWidth);
      }
    }
    for (; row < count; ++row) copy_ends<sizeof(T)>(to + row * kWidth, address(from, offsets[row]), kWidth);
  }
}

void stream_long_rows(const RowGather& job) {
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    const uintptr_t from = job.from + static_cast<uintptr_t>(repeat * job.from_repeat_step);
    for (int64_t row = 0; row < std::ssize(job.offsets); ++row) {
      stream_bytes(job.to + repeat * job.to_repeat_step + row * job.to_step,
                   address(from, job.offsets.data()[row]), job.row_bytes);
    }
  }
}

void copy_listed_rows(const RowGather& shared_job) {
  constexpr int64_t kBurst = RowPrefetcher::kBurst;
  const RowGather job = shared_job;  // the stores cannot change a copy
#if TADPOLE_HAS_VECTORS
  if (job.row_bytes >= kMinStreamedRow && job.row_bytes <= kMaxFetchedRow) return copy_long_rows(job);
#endif
  const int64_t* offsets = job.offsets.data();
  const int64_t count = std::ssize(job.offsets);
  // Out-of-order execution overlaps the misses of short rows by itself. Longer ones are fetched ahead.
  const int64_t fetched_bytes = job.row_bytes > 64 ? std::min<int64_t>(job.row_bytes, 1024) : 0;
  const int64_t rows_ahead = 1 + 2048 / job.row_bytes;
  const auto [low, high] = job.repeats > 2 && count >= kBurst && job.row_bytes <= 8
                               ? std::ranges::minmax(job.offsets)
                               : std::ranges::minmax_result<int64_t>{};
  const RowPrefetcher next_repeat(high - low, count, job.from_repeat_step + low);

  if (job.to_step == job.row_bytes) {
    if (job.row_bytes == 1) return pack_words<uint8_t>(job, next_repeat);
    if (job.row_bytes == 2) return pack_words<uint16_t>(job, next_repeat);
    if (job.row_bytes == 4) return pack_words<uint32_t>(job, next_repeat);
    if (job.row_bytes == 8) return pack_words<uint64_t>(job, next_repeat);
  }
  with_row_copy(job.row_bytes, [&, job](auto copy) HWY_ATTR {
    for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
      std::byte* to = job.to + repeat * job.to_repeat_step;
      const uintptr_t from = job.from + static_cast<uintptr_t>(repeat * job.from_repeat_step);
      int64_t row = 0;
      for (; fetched_bytes != 0 && row + rows_ahead < count; ++row) {
        prefetch_bytes(from + static_cast<uintptr_t>(offsets[row + rows_ahead]), fetched_bytes);
        copy(to + row * job.to_step, address(from, offsets[row]));
      }
#pragma GCC unroll 4
      for (; row < count; ++row) copy(to + row * job.to_step, address(from, offsets[row]));
    }
  });
}

/// Only whole cache lines stream well, so short rows are packed in a buffer first.
void stream_short_rows(const RowGather& job) {
  alignas(64) std::byte packed[8192];
  const size_t batch = sizeof(packed) / static_cast<size_t>(job.row_bytes);
  for (size_t first = 0; first < job.offsets.size(); first += batch) {
    const auto offsets = job.offsets.subspan(first, std::min(batch, job.offsets.size() - first));
    copy_listed_rows({packed, job.row_bytes, job.from, offsets, job.row_bytes});
    stream_bytes(job.to + static_cast<int64_t>(first) * job.to_step, packed,
                 std::ssize(offsets) * job.row_bytes);
  }
}

/// A few short rows, repeated many times: the repeats of each row become the list.
void gather_across_repeats(const RowGather& job) {
  constexpr int64_t kBlock = 256;
  int64_t starts[kBlock];
  for (int64_t n = 0; n < std::min(kBlock, job.repeats); ++n) starts[n] = n * job.from_repeat_step;
  for (int64_t first = 0; first < job.repeats; first += kBlock) {
    const std::span<const int64_t> block(starts, static_cast<size_t>(std::min(kBlock, job.repeats - first)));
    std::byte* to = job.to + first * job.to_repeat_step;
    for (int64_t row = 0; row < std::ssize(job.offsets); ++row) {
      const auto from = static_cast<uintptr_t>(first * job.from_repeat_step + job.offsets.data()[row]);
      copy_listed_rows({to + row * job.to_step, job.to_repeat_step, job.from + from, block, job.row_bytes});
    }
  }
}

#if TADPOLE_HAS_VECTORS
/// Where a vector holds whole repeats of both sides, as when the columns of points or boxes are reordered,
/// one permutation of its words makes them. Returns how many repeats it made, never those so near the end
/// that a load or store would pass it.
int64_t permute_repeats(const RowGather& job) {
  constexpr int64_t kWindow = kLanes<uint8_t>;
  const int64_t to_step = job.to_repeat_step;
  const int64_t from_step = job.from_repeat_step;
  if (job.repeats < 64 || job.to_step != job.row_bytes ||
      to_step != std::ssize(job.offsets) * job.row_bytes || to_step > kWindow || from_step <= 0 ||
      from_step > kWindow || (from_step | job.row_bytes) % 4 != 0) {
    return 0;
  }
  const auto is_inside = [&](int64_t offset) {
    return offset >= 0 && offset <= from_step - job.row_bytes && offset % 4 == 0;
  };
  if (job.offsets.empty() || !std::ranges::all_of(job.offsets, is_inside)) return 0;

  const int64_t group = kWindow / std::max(to_step, from_step);
  alignas(64) int32_t places[kWindow / 4] = {};
  for (int64_t repeat = 0, n = 0; repeat < group; ++repeat) {
    for (const int64_t offset : job.offsets) {
      for (int64_t byte = 0; byte < job.row_bytes; byte += 4)
        places[n++] = static_cast<int32_t>((repeat * from_step + offset + byte) / 4);
    }
  }
  const hn::ScalableTag<uint8_t> bytes;
  const hn::ScalableTag<int32_t> words;
  const auto order = hn::SetTableIndices(words, places);
  const int64_t groups = (job.repeats - ceil_div(kWindow, std::min(to_step, from_step))) / group;
  std::byte* const to = job.to;
  const uintptr_t from = job.from;
  for (int64_t first = 0; first < groups * group; first += group) {
    const auto loaded = hn::BitCast(words, hn::LoadU(bytes, as<uint8_t>(address(from, first * from_step))));
    store_anywhere(hn::TableLookupLanes(loaded, order), words, to + first * to_step);
  }
  return groups * group;
}
#endif

void gather_rows_here(const RowGather& whole) {
  RowGather job = whole;
#if TADPOLE_HAS_VECTORS
  const int64_t done = permute_repeats(job);
  job.to += done * job.to_repeat_step;
  job.from += static_cast<uintptr_t>(done * job.from_repeat_step);
  job.repeats -= done;
#endif
  if (job.repeats >= 32 && job.offsets.size() < 8 && job.row_bytes <= 16 &&
      std::abs(job.from_repeat_step) <= 128) {
    return gather_across_repeats(job);
  }
  const bool packed_output = job.to_step == job.row_bytes && job.repeats == 1;
  if (job.stream && packed_output && job.row_bytes < kMinStreamedRow) return stream_short_rows(job);
  if (job.stream && job.row_bytes > kMaxFetchedRow) return stream_long_rows(job);
  copy_listed_rows(job);
}

void choose_rows_here(const RowChoice& choice, std::span<int64_t> offsets) {
  const auto fill = [choice, offsets](int64_t mask_step) HWY_ATTR {
    int64_t offset = choice.first;
    int64_t jump = choice.jump;
    TADPOLE_INDEPENDENT_ITERATIONS
    for (size_t n = 0; n < offsets.size(); ++n, offset += choice.step, jump += choice.extra_step) {
      offsets[n] =
          offset + (jump & -static_cast<int64_t>(choice.mask[static_cast<int64_t>(n) * mask_step] == 0));
    }
  };
  if (choice.mask_step == 1) return fill(1);
  fill(choice.mask_step);
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(gather_rows_here);
HWY_EXPORT(choose_rows_here);

void gather_rows(const RowGather& job) {
  TADPOLE_DISPATCH(gather_rows_here)(job);
}

void choose_rows(const RowChoice& choice, std::span<int64_t> offsets) {
  TADPOLE_DISPATCH(choose_rows_here)(choice, offsets);
}

}  // namespace tadpole::kernels
#endif
