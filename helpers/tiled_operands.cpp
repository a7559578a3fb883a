#include "helpers/tiled_operands.h"

#include <algorithm>
#include <bit>

namespace tadpole::helpers {
namespace {

// Shorter rows are packed together, so that one kernel call covers a whole tile.
constexpr int64_t kShortestRun = 64;
constexpr int64_t kShortestBroadcastRun = 256;

// Bytes of the widest operand in a tile.
constexpr int64_t kDirectTileBytes = 64 << 10;
constexpr int64_t kTransposedTileBytes = 256 << 10;

/// Joining costs a copy of each operand whose rows have gaps, but little for a broadcast one.
bool should_join_rows(const LoopPlan& plan) {
  const LoopAxis& rows = plan.rows();
  const LoopAxis& cols = plan.cols();
  for (size_t index = 0; index < kMaxLoopOperands; ++index) {
    const bool broadcast = rows.stride[index] == 0 || cols.stride[index] == 0;
    const bool gapless = rows.stride[index] == cols.stride[index] * cols.length;
    if (cols.length >= (broadcast || gapless ? kShortestBroadcastRun : kShortestRun)) return false;
  }
  return rows.length > 1;
}

}  // namespace

TiledOperands::TiledOperands(std::span<const NDArray* const> arrays, std::span<const DataType> types,
                             LoopOrder order, int64_t most_tile_elements)
    : plan_(arrays, order), joins_rows_(should_join_rows(plan_)) {
  for (size_t index = 0; index < arrays.size(); ++index) add_operand(*arrays[index], types[index]);
  choose_tile(most_tile_elements);
}

void TiledOperands::add_operand(const NDArray& array, DataType type) {
  const size_t index = operands_.size();
  const int64_t col_step = plan_.cols().length == 1 ? array.item_size() : plan_.cols().stride[index];
  const bool rows_follow = !joins_rows_ || plan_.rows().stride[index] == col_step * plan_.cols().length;
  Operand& operand = operands_.push_result([&] {
    return Operand{array.bytes(), size_of(type), Access::kBuffered, 0, {}};
  });
  if (rows_follow && col_step == 0) operand.access = Access::kRepeated;
  if (rows_follow && col_step == array.item_size() && type == array.dtype()) operand.access = Access::kDirect;
  if (operand.access != Access::kDirect) operand.copier.emplace(array.dtype(), type);
  traffic_ += std::min(array.size(), INT64_MAX / 64) * array.item_size();
}

void TiledOperands::choose_tile(int64_t most_elements) {
  int64_t widest = 1;
  int64_t bytes = kDirectTileBytes;
  for (const Operand& operand : operands_) {
    widest = std::max(widest, operand.width);
    if (operand.access == Access::kBuffered)
      bytes = plan_.is_transposed() ? kTransposedTileBytes : kBufferedTileBytes;
  }
  tile_ = plan_.tile_shape(std::min(most_elements, bytes >> std::countr_zero(static_cast<uint64_t>(widest))));
  for (Operand& operand : operands_) {
    if (operand.access == Access::kDirect) continue;
    operand.buffer_offset = scratch_bytes_;
    const int64_t bytes_needed = operand.access == Access::kRepeated
                                     ? kernels::kRepeatedElements * operand.width
                                     : tile_.rows * buffer_pitch(tile_.cols, operand.width);
    scratch_bytes_ += round_up(bytes_needed, kCacheLineBytes);
  }
}

}  // namespace tadpole::helpers
