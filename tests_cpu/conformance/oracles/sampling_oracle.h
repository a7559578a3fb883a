// filter_logits, sample and penalize, by sorting and counting. The bits of a weight come from the library's
// sampling_math.h, which defines them; bindings/python/tests/test_sampling.py holds those to float64.
#pragma once

#include <optional>
#include <vector>

#include "conformance/tensor.h"

namespace conformance {

/// Each setting is one element, or one for each row.
struct SamplingStages {
  std::optional<Tensor> temperature;
  std::optional<Tensor> top_k;
  std::optional<Tensor> top_p;
  std::optional<Tensor> min_p;
  std::optional<Tensor> mask;  ///< Unpacked, in the shape of the logits.
};

struct SamplingPenalties {
  std::optional<Tensor> repetition;
  std::optional<Tensor> frequency;
  std::optional<Tensor> presence;
};

Tensor filter_logits_oracle(const Tensor& logits, const SamplingStages& stages);

/// The tokens, then their logprobs.
std::vector<Tensor> sample_oracle(const Tensor& logits, const Tensor& uniform, const SamplingStages& stages);

Tensor penalize_oracle(const Tensor& logits, const Tensor& history, const SamplingPenalties& penalties);

}  // namespace conformance
