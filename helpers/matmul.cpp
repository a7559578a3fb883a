#include "helpers/matmul.h"

#include "array/shape_math.h"
#include "array/tad.h"
#include "helpers/dispatch.h"

namespace tadpole::helpers {
namespace {

/// A stack of matrices as one tall matrix, if its strides allow.
std::optional<NDArray> stacked(const NDArray& matrices) {
  const int last = matrices.rank() - 1;
  const Shape shape{element_count(matrices.shape().axes(0, last)), matrices.shape()[last]};
  const std::optional<Shape> strides = reshaped_strides(matrices.shape(), matrices.strides(), shape);
  return strides ? std::optional(matrices.view(shape, *strides)) : std::nullopt;
}

}  // namespace

void matmul(const NDArray& a, const NDArray& b, const NDArray& out, bool allow_tf32) {
  if (out.size() == 0) return;
  const int row_axis = out.rank() - 2;
  if (row_axis > 0 && b.size() > 0 && OffsetGrid(b, axis_range(0, row_axis)).uniform_step() == 0) {
    // One b for the whole batch makes one large product of many small ones.
    const std::optional<NDArray> tall_a = stacked(a);
    const std::optional<NDArray> tall_out = stacked(out);
    if (tall_a && tall_out) {
      return batched_matmul(*tall_a,
                            b.view(b.shape().axes(row_axis, b.rank()), b.strides().axes(row_axis, b.rank())),
                            *tall_out, allow_tf32);
    }
  }
  batched_matmul(a, b, out, allow_tf32);
}

}  // namespace tadpole::helpers
