#include "helpers/kernels/gather_rows.h"

#include "helpers/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/gather_rows.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE const std::byte* address(uintptr_t base, int64_t offset) {
  return reinterpret_cast<const std::byte*>(
      base + static_cast<uintptr_t>(offset));  // NOLINT(performance-no-int-to-ptr)
}

void copy_listed_rows(const RowGather& job) {
  const int64_t* offsets = job.offsets.data();
  const auto count = static_cast<int64_t>(job.offsets.size());
  const int64_t to_step = job.to_step;
  // Out-of-order execution overlaps the misses of short rows by itself. Longer ones are fetched ahead, as far
  // as it takes the hardware to pick up the stream.
  const int64_t prefetch_bytes = job.row_bytes > 64 ? std::min<int64_t>(job.row_bytes, 512) : 0;
  const int64_t rows_ahead = 1 + 2048 / job.row_bytes;

  with_row_copy(job.row_bytes, job.stream, [&](auto copy) HWY_ATTR {
    for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
      std::byte* to = job.to + repeat * job.to_repeat_step;
      const uintptr_t from = job.from + static_cast<uintptr_t>(repeat * job.from_repeat_step);
      int64_t row = 0;
      for (; prefetch_bytes != 0 && row + rows_ahead < count; ++row) {
        const std::byte* ahead = address(from, offsets[row + rows_ahead]);
        for (int64_t line = 0; line < prefetch_bytes; line += 64) __builtin_prefetch(ahead + line);
        copy(to + row * to_step, address(from, offsets[row]));
      }
#pragma GCC unroll 4
      for (; row < count; ++row) copy(to + row * to_step, address(from, offsets[row]));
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
    const auto* bytes = as<uint8_t>(packed);
    write_vectors(as<uint8_t>(job.to + static_cast<int64_t>(first) * job.to_step),
                  std::ssize(offsets) * job.row_bytes, true,
                  [=](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, bytes + i); });
  }
}

void gather_rows_here(const RowGather& job) {
  const bool packed_output = job.to_step == job.row_bytes && job.repeats == 1;
  if (job.stream && packed_output && job.row_bytes < kShortestStreamedRow) return stream_short_rows(job);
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
