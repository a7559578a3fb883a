#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/simd/rows_kernel.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {

/// The bytes that a loop over the arrays reads and writes.
int64_t traffic_of(std::span<const NDArray* const> arrays);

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

  /// Each worker has its own buffers.
  struct Buffers {
    std::byte* scratch;  ///< It has scratch_bytes() bytes.
    std::array<Held, kMaxLoopOperands> held;
  };

  struct Limits {
    int64_t shortest_row = 128;  ///< Shorter rows are packed together, so that a tile is one run.
    int64_t max_tile_elements = INT64_MAX;
  };

  /// `types` are those that the kernel sees.
  TiledOperands(std::span<const NDArray* const> arrays, std::span<const DataType> types, LoopOrder order,
                Limits limits);

  const LoopPlan& plan() const { return plan_; }
  TileShape tile() const { return tile_; }
  int64_t traffic() const { return traffic_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }
  bool is_direct(size_t index) const { return operands_[index].access == Access::kDirect; }

  /// Calls visit(planes, shape) once, for a tile no larger than tile(). A plane's rows are contiguous, or
  /// have a col_step of 0. The first operand is written.
  template <typename Visit>
  void with_planes(const Tile& tile, Buffers& buffers, Visit&& visit) const {
    std::array<Plane, kMaxLoopOperands> planes{};
    for (size_t index = 0; index < operands_.size(); ++index) {
      const Operand& operand = operands_[index];
      planes[index] = plane_of(plan_, tile, index, operand.base);
      planes[index].col_step = operand.col_step;
      if (!operand.copier) continue;
      const bool repeats = operand.access == Access::kRepeated;
      const Held wanted{planes[index].data, repeats && merges_rows_ ? 1 : tile.rows, repeats ? 1 : tile.cols};
      const Plane buffer{buffers.scratch + operand.buffer_offset,
                         repeats ? operand.width : buffer_pitch(tile.cols, operand.width), operand.width};
      if (index != 0 && std::exchange(buffers.held[index], wanted) != wanted) {
        (*operand.copier)(buffer, planes[index], wanted.rows, wanted.cols);
      }
      planes[index] = {buffer.data, buffer.row_step, repeats ? 0 : operand.width};
    }
    visit(planes, merges_rows_ ? TileShape{1, tile.rows * tile.cols} : TileShape{tile.rows, tile.cols});
    if (operands_[0].copier) {
      (*operands_[0].copier)(plane_of(plan_, tile, 0, operands_[0].base), planes[0], tile.rows, tile.cols);
    }
  }

  /// One row of a plane. A repeated input has only its one element.
  static kernels::RunInput run_input(const Plane& plane, int64_t row) {
    return {plane.at(row, 0), plane.col_step == 0 ? 0 : -1};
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
    int64_t col_step;
    Access access;
    int64_t buffer_offset;
    std::optional<RectangleCopier> copier;  ///< Only an operand that passes through a buffer has one.
  };

  void add_operand(const NDArray& array, DataType type);
  void choose_tile(int64_t max_elements);

  /// A transposed copy writes down the buffer's columns; an odd number of cache lines spreads them over the
  /// cache.
  int64_t buffer_pitch(int64_t cols, int64_t width) const {
    if (merges_rows_ || !plan_.is_transposed()) return cols * width;
    return round_up(cols * width, kCacheLineBytes) | kCacheLineBytes;
  }

  LoopPlan plan_;
  bool merges_rows_;
  detail::InlineVector<Operand, kMaxLoopOperands> operands_;
  int64_t traffic_;
  TileShape tile_{};
  int64_t scratch_bytes_ = 0;
};

}  // namespace tadpole::cpu
