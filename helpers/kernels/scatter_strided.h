// The scatter loop for single elements and for short or strided rows. It gains nothing from SIMD, so it is
// built once for all targets.
#pragma once

#include "helpers/kernels/dispatch.h"
#include "helpers/kernels/prefetch.h"
#include "helpers/kernels/scatter_rows.h"

namespace tadpole::kernels {

template <typename Join>
[[gnu::noinline]] void scatter_strided(const RowScatter& shared_job) {
  const RowScatter job = shared_job;  // the stores cannot change a copy
  const auto join = [](std::byte* to, const std::byte* from) {
    auto* target = as<typename Join::Target>(to);
    *target = Join::join(*target, *as<typename Join::Update>(from));
  };
  const int64_t* offsets = job.to_offsets.data();
  const int64_t count = std::ssize(job.to_offsets);
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    const std::byte* from = job.from + repeat * job.from_repeat_step;
    if (job.cols == 1 && job.from_offsets == nullptr) {
#pragma GCC unroll 2
      for (int64_t n = 0; n < count; ++n) join(to + offsets[n], from + n * job.from_step);
    } else if (job.cols == 1) {
      for (int64_t n = 0; n < count; ++n) join(to + offsets[n], from + job.from_offsets[n]);
    } else {
      for (int64_t n = 0; n < count; ++n) {
        prefetch_bytes(reinterpret_cast<uintptr_t>(to + offsets[std::min(n + 16, count - 1)]), 1);
        std::byte* row = to + offsets[n];
        const std::byte* updates = from + job.from_offset(n);
        for (int64_t col = 0; col < job.cols; ++col) {
          join(row + col * job.to_col_step, updates + col * job.from_col_step);
        }
      }
    }
  }
}

}  // namespace tadpole::kernels
