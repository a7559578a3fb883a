#pragma once

#include "helpers/cpu/order/lane_keys.h"
#include "helpers/cpu/order/row_grid.h"

namespace tadpole::cpu {

/// Gives each row a vector lane. It is for a small k, where rows are short or memory runs across them.
///
/// A longer row is cut into groups, and only their leaders compete. Every winner is in one of the k best
/// groups, and a group is read again only if its runner-up could win too.
class LaneTopK {
 public:
  static bool suits(const TopKPass& pass, const RowGrid& grid, int64_t length);

  LaneTopK(const TopKPass& pass, const RowGrid& grid, int64_t length);

  int64_t rows() const { return rows_; }
  int64_t scratch_bytes() const;

  void run(const RowBatch& batch, std::byte* scratch) const;

 private:
  /// Calls visit(lines, first) on stretches that cover the batch's positions.
  template <typename Visit>
  void for_each_stretch(const RowBatch& batch, std::byte* buffer, const Visit& visit) const;

  void make_keys(const RowBatch& batch, std::byte* keys, std::byte* buffer) const;
  void find_leaders(const RowBatch& batch, const kernels::Leaders& tables, std::byte* buffer) const;

  /// Turns the numbers of each row's best groups into the positions of its winners.
  template <typename Bits>
  void open_groups(const RowBatch& batch, const kernels::Leaders& tables, std::byte* winner_table) const;

  const TopKPass& pass_;
  KeyRule rule_;
  kernels::LaneKeys lane_keys_;
  kernels::SortingNetworkKernels networks_;
  kernels::CopyRectangle copy_;
  int64_t group_length_;
  int64_t groups_;
  int64_t rows_ = 0;
  int64_t pitch_ = 0;
  int64_t line_bytes_ = 0;
  int64_t packed_lines_ = 0;
};

}  // namespace tadpole::cpu
