// Draws from many short rows that no stage filters, as for a batch of actions or classes.
#pragma once

#include "array/function_ref.h"
#include "helpers/common/sampling.h"
#include "helpers/cpu/sampling/rows.h"

namespace tadpole::cpu {

struct Draw {
  int64_t token = -1;
  float logprob = kNoLogprob;
};

/// Calls give(row, draw) for each row, on any thread. Returns false, with nothing done, if the call is not of
/// that kind.
bool try_draw_from_short_rows(const NDArray& logits, const RowSetting& uniform,
                              const SamplingSettings& settings,
                              FunctionRef<void(int64_t row, Draw drawn)> give);

}  // namespace tadpole::cpu
