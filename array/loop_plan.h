// The loop planner: turns operands of any layout into as few, and as long, nested loops as their strides
// allow.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "array/shape_math.h"
#include "tadpole/inline_vector.h"
#include "tadpole/ndarray.h"

namespace tadpole {

inline constexpr size_t kMaxLoopOperands = 4;

/// A byte offset or stride for each operand.
using OperandBytes = std::array<int64_t, kMaxLoopOperands>;

struct LoopAxis {
  int64_t length;
  OperandBytes stride;
};

/// A rectangle of the two innermost loops.
struct Tile {
  OperandBytes offset;  ///< Of its first element, from each operand's bytes().
  int64_t rows;
  int64_t cols;
};

struct TileShape {
  int64_t rows;
  int64_t cols;
};

enum class LoopOrder {
  kLogical,  ///< C order.
  kFastest,  ///< Whatever suits the memory of the operands, the first above all.
};

/// Nested loops over the elements of the first operand, with the others broadcast to it. There are always at
/// least two: `rows()` and, innermost, `cols()`. The first operand must not be empty.
class LoopPlan {
 public:
  LoopPlan(std::span<const NDArray* const> operands, LoopOrder order);
  LoopPlan(std::initializer_list<const NDArray*> operands, LoopOrder order)
      : LoopPlan(std::span(operands), order) {}

  std::span<const LoopAxis> axes() const { return axes_; }
  const LoopAxis& rows() const { return axes_[axes_.size() - 2]; }
  const LoopAxis& cols() const { return axes_.back(); }
  const OperandBytes& origin() const { return origin_; }

  /// Whether some operand's memory runs along rows(), so that tiles should span many of them.
  bool is_transposed() const { return transposed_; }

  /// The tile of about `elements` elements that suits the layout.
  TileShape tile_shape(int64_t elements) const;
  int64_t tile_count(TileShape shape) const;

  /// Calls visit(Tile) for tiles [begin, end) of the grid of that shape.
  template <typename Visit>
  void for_each_tile(TileShape shape, int64_t begin, int64_t end, Visit&& visit) const {
    int64_t row = 0;
    int64_t col = 0;
    int64_t plane = 0;
    if (begin != 0) {
      const int64_t across = ceil_div(cols().length, shape.cols);
      const int64_t down = ceil_div(rows().length, shape.rows);
      col = begin % across * shape.cols;
      row = begin / across % down * shape.rows;
      plane = begin / across / down;
    }
    PlaneCursor cursor(*this, plane);
    for (int64_t tile = begin; tile < end; ++tile) {
      visit(cursor.tile(row, col, std::min(shape.rows, rows().length - row),
                        std::min(shape.cols, cols().length - col)));
      if ((col += shape.cols) < cols().length) continue;
      col = 0;
      if ((row += shape.rows) < rows().length) continue;
      row = 0;
      cursor.advance();
    }
  }

  /// Calls visit(Tile) for the fewest rectangles that cover elements [begin, end) of the loop order, in
  /// order.
  template <typename Visit>
  void for_each_rectangle(int64_t begin, int64_t end, Visit&& visit) const {
    const int64_t width = cols().length;
    int64_t col = begin == 0 ? 0 : begin % width;
    int64_t row = begin == 0 ? 0 : begin / width % rows().length;
    PlaneCursor cursor(*this, begin == 0 ? 0 : begin / width / rows().length);
    for (int64_t left = end - begin; left > 0;) {
      const int64_t length = std::min(width - col, left);
      const int64_t rows_left = rows().length - row;
      const int64_t height = length < width ? 1 : left >= rows_left * width ? rows_left : left / width;
      visit(cursor.tile(row, col, height, length));
      left -= height * length;
      col = 0;
      if ((row += height) < rows().length) continue;
      row = 0;
      cursor.advance();
    }
  }

 private:
  /// Steps through the loops outside rows().
  class PlaneCursor {
   public:
    PlaneCursor(const LoopPlan& plan, int64_t plane);
    void advance();

    Tile tile(int64_t row, int64_t col, int64_t height, int64_t width) const {
      Tile result{offset_, height, width};
      for (size_t i = 0; i < kMaxLoopOperands; ++i) {
        result.offset[i] += row * plan_.rows().stride[i] + col * plan_.cols().stride[i];
      }
      return result;
    }

   private:
    const LoopPlan& plan_;
    OperandBytes offset_;
    std::array<int64_t, kMaxRank> position_;
  };

  void broadcast(std::span<const NDArray* const> operands);
  void follow_first_operand();
  void merge_axes();
  void choose_rows();

  detail::InlineVector<LoopAxis, kMaxRank> axes_;
  OperandBytes origin_{};
  bool transposed_ = false;
};

}  // namespace tadpole
