#include "conformance/oracles/sampling_oracle.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "../../../helpers/common/sampling_math.h"
#include "conformance/numbers.h"

namespace conformance {
namespace {

double number_at(const Tensor& tensor, int64_t position) {
  return static_cast<double>(decode(tensor.type(), tensor.bits(position)));
}

double setting_of(const std::optional<Tensor>& setting, int64_t row, double otherwise) {
  return setting ? number_at(*setting, setting->size() == 1 ? 0 : row) : otherwise;
}

Dims rows_of(const Tensor& logits) {
  return {logits.shape().begin(), logits.shape().end() - 1};
}

/// The bits of change(logit), where the logit has the C++ type that `type` stands for.
template <typename Change>
uint64_t changed_logit(Type type, uint64_t bits, const Change& change) {
  const auto as = [&]<typename T, typename Bits>(T, Bits narrow) -> uint64_t {
    return std::bit_cast<Bits>(change(std::bit_cast<T>(narrow)));
  };
  if (type == kFloat16) return as(tadpole::Float16{}, static_cast<uint16_t>(bits));
  if (type == kBFloat16) return as(tadpole::BFloat16{}, static_cast<uint16_t>(bits));
  return type == kFloat32 ? as(float{}, static_cast<uint32_t>(bits)) : as(double{}, bits);
}

struct RankedToken {
  int64_t token;
  double logit;
  uint64_t weight = 0;
  float logprob = 0;
};

uint64_t weight_of_all(const std::vector<RankedToken>& tokens) {
  uint64_t total = 0;
  for (const RankedToken& token : tokens) total += token.weight;
  return total;
}

/// The candidates of a row, best first.
std::vector<RankedToken> ranked_tokens(const Tensor& logits, const SamplingStages& stages, int64_t row) {
  std::vector<RankedToken> ranked;
  const int64_t length = logits.shape().back();
  for (int64_t token = 0; token < length; ++token) {
    if (stages.mask && !is_true(*stages.mask, row * length + token)) continue;
    const double logit = number_at(logits, row * length + token);
    if (std::isnan(logit) || logit == HUGE_VAL) return {};
    if (logit != -HUGE_VAL) ranked.push_back({token, logit});
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.logit > b.logit; });
  return ranked;
}

template <typename Real>
void apply_stages(std::vector<RankedToken>& kept, const SamplingStages& stages, int64_t row) {
  const double temperature = setting_of(stages.temperature, row, 1);
  if (temperature == 0) {
    kept = {{kept[0].token, kept[0].logit, 1, 0}};
    return;
  }
  const tadpole::RowScale<Real> scale(static_cast<Real>(kept[0].logit), temperature);
  for (RankedToken& token : kept) token.weight = scale.weight(static_cast<Real>(token.logit));

  const double top_k = setting_of(stages.top_k, row, 0);
  if (top_k > 0 && top_k < static_cast<double>(kept.size())) kept.resize(static_cast<size_t>(top_k));
  if (const double top_p = setting_of(stages.top_p, row, 1); top_p < 1) {
    const uint64_t target = tadpole::top_p_target(top_p, weight_of_all(kept));
    size_t count = 0;
    for (uint64_t reached = 0; reached < target; ++count) reached += kept.at(count).weight;
    kept.resize(count);
  }
  if (const double min_p = setting_of(stages.min_p, row, 0); min_p > 0) {
    const double least = tadpole::portable_log(min_p);
    while (scale.log_ratio(static_cast<Real>(kept.back().logit)) < least) kept.pop_back();
  }
  const uint64_t total = weight_of_all(kept);
  for (RankedToken& token : kept) token.logprob = scale.logprob(static_cast<Real>(token.logit), total);
}

/// In index order.
std::vector<RankedToken> kept_tokens(const Tensor& logits, const SamplingStages& stages, int64_t row) {
  std::vector<RankedToken> kept = ranked_tokens(logits, stages, row);
  if (kept.empty()) return kept;
  (logits.type() == kFloat64 ? apply_stages<double> : apply_stages<float>)(kept, stages, row);
  std::ranges::sort(kept, {}, &RankedToken::token);
  return kept;
}

}  // namespace

Tensor filter_logits_oracle(const Tensor& logits, const SamplingStages& stages) {
  const Type type = logits.type();
  Tensor result(type, logits.shape());
  for (int64_t i = 0; i < result.size(); ++i) result.set_bits(i, infinity_bits(type) | sign_bit(type));
  for (int64_t row = 0; row < element_count(rows_of(logits)); ++row) {
    const double temperature = setting_of(stages.temperature, row, 1);
    const auto scaled = [&](auto logit) { return tadpole::scaled_logit(logit, temperature); };
    for (const RankedToken& kept : kept_tokens(logits, stages, row)) {
      const int64_t at = row * logits.shape().back() + kept.token;
      result.set_bits(at, changed_logit(type, logits.bits(at), scaled));
    }
  }
  return result;
}

std::vector<Tensor> sample_oracle(const Tensor& logits, const Tensor& uniform, const SamplingStages& stages) {
  Tensor tokens(kInt64, rows_of(logits));
  Tensor logprobs(kFloat32, rows_of(logits));
  for (int64_t row = 0; row < tokens.size(); ++row) {
    const std::vector<RankedToken> kept = kept_tokens(logits, stages, row);
    RankedToken drawn{-1, 0, 0, tadpole::kNoLogprob};
    if (!kept.empty()) {
      const uint64_t target = tadpole::uniform_target(setting_of(uniform, row, 0), weight_of_all(kept));
      size_t next = 0;
      for (uint64_t reached = 0; reached <= target; reached += drawn.weight) drawn = kept.at(next++);
    }
    tokens.set_bits(row, static_cast<uint64_t>(drawn.token));
    logprobs.set_bits(row, std::bit_cast<uint32_t>(drawn.logprob));
  }
  return {tokens, logprobs};
}

Tensor penalize_oracle(const Tensor& logits, const Tensor& history, const SamplingPenalties& penalties) {
  Tensor result = logits;
  const int64_t length = history.shape().back();
  for (int64_t row = 0; row < element_count(rows_of(logits)); ++row) {
    std::map<int64_t, int64_t> counts;
    for (int64_t i = 0; i < length; ++i) ++counts[integer_at(history, row * length + i)];
    for (const auto& seen : counts) {
      if (seen.first < 0) continue;
      const auto penalized = [&](auto logit) {
        return tadpole::penalized_logit(logit, seen.second, setting_of(penalties.repetition, row, 1),
                                        setting_of(penalties.frequency, row, 0),
                                        setting_of(penalties.presence, row, 0));
      };
      const int64_t at = row * logits.shape().back() + seen.first;
      result.set_bits(at, changed_logit(logits.type(), logits.bits(at), penalized));
    }
  }
  return result;
}

}  // namespace conformance
