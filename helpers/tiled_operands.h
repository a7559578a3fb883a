#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "array/allocation.h"
#include "helpers/kernels/run.h"
#include "helpers/rectangle_copier.h"

namespace tadpole::helpers {

/// Presents tiles of operands of any layout and type as runs that a kernel can take. The others broadcast to
/// the first, which must not be empty.
class TiledOperands {
 public:
  /// The most that one operand's buffer takes, unless the plan is transposed.
  static constexpr int64_t kBufferedTileBytes = 8 << 10;

  /// What an input's buffer holds, so that a broadcast operand is copied once.
  struct Held {
    bool operator==(const Held&) const = default;

    const std::byte* source = nullptr;
    int64_t rows = 0;
    int64_t cols = 0;
  };

  /// One worker's.
  struct Buffers {
    std::byte* scratch;  ///< Of scratch_bytes().
    std::array<Held, kMaxLoopOperands> held;
  };

  /// `types` are those that the kernel sees.
  TiledOperands(std::span<const NDArray* const> arrays, std::span<const DataType> types, LoopOrder order,
                int64_t most_tile_elements = INT64_MAX);

  const LoopPlan& plan() const { return plan_; }
  TileShape tile() const { return tile_; }
  int64_t traffic() const { return traffic_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }
  bool is_direct(size_t index) const { return operands_[index].access == Access::kDirect; }

  /// Calls visit(out, inputs, count) for the runs of a tile no larger than tile(), in order. `Outputs` is 1
  /// if the first operand is written, or else 0.
  template <size_t Outputs, typename Visit>
  void for_each_run(const Tile& tile, Buffers& buffers, Visit&& visit) const {
    std::array<Plane, kMaxLoopOperands> planes{};
    for (size_t index = 0; index < operands_.size(); ++index) {
      const Operand& operand = operands_[index];
      planes[index] = plane_of(plan_, tile, index, operand.base);
      if (operand.access != Access::kBuffered) continue;
      const Plane buffer{buffers.scratch + operand.buffer_offset, buffer_pitch(tile.cols, operand.width),
                         operand.width};
      const Held wanted{planes[index].data, tile.rows, tile.cols};
      if (index >= Outputs && std::exchange(buffers.held[index], wanted) != wanted) {
        (*operand.copier)(buffer, planes[index], tile.rows, tile.cols);
      }
      planes[index] = buffer;
    }

    const int64_t count = joins_rows_ ? tile.rows * tile.cols : tile.cols;
    std::array<kernels::RunInput, kMaxLoopOperands - Outputs> inputs{};
    for (int64_t row = 0; row < (joins_rows_ ? 1 : tile.rows); ++row) {
      for (size_t index = Outputs; index < operands_.size(); ++index) {
        inputs[index - Outputs] = run_input(index, planes[index].at(row, 0), count, buffers);
      }
      visit(planes[0].at(row, 0), inputs, count);
    }

    if (Outputs != 0 && operands_[0].access == Access::kBuffered) {
      (*operands_[0].copier)(plane_of(plan_, tile, 0, operands_[0].base), planes[0], tile.rows, tile.cols);
    }
  }

 private:
  enum class Access {
    kDirect,    ///< The kernel uses the array's own memory.
    kRepeated,  ///< One value for the whole run.
    kBuffered,  ///< Each tile is copied to or from a buffer.
  };

  struct Operand {
    std::byte* base;
    int64_t width;  ///< As the kernel sees it.
    Access access;
    int64_t buffer_offset;
    std::optional<RectangleCopier> copier;
  };

  void add_operand(const NDArray& array, DataType type);
  void choose_tile(int64_t most_elements);

  /// A transposed copy writes down the buffer's columns; an odd number of cache lines spreads them over the
  /// cache.
  int64_t buffer_pitch(int64_t cols, int64_t width) const {
    if (joins_rows_ || !plan_.is_transposed()) return cols * width;
    return round_up(cols * width, kCacheLineBytes) | kCacheLineBytes;
  }

  kernels::RunInput run_input(size_t index, std::byte* source, int64_t count, Buffers& buffers) const {
    const Operand& operand = operands_[index];
    if (operand.access != Access::kRepeated) return {source, -1};
    std::byte* buffer = buffers.scratch + operand.buffer_offset;
    const Held wanted{source, 1, std::min(count, kernels::kRepeatedElements)};
    if (std::exchange(buffers.held[index], wanted) != wanted) {
      (*operand.copier)(packed_plane(buffer, wanted.cols, operand.width), {source, 0, 0}, 1, wanted.cols);
    }
    return {buffer, 0};
  }

  LoopPlan plan_;
  bool joins_rows_;
  detail::InlineVector<Operand, kMaxLoopOperands> operands_;
  TileShape tile_{};
  int64_t traffic_ = 0;
  int64_t scratch_bytes_ = 0;
};

}  // namespace tadpole::helpers
