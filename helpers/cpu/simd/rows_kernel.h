// Element-wise kernels that take many rows in one call, so that short rows and broadcasts need no buffer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

struct RunInput {
  /// The address of element i. That of a repeated value is the same for every i.
  template <typename T>
  const T* at(int64_t i) const {
    return reinterpret_cast<const T*>(data) + (i & index_mask);
  }

  bool is_repeated() const { return index_mask == 0; }

  const std::byte* data;
  int64_t index_mask;  ///< All ones for contiguous elements, 0 for one repeated value: one loop serves both.
};

/// A stretch of elements, contiguous in the output. An input may be the output itself.
struct Run {
  std::byte* out;
  std::array<RunInput, 3> in;
  int64_t count;
  bool stream;  ///< Stores may bypass the cache.
};

/// Does a Run `count` times, with each operand moved on by its step in bytes.
struct Rows {
  int64_t count = 1;
  int64_t out_step = 0;
  std::array<int64_t, 3> in_steps = {};
};

/// An element-wise kernel. It reads a single element of a repeated input in each row.
struct RowsKernel {
  void operator()(const Run& run, const Rows& rows = {}) const { apply(run, rows); }

  void (*apply)(const Run&, const Rows&);
  int64_t shortest_row;  ///< Rows of fewer elements are quicker packed together first.
};

}  // namespace tadpole::kernels
