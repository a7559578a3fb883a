#include <algorithm>
#include <array>

#include "array/shape_math.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/sampling/row_filter.h"
#include "helpers/cpu/sampling/rows.h"
#include "helpers/cpu/sampling/short_rows.h"

namespace tadpole::cpu {
namespace {

/// The search for a token cuts its range into at most so many pieces, of whole multiples of this length.
constexpr int64_t kFanOut = 64;

/// One pass weighs the list in pieces. Only the piece where the running weight passes the target is weighed
/// again, in smaller pieces.
template <typename Real>
Draw draw(const kernels::LogitKernels<Real>& kernels, const KeptTokens<Real>& kept, double uniform) {
  if (kept.logits.empty()) return {};
  const Real weightless = weightless_floor(kept.scale, std::ssize(kept.logits));
  const auto weigh = [&](int64_t first, int64_t last) {
    uint64_t weight = 0;
    kept.cut.for_each_part(first, last, [&](int64_t begin, int64_t end, Real floor) {
      weight += kernels.weigh(&kept.logits[begin], end - begin, std::max(floor, weightless), kept.scale);
    });
    return weight;
  };

  int64_t begin = 0;
  int64_t end = std::ssize(kept.logits);
  uint64_t total = 0;
  uint64_t target = 0;
  while (end - begin > kFanOut) {
    const int64_t piece = round_up(ceil_div(end - begin, kFanOut), kFanOut);
    std::array<uint64_t, kFanOut> weights;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    uint64_t sum = 0;
    for (int64_t n = 0, at = begin; at < end; ++n, at += piece)
      sum += weights[n] = weigh(at, std::min(at + piece, end));
    if (total == 0) {
      total = sum;
      target = uniform_target(uniform, total);
    }
    for (int64_t n = 0; begin + piece < end && weights[n] <= target; ++n, begin += piece)
      target -= weights[n];
    end = std::min(begin + piece, end);
  }

  std::array<float, kFanOut> weights;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  kept.cut.for_each_part(begin, end, [&](int64_t first, int64_t last, Real floor) {
    kernels.weigh_each(&weights[first - begin], &kept.logits[first], last - first, floor, kept.scale);
  });
  const std::span piece(weights.begin(), end - begin);
  const auto whole = [](float weight) { return static_cast<uint64_t>(static_cast<int64_t>(weight)); };
  if (total == 0) {
    for (const float weight : piece) total += whole(weight);
    target = uniform_target(uniform, total);
  }
  // A branch on the target would be mispredicted in every row.
  uint64_t running = 0;
  for (const float weight : piece.first(piece.size() - 1))
    begin += (running += whole(weight)) <= target ? 1 : 0;
  return {kept.token(begin), kept.scale.logprob(kept.logits[begin], total)};
}

template <typename Real>
void sample_as(const NDArray& logits, const RowSetting& uniform, const SamplingSettings& settings,
               const NDArray& tokens, const NDArray& logprobs) {
  const kernels::LogitKernels<Real> kernels = kernels::logit_kernels<Real>();
  const OffsetGrid token_grid(tokens, axis_range(0, tokens.rank()));
  const OffsetGrid logprob_grid(logprobs, axis_range(0, logprobs.rank()));
  const auto give = [&](int64_t row, Draw drawn) {
    *reinterpret_cast<int64_t*>(tokens.bytes() + token_grid.offset(row)) = drawn.token;
    *reinterpret_cast<float*>(logprobs.bytes() + logprob_grid.offset(row)) = drawn.logprob;
  };
  if (std::is_same_v<Real, float> && try_draw_from_short_rows(logits, uniform, settings, give)) return;
  filter_rows<Real>(logits, settings, [&](int64_t row, const KeptTokens<Real>& kept) {
    give(row, draw(kernels, kept, uniform[row]));
  });
}

}  // namespace

void sample(const NDArray& logits, const NDArray& uniform, const SamplingSettings& settings,
            const NDArray& tokens, const NDArray& logprobs) {
  const RowSetting numbers(&uniform, 0);
  numbers.check(Setting::kUniform);
  if (logits.dtype() == DataType::kFloat64)
    return sample_as<double>(logits, numbers, settings, tokens, logprobs);
  sample_as<float>(logits, numbers, settings, tokens, logprobs);
}

}  // namespace tadpole::cpu
