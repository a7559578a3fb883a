// The engine of reductions, scans and softmax. Rows are cut into pieces, and a group of lanes takes each
// piece in a few turns. What the pieces come to are the rows of the next level. So a sum is a tree, whose
// shape follows from the array's shape and layout alone.
#pragma once

#include "cuda/loop/lane_groups.cuh"
#include "cuda/loop/row_order.h"
#include "cuda/reduce/terms.cuh"

namespace tadpole::cuda {

/// One lane's part of a piece.
struct LanePiece {
  int64_t number;  ///< Consecutive pieces are in consecutive rows.
  int64_t row;
  int64_t first;  ///< The lane's first position in the array.
  int left;       ///< From there to the piece's end. It is not positive for a lane with no part.
  bool leads;     ///< Whether this is the lane that writes what the piece comes to.
};

class RowPieces {
 public:
  /// A row spans the axes from `row_axis` on. It may be empty, but there must be one.
  RowPieces(const NDArray& x, int row_axis)
      : by_rows_(element_count(x.shape().axes(0, row_axis))),
        length_(x.size() / rows()),
        // Where rows are neighbours in memory, so are the threads that take them.
        groups_(runs_across_rows(x, row_axis) ? 1 : lanes_for(length_, kRunLength)),
        turns_(static_cast<int>(std::clamp<int64_t>(ceil_div(length_, turn_length()), 1, kMaxTurns))),
        count_(rows() * std::max<int64_t>(ceil_div(length_, piece_length()), 1)) {}

  constexpr int64_t rows() const { return by_rows_.divisor(); }
  constexpr int64_t length() const { return length_; }
  constexpr int64_t count() const { return count_; }
  constexpr bool are_whole_rows() const { return count_ == rows(); }
  constexpr const LaneGroups& groups() const { return groups_; }

  /// Scratch of [rows, pieces of a row], in which an element's place in memory is its piece's number.
  NDArray new_partials(DataType type, Device device) const {
    return NDArray::empty(type, {count_ / rows(), rows()}, device).permute({1, 0});
  }

  template <typename Kernel>
  void run(const Kernel& kernel) const {
    launch(kernel, count_, groups_.per_block());
  }

  /// Calls visit(piece) for this lane's pieces. The lanes of a warp make the same number of calls.
  template <typename Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
    groups_.for_each_task(count_, [&](int64_t number, bool is_spare) {
      const auto [in_row, row] = by_rows_(number);
      const int64_t start = in_row * piece_length();
      const int length =
          length_ - start < piece_length() ? static_cast<int>(length_ - start) : piece_length();
      const int skipped = groups_.lane() * kRunLength;
      visit(LanePiece{number, row, row * length_ + start + skipped, is_spare ? 0 : length - skipped,
                      !is_spare && skipped == 0});
    });
  }

  /// Calls visit(position, count) for the lane's run in each turn, even if its count is 0.
  template <typename Visit>
  __device__ __forceinline__ void for_each_run(const LanePiece& piece, const Visit& visit) const {
#pragma unroll 1
    for (int done = 0; done < piece_length(); done += turn_length()) {
      const int left = piece.left - done;
      visit(piece.first + done, left < 0 ? 0 : left < kRunLength ? left : kRunLength);
    }
  }

 private:
  static constexpr int kMaxTurns = 8;

  constexpr int turn_length() const {
    return groups_.lanes() * kRunLength;
  }
  constexpr int piece_length() const {
    return turns_ * turn_length();
  }

  Divider by_rows_;
  int64_t length_;
  LaneGroups groups_;
  int turns_;
  int64_t count_;
};

}  // namespace tadpole::cuda
