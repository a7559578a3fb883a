#pragma once

#include "helpers/cpu/order/pass.h"

namespace tadpole::cpu {

/// Writes the values and indices of the winners, which stand at positions[row * row_pitch + place *
/// place_pitch] of the batch's piece.
template <typename Position>
using WinnerWriter = void (*)(const TopKPass& pass, const RowBatch& batch, const Position* positions,
                              int64_t row_pitch, int64_t place_pitch);

/// Position is int32_t or int64_t.
template <typename Position>
WinnerWriter<Position> winner_writer(int64_t width);

}  // namespace tadpole::cpu
