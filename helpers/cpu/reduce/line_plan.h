// The engine of every reduction and scan.
#pragma once

#include "array/tad.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/reduce/line_kernels.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {

using kernels::LineBlock;

/// Sees x as lines, each of the elements along some axes. It groups the lines into tiles, cuts them into
/// pieces, and presents a piece of a tile as a block of one type: where it lies, or else through a buffer.
class LinePlan {
 public:
  /// What a computation allows. The lengths are powers of two.
  struct Rules {
    DataType type;  ///< Of the blocks.
    int64_t min_piece;
    int64_t max_piece;
    int64_t grain = 1;                ///< Threads divide a line only at multiples of this, and of the piece.
    int64_t block_bytes = 16 << 10;   ///< So that the first-level cache holds all that a block needs.
    bool takes_narrow_rows = false;   ///< Whether the kernel is quick across fewer lines than fill a vector.
    bool takes_short_lines = false;   ///< Whether it is quick along a few elements, where they lie.
    bool takes_packed_lines = false;  ///< Whether it is quick along the lines of a packed block.
    LoopOrder order = LoopOrder::kLogical;  ///< Of a line's elements.
    DataType result_type = type;            ///< Of what is written.
  };

  /// x is not empty. `out` has its shape, or length 1 on `axes`.
  LinePlan(const NDArray& x, AxisSet axes, const NDArray& out, const Rules& rules);

  int64_t length() const { return length_; }
  int64_t piece_length() const { return piece_; }
  int64_t pieces() const { return pieces_; }
  int64_t max_lines() const { return tile_.rows * tile_.cols; }
  bool is_across() const { return across_; }
  bool writes_in_place() const { return is_direct_[kOut]; }

  /// The size of a buffer for one block, in whole cache lines.
  int64_t buffer_bytes() const;

  /// Whether tiles are so few that they go one at a time, and threads share the pieces of each.
  bool shares_pieces() const { return shares_pieces_; }
  int workers() const { return split_.workers; }
  int tile_workers() const { return shares_pieces_ ? 1 : workers(); }

  /// The worker is below tile_workers().
  void for_each_tile(FunctionRef<void(const Tile& tile, int worker)> visit) const;

  /// Runs `count` parts of the work on one tile, for the worker that has the tile.
  void for_each_part(int64_t count, int worker, FunctionRef<void(int64_t part, int worker)> visit) const;

  /// Where read() puts a piece, where write() takes it from, and its layout in a buffer.
  LineBlock source(const Tile& tile, int64_t piece, std::byte* buffer) const {
    return locate(kX, tile, piece, buffer);
  }
  LineBlock target(const Tile& tile, int64_t piece, std::byte* buffer) const {
    return locate(kOut, tile, piece, buffer);
  }
  LineBlock buffered(const Tile& tile, int64_t piece, std::byte* buffer) const;

  LineBlock read(const Tile& tile, int64_t piece, std::byte* buffer) const;
  void write(const Tile& tile, int64_t piece, const LineBlock& block) const;

  /// Writes one element for each line.
  void write_results(const Tile& tile, std::byte* results) const;

  /// What to fetch while working on a piece of lines along one axis. With `output`, that includes the output
  /// if it is written in place.
  kernels::Upcoming upcoming(const Tile& tile, int64_t piece, bool output = false) const;

 private:
  /// The operands of the two loop plans.
  static constexpr size_t kX = 0;
  static constexpr size_t kOut = 1;

  static LoopPlan loops_over(const NDArray& x, AxisSet axes, const NDArray& out, LoopOrder order);

  void choose_blocks(const Rules& rules);
  void choose_threads(const Rules& rules);
  bool lies_as_block(size_t operand) const;
  LineBlock locate(size_t operand, const Tile& tile, int64_t piece, std::byte* buffer) const;

  void transfer(size_t operand, const Tile& tile, int64_t piece, const LineBlock& block) const;

  LoopPlan lines_;
  LoopPlan positions_;
  std::array<std::byte*, 2> data_;
  int64_t item_size_;  ///< Of x.
  RectangleCopier reader_;
  RectangleCopier writer_;
  int64_t width_;
  int64_t result_width_;
  int64_t length_ = 1;
  int64_t traffic_;  ///< A copy's, since even a reduction takes about as long while x is in the cache.
  int64_t piece_ = 0;
  int64_t pieces_ = 0;
  TileShape tile_{};
  int64_t row_padding_ = 0;  ///< Of a buffer, in bytes.
  bool across_ = false;
  bool is_compact_ = false;  ///< Each block is likely to follow the one before in memory.
  std::array<bool, 2> is_direct_{};
  bool shares_pieces_ = false;
  WorkSplit split_{};
};

}  // namespace tadpole::cpu
