#include "helpers/cpu/loop/tiled_operands.h"

#include <algorithm>
#include <bit>

namespace tadpole::cpu {
namespace {

// Where merging rows costs next to nothing, it pays for any that are shorter than this.
constexpr int64_t kMinCheapRun = 256;
constexpr int64_t kMinRowsToShareACopy = 256;

// The most bytes of one operand in a tile.
constexpr int64_t kDirectTileBytes = 64 << 10;
constexpr int64_t kTransposedTileBytes = 512 << 10;

/// Merging costs a copy of each operand whose rows have gaps, but only one copy if its rows are all the same.
bool should_merge_rows(const LoopPlan& plan, int64_t shortest_row) {
  const LoopAxis& rows = plan.rows();
  const LoopAxis& cols = plan.cols();
  if (rows.length == 1) return false;
  if (cols.length < shortest_row) return true;
  for (size_t index = 0; index < kMaxLoopOperands; ++index) {
    const bool copied_once = rows.stride[index] == 0 && rows.length >= kMinRowsToShareACopy;
    if (!copied_once && rows.stride[index] != cols.stride[index] * cols.length) return false;
  }
  return cols.length < kMinCheapRun;
}

}  // namespace

int64_t traffic_of(std::span<const NDArray* const> arrays) {
  int64_t traffic = 0;
  for (const NDArray* array : arrays) traffic += std::min(array->size(), INT64_MAX / 64) * array->item_size();
  return traffic;
}

TiledOperands::TiledOperands(std::span<const NDArray* const> arrays, std::span<const DataType> types,
                             LoopOrder order, Limits limits)
    : plan_(arrays, order),
      merges_rows_(should_merge_rows(plan_, limits.shortest_row)),
      traffic_(traffic_of(arrays)) {
  for (size_t index = 0; index < arrays.size(); ++index) add_operand(*arrays[index], types[index]);
  choose_tile(limits.max_tile_elements);
}

void TiledOperands::add_operand(const NDArray& array, DataType type) {
  const size_t index = operands_.size();
  const int64_t col_step = plan_.cols().length == 1 ? array.item_size() : plan_.cols().stride[index];
  const bool rows_follow = !merges_rows_ || plan_.rows().stride[index] == col_step * plan_.cols().length;
  Operand& operand = operands_.push_result(
      [&] { return Operand{array.bytes(), size_of(type), col_step, Access::kBuffered, 0, {}}; });
  if (rows_follow && col_step == 0) operand.access = Access::kRepeated;
  if (rows_follow && col_step == array.item_size() && type == array.dtype()) operand.access = Access::kDirect;
  if (operand.access == Access::kBuffered || type != array.dtype())
    operand.copier.emplace(array.dtype(), type);
}

void TiledOperands::choose_tile(int64_t max_elements) {
  const auto elements_in = [](int64_t bytes, const Operand& operand) {
    return bytes >> std::countr_zero(static_cast<uint64_t>(operand.width));
  };
  const bool transposes = plan_.is_transposed() && std::ranges::any_of(operands_, [](const Operand& operand) {
                            return operand.access == Access::kBuffered;
                          });
  for (const Operand& operand : operands_) {
    const int64_t bytes = transposes                            ? kTransposedTileBytes
                          : operand.access == Access::kBuffered ? kBufferedTileBytes
                                                                : kDirectTileBytes;
    max_elements = std::min(max_elements, elements_in(bytes, operand));
  }
  tile_ = plan_.tile_shape(max_elements);
  for (Operand& operand : operands_) {
    if (!operand.copier) continue;
    operand.buffer_offset = scratch_bytes_;
    const int64_t bytes_needed = operand.access == Access::kRepeated
                                     ? (merges_rows_ ? 1 : tile_.rows) * operand.width
                                     : tile_.rows * buffer_pitch(tile_.cols, operand.width);
    scratch_bytes_ += round_up(bytes_needed, kCacheLineBytes);
  }
}

}  // namespace tadpole::cpu
