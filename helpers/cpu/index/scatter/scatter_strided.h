// The scatter loops for single elements and for short or strided rows. They gain nothing from SIMD, so they
// are built once for all targets.
#pragma once

#include <array>
#include <cstring>

#include "helpers/cpu/index/scatter/scatter_combiners.h"
#include "helpers/cpu/index/scatter/scatter_rows.h"
#include "helpers/cpu/simd/prefetch.h"

namespace tadpole::kernels {

/// Whether most updates go where the one before did, judging by a few.
inline bool has_long_runs(std::span<const int64_t> offsets) {
  constexpr size_t kSamples = 16;
  const size_t step = offsets.size() / kSamples;
  size_t repeated = 0;
  for (size_t n = 0; step >= 8 && n < kSamples; ++n) {
    repeated += offsets[n * step] == offsets[n * step + 1] ? 1 : 0;
  }
  return repeated >= 3 * kSamples / 4;
}

/// The value stays in a register for as long as the destination is the same.
template <typename Combiner>
void combine_runs(std::byte* to, std::span<const int64_t> offsets, const std::byte* from, int64_t from_step) {
  for (int64_t n = 0; n < std::ssize(offsets);) {
    const int64_t offset = offsets.data()[n];
    auto value = *as<typename Combiner::Target>(to + offset);
    do {
      value = Combiner::combine(value, *as<typename Combiner::Update>(from + n * from_step));
    } while (++n < std::ssize(offsets) && offsets.data()[n] == offset);
    *as<typename Combiner::Target>(to + offset) = value;
  }
}

/// For contiguous rows of Count to 2 * Count elements. Both ends are read before either is written, so they
/// may overlap.
template <typename Combiner, int64_t Count>
[[gnu::noinline]] void combine_ends(const RowScatter& shared_job) {
  using T = typename Combiner::Target;
  using Part = std::array<T, Count>;
  constexpr int64_t kAhead = 24;
  const RowScatter job = shared_job;  // the stores cannot change a copy
  const auto combined = [](const std::byte* to, const std::byte* from) {
    Part part;
    for (int64_t n = 0; n < Count; ++n) part[n] = Combiner::combine(as<T>(to)[n], as<T>(from)[n]);
    return part;
  };
  const int64_t* offsets = job.to_offsets.data();
  const int64_t count = std::ssize(job.to_offsets);
  const int64_t tail = (job.cols - Count) * int64_t{sizeof(T)};
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    const std::byte* from = job.from + repeat * job.from_repeat_step;
    for (int64_t n = 0; n < count; ++n) {
      const auto ahead = reinterpret_cast<uintptr_t>(to + offsets[std::min(n + kAhead, count - 1)]);
      prefetch(ahead);
      prefetch(ahead + static_cast<uintptr_t>(tail) + sizeof(Part) - 1);
      std::byte* row = to + offsets[n];
      const std::byte* updates = from + job.from_offset(n);
      const Part first = combined(row, updates);
      const Part last = combined(row + tail, updates + tail);
      std::memcpy(row, &first, sizeof(Part));
      std::memcpy(row + tail, &last, sizeof(Part));
    }
  }
}

/// For contiguous rows of two elements or more, and under a cache line.
template <typename Combiner, int64_t Count = 2>
void combine_short_rows(const RowScatter& job) {
  if constexpr (2 * Count * sizeof(typename Combiner::Target) < 64) {
    if (job.cols > 2 * Count) return combine_short_rows<Combiner, 2 * Count>(job);
  }
  combine_ends<Combiner, Count>(job);
}

template <typename Combiner>
[[gnu::noinline]] void scatter_strided(const RowScatter& shared_job) {
  const RowScatter job = shared_job;  // the stores cannot change a copy
  const auto combine = [](std::byte* to, const std::byte* from) {
    auto* target = as<typename Combiner::Target>(to);
    *target = Combiner::combine(*target, *as<typename Combiner::Update>(from));
  };
  const int64_t* offsets = job.to_offsets.data();
  const int64_t count = std::ssize(job.to_offsets);
  const bool elements_in_step = job.cols == 1 && job.from_offsets == nullptr;
  const bool runs = elements_in_step && has_long_runs(job.to_offsets);
  const bool fetches = job.exceeds_cache;
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    const std::byte* from = job.from + repeat * job.from_repeat_step;
    int64_t n = 0;
    if (runs) {
      combine_runs<Combiner>(to, job.to_offsets, from, job.from_step);
    } else if (elements_in_step) {
      for (; n + kLoadsAhead <= count; n += kLoadsAhead) {
        if (constexpr int64_t kAhead = 32; fetches && n + kAhead + kLoadsAhead <= count) {
          for (int k = 0; k < kLoadsAhead; ++k)
            prefetch(reinterpret_cast<uintptr_t>(to + offsets[n + kAhead + k]));
        }
        int64_t group[kLoadsAhead];
        for (int k = 0; k < kLoadsAhead; ++k) group[k] = offsets[n + k];
        for (const int64_t offset : group) combine(to + offset, std::exchange(from, from + job.from_step));
      }
      for (; n < count; ++n) combine(to + offsets[n], std::exchange(from, from + job.from_step));
    } else if (job.cols == 1 && !fetches) {
      for (; n + kLoadsAhead <= count; n += kLoadsAhead) {
        int64_t group[kLoadsAhead];
        typename Combiner::Update updates[kLoadsAhead];
        for (int k = 0; k < kLoadsAhead; ++k) {
          group[k] = offsets[n + k];
          updates[k] = *as<typename Combiner::Update>(from + job.from_offsets[n + k]);
        }
        for (int k = 0; k < kLoadsAhead; ++k)
          combine(to + group[k], reinterpret_cast<std::byte*>(updates + k));
      }
      for (; n < count; ++n) combine(to + offsets[n], from + job.from_offsets[n]);
    } else {
      for (int64_t next = offsets[0]; n < count; ++n) {
        prefetch(reinterpret_cast<uintptr_t>(to + offsets[std::min(n + 24, count - 1)]));
        std::byte* row = to + std::exchange(next, offsets[std::min(n + 1, count - 1)]);
        const std::byte* updates = from + job.from_offset(n);
        for (int64_t col = 0; col < job.cols; ++col) {
          combine(row + col * job.to_col_step, updates + col * job.from_col_step);
        }
      }
    }
  }
}

}  // namespace tadpole::kernels
