#include "conformance/oracles/index_oracle.h"

#include "conformance/axes.h"
#include "conformance/numbers.h"

namespace conformance::oracle {
namespace {

int64_t index_from_start(const Tensor& indices, int64_t position, int64_t bound) {
  const int64_t index = integer_at(indices, position);
  return index < 0 ? index + bound : index;
}

Dims slice_positions(const Dims& x_shape, const Tensor& indices, int64_t axis) {
  const int64_t outer_count = element_count(axes_of(x_shape, 0, axis));
  const int64_t inner_count = element_count(axes_of(x_shape, axis + 1));
  Dims positions;
  for (int64_t outer = 0; outer < outer_count; ++outer) {
    for (int64_t i = 0; i < indices.size(); ++i) {
      const int64_t slice = outer * x_shape[axis] + index_from_start(indices, i, x_shape[axis]);
      for (int64_t inner = 0; inner < inner_count; ++inner) positions.push_back(slice * inner_count + inner);
    }
  }
  return positions;
}

Dims element_positions(const Dims& x_shape, const Tensor& indices, int64_t axis) {
  Dims strides = c_order_strides(x_shape);
  const int64_t step = strides[axis];
  strides[axis] = 0;
  Dims positions;
  for_each_offset(indices.shape(), strides, [&](int64_t offset) {
    positions.push_back(offset + step * index_from_start(indices, std::ssize(positions), x_shape[axis]));
  });
  return positions;
}

Dims nd_positions(const Dims& x_shape, const Tensor& indices, int64_t batch_dims) {
  const int64_t depth = indices.shape().back();
  const int64_t per_batch = element_count(axes_of(indices.shape(), batch_dims, indices.rank() - 1));
  const int64_t inner_count = element_count(axes_of(x_shape, batch_dims + depth));
  Dims positions;
  for (int64_t tuple = 0; tuple < indices.size() / depth; ++tuple) {
    int64_t slice = tuple / per_batch;
    for (int64_t i = 0; i < depth; ++i) {
      const int64_t bound = x_shape[batch_dims + i];
      slice = slice * bound + index_from_start(indices, tuple * depth + i, bound);
    }
    for (int64_t inner = 0; inner < inner_count; ++inner) positions.push_back(slice * inner_count + inner);
  }
  return positions;
}

}  // namespace

Dims addressed_shape(const Addressing& addressing) {
  const auto& [form, x_shape, indices_shape, axis] = addressing;
  if (form == Form::kSlices) return replace_axis(x_shape, axis, indices_shape);
  if (form == Form::kElements) return indices_shape;
  return joined(axes_of(indices_shape, 0, std::ssize(indices_shape) - 1),
                axes_of(x_shape, axis + indices_shape.back()));
}

Dims index_bounds(const Addressing& addressing) {
  const auto& [form, x_shape, indices_shape, axis] = addressing;
  return axes_of(x_shape, axis, axis + (form == Form::kNd ? indices_shape.back() : 1));
}

std::optional<std::vector<std::string>> first_bad_index(const Addressing& addressing, const Tensor& indices) {
  const Dims bounds = index_bounds(addressing);
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t bound = bounds[i % bounds.size()];
    const int64_t index = integer_at(indices, i);
    if (index >= -bound && index < bound) continue;
    const std::string where = indices.rank() == 0 ? "" : to_string(coordinates_of(i, indices.shape()));
    const std::string value =
        indices.type() == kUInt64 ? std::to_string(indices.bits(i)) : std::to_string(index);
    std::vector<std::string> words{"indices" + where + " is " + value + ";"};
    if (bound > 0) words.push_back("expected " + std::to_string(-bound) + " to " + std::to_string(bound - 1));
    return words;
  }
  return std::nullopt;
}

Dims addressed_positions(const Addressing& addressing, const Tensor& indices) {
  if (addressing.form == Form::kSlices) return slice_positions(addressing.x_shape, indices, addressing.axis);
  if (addressing.form == Form::kElements)
    return element_positions(addressing.x_shape, indices, addressing.axis);
  return nd_positions(addressing.x_shape, indices, addressing.axis);
}

Tensor take(const Tensor& x, const Dims& positions, const Dims& shape) {
  Tensor result(x.type(), shape);
  for (int64_t i = 0; i < result.size(); ++i) result.set(i, x, positions.at(i));
  return result;
}

}  // namespace conformance::oracle
