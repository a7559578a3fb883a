#include "conformance/oracles/index_oracle.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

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

template <typename Real>
Real float_mean(const std::vector<long double>& terms) {
  const auto mean_times = [&](Real scale) {
    Real sum = -0.0;
    for (const long double term : terms) sum += static_cast<Real>(term) * scale;
    return sum / static_cast<Real>(terms.size());
  };
  if (const Real mean = mean_times(1); std::isfinite(mean)) return mean;
  const Real scaled = mean_times(0x1p-64);
  if (!std::isfinite(scaled)) return scaled;
  return std::clamp(scaled * Real{0x1p64}, std::numeric_limits<Real>::lowest(),
                    std::numeric_limits<Real>::max());
}

long double integer_mean(const std::vector<long double>& terms) {
  __extension__ using Wide = __int128;
  Wide sum = 0;
  for (const long double term : terms) sum += static_cast<Wide>(term);
  const Wide count = std::ssize(terms);
  const Wide floor = sum / count - (sum % count < 0 ? 1 : 0);
  return static_cast<long double>(floor);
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

Dims positions_or_none(const Addressing& addressing, const Tensor& indices) {
  const auto& [form, x_shape, indices_shape, axis] = addressing;
  const Dims bounds = index_bounds(addressing);
  Tensor inside(kInt64, indices.shape());
  std::vector<bool> names_nothing(indices.size() / bounds.size());
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t index = integer_at(indices, i);
    if (index >= 0 && index < bounds[i % bounds.size()]) {
      inside.set_bits(i, index);
    } else {
      names_nothing[i / bounds.size()] = true;
    }
  }
  const int64_t slice_size =
      form == Form::kElements ? 1 : element_count(axes_of(x_shape, axis + std::ssize(bounds)));
  Dims positions = addressed_positions(addressing, inside);
  for (size_t i = 0; i < positions.size(); ++i) {
    if (names_nothing[i / slice_size % names_nothing.size()]) positions[i] = -1;
  }
  return positions;
}

Tensor average(const Tensor& x, const Dims& targets, const Tensor& updates) {
  const Type type = x.type();
  std::map<int64_t, std::vector<long double>> terms_of;
  for (int64_t i = 0; i < updates.size(); ++i) {
    std::vector<long double>& terms = terms_of[targets[i]];
    if (terms.empty()) terms.push_back(decode(type, x.bits(targets[i])));
    terms.push_back(decode(type, updates.bits(i)));
  }
  Tensor result = x;
  for (const auto& [target, terms] : terms_of) {
    const long double mean = type.kind != Kind::kFloat ? integer_mean(terms)
                             : type == kFloat64        ? float_mean<double>(terms)
                                                       : float_mean<float>(terms);
    result.set_bits(target, encode(type, mean));
    if (std::isnan(mean)) result.mark_any_nan(target, true);
  }
  return result;
}

Tensor take(const Tensor& x, const Dims& positions, const Dims& shape) {
  Tensor result(x.type(), shape);
  for (int64_t i = 0; i < result.size(); ++i) result.set(i, x, positions.at(i));
  return result;
}

}  // namespace conformance::oracle
