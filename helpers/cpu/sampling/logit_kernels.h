// Kernels over contiguous logits of a LogitReal type. Each `floor` is finite, so none of them keeps -inf.
#pragma once

#include <cstdint>

#include "helpers/common/sampling_math.h"

namespace tadpole::kernels {

/// How many elements past its result `between` may write.
inline constexpr int64_t kLogitSlack = 64;

/// The most logits that `best_of_few` ranks.
inline constexpr int64_t kFewLogits = 32;

/// An estimate is within this share of the sum of the weights, and 1 for each logit. Its powers, its
/// polynomial and its sums may each be off by a third of that.
inline constexpr double kEstimateError = 5e-6;

/// The logits that reach a floor, and their positions, in index order.
template <typename Real>
struct LikelyLogits {
  Real floor;
  Real* logits;
  int32_t* positions;
  int64_t capacity;
  int64_t count = 0;  ///< If it reaches the capacity, the list may have been cut short.
};

template <typename Real>
struct LogitKernels {
  /// Copies the logits whose bit is set, and gives the others -inf. `to` may be `from`.
  void (*allow)(Real* to, const Real* from, int64_t count, const uint64_t* words);

  /// The sum of RowScale::weight over the logits that reach the floor.
  uint64_t (*weigh)(const Real* logits, int64_t count, Real floor, const RowScale<Real>& scale);

  /// The terms of that sum, which a float holds exactly. A logit below the floor gets 0. `weights` may be
  /// `logits`.
  void (*weigh_each)(float* weights, const Real* logits, int64_t count, Real floor,
                     const RowScale<Real>& scale);

  /// The sum in floats, for half the work, at a temperature that is_ordinary. The logits below the floor
  /// must weigh 0. Its bits depend on the target. The same pass fills `likely`, whose floor is no lower, and
  /// fetches `next_row`, unless that is null, since memory would otherwise stand idle.
  double (*estimate)(const Real* logits, int64_t count, Real floor, const RowScale<Real>& scale,
                     LikelyLogits<Real>& likely, const Real* next_row);

  /// A bit for each of the k best logits, with ties to the lower position, or for one NaN if there is any.
  uint64_t (*best_of_few)(const Real* logits, int64_t count, int64_t k);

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
