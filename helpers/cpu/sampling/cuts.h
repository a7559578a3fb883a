// Turns top_p and min_p into a least logit, without sorting.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "helpers/cpu/sampling/logit_kernels.h"

namespace tadpole::cpu {

/// Keeps the logits that reach `floor` before position `ties_end`, and those that reach `above` from there
/// on. That is how only the first of several equal logits are kept.
template <typename Real>
struct Cut {
  /// Calls visit(begin, end, floor) for the parts of a range that have one floor each.
  template <typename Visit>
  void for_each_part(int64_t begin, int64_t end, const Visit& visit) const {
    if (begin < ties_end) visit(begin, end < ties_end ? end : ties_end, floor);
    if (end > ties_end) visit(begin > ties_end ? begin : ties_end, end, above);
  }

  bool keeps(int64_t position, Real logit) const { return logit >= (position < ties_end ? floor : above); }

  Real floor = std::numeric_limits<Real>::lowest();
  Real above = 0;
  int64_t ties_end = INT64_MAX;
};

/// The least finite logit whose RowScale::log_ratio reaches `log_ratio`, which is at most 0.
template <typename Real>
Real least_logit(const RowScale<Real>& scale, double log_ratio);

/// A floor below which each of `count` logits weighs 0. Passes that are given it skip those.
template <typename Real>
Real weightless_floor(const RowScale<Real>& scale, int64_t count);

/// Keeps the shortest best-first run of the logits whose weight reaches `top_p` of them all. `work` has room
/// for two lists, each kLogitSlack longer than the logits.
template <typename Real>
Cut<Real> nucleus_cut(const kernels::LogitKernels<Real>& kernels, std::span<const Real> logits,
                      const RowScale<Real>& scale, double top_p, Real* work);

}  // namespace tadpole::cpu
