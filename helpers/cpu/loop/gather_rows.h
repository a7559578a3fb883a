#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tadpole::kernels {

/// Copies the row at address `from + offsets[n]` to `to + n * to_step`. All distances are in bytes.
struct RowGather {
  std::byte* to;
  int64_t to_step;
  uintptr_t from;  ///< A number, because the rows may belong to different arrays.
  std::span<const int64_t> offsets;
  int64_t row_bytes = 0;
  bool stream = false;

  // The whole is done `repeats` times, with both sides moved along.
  int64_t repeats = 1;
  int64_t to_repeat_step = 0;
  int64_t from_repeat_step = 0;
};

void gather_rows(const RowGather& job);

/// offsets[n] = first + n * step, plus `jump + n * extra_step` where mask[n * mask_step] is 0.
struct RowChoice {
  const uint8_t* mask;
  int64_t mask_step;
  int64_t first;
  int64_t step;
  int64_t jump;
  int64_t extra_step;
};

void choose_rows(const RowChoice& choice, std::span<int64_t> offsets);

}  // namespace tadpole::kernels
