#include "helpers/tile_kernels.h"

#include "helpers/cpu/elementwise/arithmetic.h"
#include "helpers/cpu/elementwise/compare.h"
#include "helpers/cpu/elementwise/functions.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/mask/blend.h"

namespace tadpole::helpers {
namespace {

bool all_hold(Inputs inputs, DataType type) {
  return std::ranges::all_of(inputs, [&](const NDArray* input) { return input->dtype() == type; });
}

}  // namespace

kernels::RowsKernel compare_kernel(Comparison comparison, Inputs inputs, DataType /*result*/) {
  const DataType type = inputs[0]->dtype();
  return all_hold(inputs, type) ? kernels::compare_kernel(comparison, type) : kernels::RowsKernel{};
}

kernels::RowsKernel arithmetic_kernel(Arithmetic operation, Inputs inputs, DataType result) {
  if (!all_hold(inputs, result) || (divides(operation) && !is_float(result))) return {};
  return kernels::arithmetic_kernel(operation, result);
}

kernels::RowsKernel unary_kernel(Unary function, DataType result) {
  return kernels::unary_kernel(function, result);
}

kernels::RowsKernel where_kernel(Inputs inputs, DataType result) {
  if (inputs[0]->item_size() != 1 || !all_hold(inputs.subspan(1), result)) return {};
  return kernels::blend_kernel(size_of(result));
}

void pack_box(std::byte* to, std::byte* from, DataType dtype, const Shape& box, const Shape& strides) {
  const int last = box.rank() - 1;
  const int64_t width = size_of(dtype);
  const int64_t rows = last > 0 ? box[last - 1] : 1;
  if (element_count(box) != rows * box[last])
    return cpu::copy(NDArray::wrap(from, dtype, box, strides), NDArray::wrap(to, dtype, box));
  const cpu::Plane source{from, last > 0 ? strides[last - 1] * width : 0, strides[last] * width};
  kernels::copy_rectangle_kernel(width)(cpu::packed_plane(to, box[last], width), source, rows, box[last],
                                        false);
}

}  // namespace tadpole::helpers
