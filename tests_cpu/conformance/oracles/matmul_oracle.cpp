#include "conformance/oracles/matmul_oracle.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/axes.h"
#include "conformance/numbers.h"

namespace conformance::oracle {
namespace {

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i)
    values[i] = static_cast<double>(decode(tensor.type(), tensor.bits(i)));
  return values;
}

void set_sum(Tensor& tensor, int64_t position, double sum) {
  tensor.set_bits(position, encode(tensor.type(), sum));
  if (std::isnan(sum)) tensor.mark_any_nan(position, true);
}

Type promoted(const Tensor& a, const Tensor& b) {
  return promote(a.type(), b.type()).value();
}

/// A stack of matrices, each seen as lines that run along the summed axis.
class Factor {
 public:
  Factor(const Tensor& tensor, bool sums_last_axis) : values_(values_of(tensor)) {
    const Dims& shape = tensor.shape();
    const bool is_vector = shape.size() == 1;
    const int64_t height = is_vector ? 1 : shape[shape.size() - 2];
    const int64_t width = shape.back();
    if (!is_vector) batch_.assign(shape.begin(), shape.end() - 2);
    const bool by_rows = is_vector || sums_last_axis;
    lines_ = by_rows ? height : width;
    depth_ = by_rows ? width : height;
    line_step_ = by_rows ? width : 1;
    step_ = by_rows ? 1 : width;
  }

  const Dims& batch() const { return batch_; }
  int64_t lines() const { return lines_; }

  /// Which matrix lies at these coordinates of the broadcast batch.
  int64_t matrix_at(const Dims& coordinates) const {
    int64_t matrix = 0;
    for (size_t axis = 0; axis < batch_.size(); ++axis) {
      matrix = matrix * batch_[axis] + coordinates[coordinates.size() - batch_.size() + axis] % batch_[axis];
    }
    return matrix;
  }

  int64_t start_of(int64_t matrix, int64_t line) const {
    return matrix * lines_ * depth_ + line * line_step_;
  }

  double dot(int64_t start, const Factor& other, int64_t other_start) const {
    double sum = 0;
    for (int64_t i = 0; i < depth_; ++i)
      sum += values_[start + i * step_] * other.values_[other_start + i * other.step_];
    return sum;
  }

 private:
  std::vector<double> values_;
  Dims batch_;
  int64_t lines_;
  int64_t depth_;
  int64_t line_step_;
  int64_t step_;
};

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a, bool transpose_b) {
  const Factor left(a, !transpose_a);
  const Factor right(b, transpose_b);
  const Dims batch = broadcast_shape(left.batch(), right.batch());
  Dims shape = batch;
  if (a.rank() > 1) shape.push_back(left.lines());
  if (b.rank() > 1) shape.push_back(right.lines());
  Tensor result(promoted(a, b), shape);
  int64_t position = 0;
  for (int64_t matrix = 0; matrix < element_count(batch); ++matrix) {
    const int64_t left_matrix = left.matrix_at(coordinates_of(matrix, batch));
    const int64_t right_matrix = right.matrix_at(coordinates_of(matrix, batch));
    for (int64_t row = 0; row < left.lines(); ++row) {
      for (int64_t col = 0; col < right.lines(); ++col) {
        set_sum(result, position++,
                left.dot(left.start_of(left_matrix, row), right, right.start_of(right_matrix, col)));
      }
    }
  }
  return result;
}

std::vector<Tensor> matmul_top_k(const Tensor& queries, const Tensor& items, const Tensor* mask, int64_t k) {
  const Factor left(queries, true);
  const Factor right(items, true);
  Tensor scores(promoted(queries, items), {left.lines(), k});
  Tensor indices(kInt64, scores.shape());
  for (int64_t query = 0; query < left.lines(); ++query) {
    std::vector<std::pair<double, int64_t>> ordered;
    for (int64_t item = 0; item < right.lines(); ++item) {
      if (mask != nullptr && !is_true(*mask, mask->rank() == 1 ? item : query * right.lines() + item))
        continue;
      ordered.emplace_back(left.dot(left.start_of(0, query), right, right.start_of(0, item)), item);
    }
    std::stable_sort(ordered.begin(), ordered.end(), [](const auto& a, const auto& b) {
      return !std::isnan(b.first) && (std::isnan(a.first) || a.first > b.first);
    });
    ordered.resize(k, {-INFINITY, -1});
    for (int64_t place = 0; place < k; ++place) {
      set_sum(scores, query * k + place, ordered[place].first);
      indices.set_bits(query * k + place, static_cast<uint64_t>(ordered[place].second));
    }
  }
  return {scores, indices};
}

}  // namespace conformance::oracle
