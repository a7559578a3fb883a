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

/// What the stages leave of a row: those of a list of logits, in index order, that pass a cut.
template <typename Real>
struct KeptTokens {
  int64_t token(int64_t position) const { return tokens != nullptr ? tokens[position] : position; }

  /// Empty if the row has no token to give. Otherwise the cut keeps one at least.
  std::span<const Real> logits;
  const int32_t* tokens = nullptr;  ///< Null if the list is the whole row, where it may lie in place.
  Cut<Real> cut = {};
  RowScale<Real> scale{0, 1};  ///< A temperature of 0 has become 1 here, with only the best token listed.
};

/// The least finite logit whose RowScale::log_ratio reaches `log_ratio`, which is at most 0.
template <typename Real>
Real least_logit(const RowScale<Real>& scale, double log_ratio);

/// A floor below which each of `count` logits weighs 0. Passes that are given it skip those.
template <typename Real>
Real weightless_floor(const RowScale<Real>& scale, int64_t count);

/// Keeps the shortest best-first run of the logits whose weight reaches `top_p` of them all. `work` has room
/// for two lists, each kLogitSlack longer than the logits. The result's lists may be shorter, and lie there.
/// `next_row` is null, or as many logits that will be read next.
template <typename Real>
KeptTokens<Real> nucleus_of(const kernels::LogitKernels<Real>& kernels, KeptTokens<Real> kept, double top_p,
                            Real* work, const Real* next_row);

}  // namespace tadpole::cpu
