// The ops that order elements, one element at a time, for valid input. Axes are not negative.
#pragma once

#include <cstdint>
#include <vector>

#include "conformance/tensor.h"

namespace conformance::oracle {

/// A mask broadcasts to x, and lets k exceed the axis.
std::vector<Tensor> top_k(const Tensor& x, int64_t k, int64_t axis, bool sorted, bool largest,
                          const Tensor* mask = nullptr);

/// The values, first positions, inverse and counts.
std::vector<Tensor> unique(const Tensor& x);

/// Keeps the axis, with length 1.
Tensor arg_extreme(const Tensor& x, int64_t axis, bool largest, bool last_tie);

Tensor hardmax(const Tensor& x, int64_t axis, bool all_ties);

/// `on` and `off` are single elements of the result's type.
Tensor onehot(const Tensor& indices, int64_t axis, int64_t depth, const Tensor& on, const Tensor& off,
              bool wrap_negative);

}  // namespace conformance::oracle
