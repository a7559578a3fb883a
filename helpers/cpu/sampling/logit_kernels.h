// Kernels over contiguous logits of a LogitReal type. Each `floor` is finite, so none of them keeps -inf.
#pragma once

#include <cstdint>

#include "helpers/common/sampling_math.h"

namespace tadpole::kernels {

/// How many elements past its result `between` may write.
inline constexpr int64_t kLogitSlack = 64;

/// An estimate is within this share of the sum of the weights, and 1 for each logit. Its powers, its
/// polynomial and its sums may each be off by a third of that.
inline constexpr double kEstimateError = 5e-6;

template <typename Real>
struct LogitKernels {
  /// Copies the logits whose bit is set, and gives the others -inf. `to` may be `from`.
  void (*allow)(Real* to, const Real* from, int64_t count, const uint64_t* words);

  /// The sum of RowScale::weight over the logits that reach the floor.
  uint64_t (*weigh)(const Real* logits, int64_t count, Real floor, const RowScale<Real>& scale);

  /// The same in floats, for half the work, at a temperature that is_ordinary. The logits below the floor
  /// must weigh 0. Its bits depend on the target.
  double (*estimate)(const Real* logits, int64_t count, Real floor, const RowScale<Real>& scale);

  /// Packs the logits in [floor, ceiling), and returns their number. `to` may be `from`.
  int64_t (*between)(Real* to, const Real* from, int64_t count, Real floor, Real ceiling);

  /// Divides the logits that reach the floor, up to a magnitude of `limit`, and gives the others -inf. `to`
  /// may be `from`.
  void (*divide)(Real* to, const Real* from, int64_t count, Real floor, Real divisor, Real limit);
};

template <typename Real>
LogitKernels<Real> logit_kernels();

template <>
LogitKernels<float> logit_kernels();
template <>
LogitKernels<double> logit_kernels();

}  // namespace tadpole::kernels
