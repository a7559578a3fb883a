#include "conformance/oracles/mask_oracle.h"

#include <stdexcept>

#include "conformance/axes.h"
#include "conformance/numbers.h"

namespace conformance::oracle {
namespace {

Dims true_positions(const Tensor& tensor) {
  Dims positions;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (is_true(tensor, i)) positions.push_back(i);
  }
  return positions;
}

}  // namespace

Tensor where(const Tensor& cond, const Tensor& x, const Tensor& y) {
  const std::optional<Type> type = promote(x.type(), y.type());
  if (!type) throw std::logic_error("x and y have no common type");
  const Dims shape = broadcast_shape(cond.shape(), broadcast_shape(x.shape(), y.shape()));
  const Tensor picks = cond.broadcast_to(shape);
  const std::array sides{convert(y, *type).broadcast_to(shape), convert(x, *type).broadcast_to(shape)};
  Tensor result(*type, shape);
  for (int64_t i = 0; i < result.size(); ++i) result.set(i, sides[is_true(picks, i) ? 1 : 0], i);
  return result;
}

Tensor select(const Tensor& cond, const Tensor& x, const Tensor& y, int64_t axis) {
  if (cond.shape() == x.shape()) return where(cond, x, y);
  Dims shape(x.rank(), 1);
  if (cond.size() != 1) shape.at(positive_axis(axis, x.rank())) = cond.size();
  return where(cond.reshaped(shape), x, y);
}

Tensor nonzero(const Tensor& x, int64_t size, int64_t fill) {
  const Dims hits = true_positions(x);
  const int64_t rows = size < 0 ? std::ssize(hits) : size;
  Tensor result(kInt64, {rows, x.rank()});
  for (int64_t row = 0; row < rows; ++row) {
    const bool is_hit = row < std::ssize(hits);
    int64_t rest = is_hit ? hits[row] : 0;
    for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
      result.set_bits(row * x.rank() + axis, is_hit ? rest % x.shape()[axis] : fill);
      if (is_hit) rest /= x.shape()[axis];
    }
  }
  return result;
}

Tensor boolean_mask(const Tensor& x, const Tensor& mask, int64_t axis) {
  const auto first_masked = x.shape().begin() + positive_axis(axis, x.rank());
  const Dims before(x.shape().begin(), first_masked);
  const Dims after(first_masked + mask.rank(), x.shape().end());
  const Dims hits = true_positions(mask);

  Dims shape = before;
  shape.push_back(std::ssize(hits));
  for (const int64_t length : after) shape.push_back(length);
  Tensor result(x.type(), shape);
  const int64_t outer_count = element_count(before);
  const int64_t inner_count = element_count(after);
  int64_t position = 0;
  for (int64_t outer = 0; outer < outer_count; ++outer) {
    for (const int64_t hit : hits) {
      for (int64_t inner = 0; inner < inner_count; ++inner) {
        result.set(position++, x, (outer * mask.size() + hit) * inner_count + inner);
      }
    }
  }
  return result;
}

}  // namespace conformance::oracle
