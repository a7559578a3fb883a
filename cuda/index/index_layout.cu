#include "cuda/index/index_layout.cuh"

namespace tadpole::cuda {
namespace {

Shape zeros(int count) {
  Shape result;
  for (int n = 0; n < count; ++n) result.push_back(0);
  return result;
}

}  // namespace

IndexLayout IndexLayout::of_slices(const NDArray& x, const NDArray& indices, int axis) {
  return {splice(x.shape(), axis, axis + 1, indices.shape()),
          splice(x.strides(), axis, axis + 1, zeros(indices.rank())),
          splice(zeros(x.rank()), axis, axis + 1, indices.strides()),
          {x.shape()[axis]},
          {x.strides()[axis]}};
}

IndexLayout IndexLayout::of_elements(const NDArray& x, const NDArray& indices, int axis) {
  return {indices.shape(),
          splice(x.strides(), axis, axis + 1, {0}),
          indices.strides(),
          {x.shape()[axis]},
          {x.strides()[axis]}};
}

IndexLayout IndexLayout::of_tuples(const NDArray& x, const NDArray& indices, int batch_dims) {
  const int listed = indices.rank() - 1;
  const int last = batch_dims + static_cast<int>(indices.shape().back());
  return {splice(x.shape(), 0, last, indices.shape().axes(0, listed)),
          splice(x.strides(), batch_dims, last, zeros(listed - batch_dims)),
          splice(zeros(x.rank()), 0, last, indices.strides().axes(0, listed)),
          x.shape().axes(batch_dims, last),
          x.strides().axes(batch_dims, last),
          indices.strides().back()};
}

IndexOffsets IndexLayout::index_offsets(const NDArray& indices, int64_t unit, int32_t* seen_bad) const {
  IndexOffsets result{.starts = walk_over(shape, x_strides, unit),
                      .tuples = Operand(indices.view(shape, index_strides)),
                      .type = indices.dtype(),
                      .wraps = is_signed_integer(indices.dtype()) && !allows_outside,
                      .depth = bounds.rank(),
                      .part_step = part_stride * indices.item_size(),
                      .bounds = {},
                      .steps = {},
                      .seen_bad = seen_bad};
  for (int part = 0; part < bounds.rank(); ++part) {
    result.bounds[part] = bounds[part];
    result.steps[part] = indexed_strides[part] * unit;
  }
  return result;
}

Walk walk_over(const Shape& shape, const Shape& strides, int64_t unit) {
  Shape steps = strides;
  for (int64_t& step : steps) step *= unit;
  return Walk(NDArray::placeholder(DataType::kUInt8, shape).view(shape, steps));
}

}  // namespace tadpole::cuda
