// matmul and matmul_top_k, one product at a time, for valid input whose sums are exact in float32.
#pragma once

#include <cstdint>
#include <vector>

#include "conformance/tensor.h"

namespace conformance::oracle {

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a, bool transpose_b);

/// Scores, then indices. `mask` may be null.
std::vector<Tensor> matmul_top_k(const Tensor& queries, const Tensor& items, const Tensor* mask, int64_t k);

}  // namespace conformance::oracle
