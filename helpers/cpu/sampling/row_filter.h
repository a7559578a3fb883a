// The stages that filter_logits and sample share.
#pragma once

#include <cstdint>
#include <span>

#include "array/function_ref.h"
#include "helpers/common/sampling.h"
#include "helpers/cpu/sampling/cuts.h"

namespace tadpole::cpu {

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

void check_settings(const SamplingSettings& settings);

/// Checks the settings and takes its scratch, and only then calls visit(row, kept) for each row, on any
/// thread. `Real` is the logits' LogitReal.
template <typename Real>
void filter_rows(const NDArray& logits, const SamplingSettings& settings,
                 FunctionRef<void(int64_t row, const KeptTokens<Real>& kept)> visit);

}  // namespace tadpole::cpu
