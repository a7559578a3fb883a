#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// Where a rectangle of elements lies. Steps are in bytes.
struct Plane {
  std::byte* at(int64_t row, int64_t col) const { return data + row * row_step + col * col_step; }
  Plane from(int64_t row, int64_t col) const { return {at(row, col), row_step, col_step}; }

  std::byte* data;
  int64_t row_step;
  int64_t col_step;
};

/// Copies between planes that are disjoint or the same. `stream` allows stores that bypass the cache.
using CopyRectangle = void (*)(Plane to, Plane from, int64_t rows, int64_t cols, bool stream);

CopyRectangle copy_rectangle_kernel(int64_t width);

}  // namespace tadpole::kernels
