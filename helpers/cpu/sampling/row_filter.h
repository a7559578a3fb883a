// The stages that filter_logits and sample share.
#pragma once

#include <cstdint>
#include <span>

#include "array/function_ref.h"
#include "helpers/common/sampling.h"
#include "helpers/cpu/sampling/cuts.h"

namespace tadpole::cpu {

void check_settings(const SamplingSettings& settings);

/// Checks the settings and takes its scratch, and only then calls visit(row, kept) for each row, on any
/// thread. `Real` is the logits' LogitReal.
template <typename Real>
void filter_rows(const NDArray& logits, const SamplingSettings& settings,
                 FunctionRef<void(int64_t row, const KeptTokens<Real>& kept)> visit);

}  // namespace tadpole::cpu
