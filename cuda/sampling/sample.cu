// filter_logits and sample, which share a kernel. A block takes each row: a single warp if the row is short.
#include "array/shape_math.h"
#include "cuda/sampling/kept_tokens.cuh"
#include "cuda/sampling/value_check.cuh"
#include "helpers/common/sampling.h"

namespace tadpole::cuda {
namespace {

constexpr int kLongRowThreads = 512;
constexpr int kLongestShortRow = 2048;

struct RowOperands {
  Rows logits;
  MaskRows mask;
  Numbers uniform;  ///< Without these, `out` takes the filtered logits, and with them a token in each row.
  Numbers temperature;
  Numbers top_k;
  Numbers top_p;
  Numbers min_p;
  Rows out;
  Operand logprobs;
  DataType type;
  int length;
  int64_t rows;
  const int32_t* seen_bad;
};

template <typename Real, int Threads>
struct FilterRows : RowOperands {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = 1;

  __device__ void operator()() const {
    if (is_refused(seen_bad)) return;
    for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
      const double divisor = temperature.real(row, 1);
      const bool is_greedy = divisor == 0;
      KeptTokens<Real, Threads> kept(logits[row], type, mask[row], length, is_greedy ? 1 : divisor);
      if (kept.is_usable())
        kept.apply(is_greedy ? 1 : top_k.integer(row), top_p.real(row, 1), min_p.real(row));
      if (uniform.size == 0) {
        write_logits(kept, divisor, out[row]);
      } else {
        write_token(kept, row);
      }
    }
  }

  __device__ __forceinline__ void write_logits(const KeptTokens<Real, Threads>& kept, double divisor,
                                               const Rows::Row& to) const {
#pragma unroll 1
    for (int position = static_cast<int>(threadIdx.x); position < length; position += Threads) {
      const Real logit = kept.logit_at(position);
      const bool keeps = kept.is_usable() && kept.keeps(position, logit);
      on_float_type(type, [&]<typename T>(T) {
        if constexpr (std::is_same_v<LogitReal<T>, Real>) {
          to.at<T>(position) = keeps ? scaled_logit(static_cast<T>(logit), divisor)
                                     : static_cast<T>(-std::numeric_limits<Real>::infinity());
        }
      });
    }
  }

  __device__ __forceinline__ void write_token(const KeptTokens<Real, Threads>& kept, int64_t row) const {
    const Draw drawn = kept.is_usable() ? kept.draw(uniform.real(row)) : Draw{-1, kNoLogprob};
    if (threadIdx.x != 0) return;
    out[row].template at<int64_t>(0) = drawn.token;
    logprobs.at<float>(row) = drawn.logprob;
  }
};

template <typename Real>
void launch_rows(const RowOperands& operands) {
  if (operands.length <= kLongestShortRow)
    return launch(FilterRows<Real, kWarpLanes>{operands}, operands.rows, 1);
  launch(FilterRows<Real, kLongRowThreads>{operands}, operands.rows, 1);
}

void filter_rows(const NDArray& logits, const Numbers& uniform, const SamplingSettings& settings,
                 const NDArray& out, const Operand& logprobs) {
  const Shape& shape = logits.shape();
  const FlatInput temperature(settings.temperature);
  const FlatInput top_k(settings.top_k);
  const FlatInput top_p(settings.top_p);
  const FlatInput min_p(settings.min_p);
  SamplingValues values(shape);
  values.add(Setting::kUniform, uniform)
      .add(Setting::kTemperature, temperature.numbers())
      .add(Setting::kTopP, top_p.numbers())
      .add(Setting::kMinP, min_p.numbers());
  values.guard(shape, [&](const int32_t* seen_bad) {
    if (out.size() == 0) return;
    const RowOperands operands{.logits = Rows(logits),
                               .mask = {logits.size() == 0 ? nullptr : settings.mask, shape},
                               .uniform = uniform,
                               .temperature = temperature.numbers(),
                               .top_k = top_k.numbers(),
                               .top_p = top_p.numbers(),
                               .min_p = min_p.numbers(),
                               .out = Rows(out),
                               .logprobs = logprobs,
                               .type = logits.dtype(),
                               .length = static_cast<int>(shape.back()),
                               .rows = out.size() / out.shape().back(),
                               .seen_bad = seen_bad};
    if (operands.type == DataType::kFloat64) return launch_rows<double>(operands);
    launch_rows<float>(operands);
  });
}

}  // namespace

void filter_logits(const NDArray& logits, const SamplingSettings& settings, const NDArray& out) {
  filter_rows(logits, {}, settings, out, {});
}

void sample(const NDArray& logits, const NDArray& uniform, const SamplingSettings& settings,
            const NDArray& tokens, const NDArray& logprobs) {
  if (tokens.size() == 0) return;
  const auto with_unit_axis = [](const Shape& values) {
    return splice(values, values.rank(), values.rank(), {1});
  };
  filter_rows(logits, FlatInput(&uniform).numbers(), settings,
              tokens.view(with_unit_axis(tokens.shape()), with_unit_axis(tokens.strides())),
              Operand(logprobs));
}

}  // namespace tadpole::cuda
