#include "helpers/cpu/reduce/line_plan.h"

#include <bit>
#include <cstdlib>

#include "runtime/allocation.h"

namespace tadpole::cpu {
namespace {

/// A block leaves the first-level cache if it needs many rows to make good use of each cache line.
constexpr int64_t kWideBlockBytes = 64 << 10;
constexpr int64_t kTransposedBlockBytes = 256 << 10;

/// Shorter lines get a vector lane each.
constexpr int64_t kMinAlongBytes = 128;
constexpr int64_t kMinShortLineBytes = 24;

/// Of a row that lies across the lines.
constexpr int64_t kMinNarrowBytes = 16;
constexpr int64_t kMinAcrossBytes = 64;
constexpr int64_t kSharedAcrossBytes = 1 << 10;
constexpr int64_t kPageBytes = 4 << 10;
constexpr int64_t kMaxAcrossBytes = 8 << 10;

/// A block of this many elements is worth a visit of its own, which may save a copy.
constexpr int64_t kMinOwnBlock = 1024;

/// A repeated element is as far away as any.
int64_t distance_of(int64_t stride) {
  return stride == 0 ? INT64_MAX : std::abs(stride);
}

/// One axis of a copy between an operand and a buffer.
struct BoxAxis {
  int64_t length;
  int64_t operand_step;
  int64_t buffer_step;
};

/// Puts last the axis that the operand runs along, and before it the one that the buffer runs along, or
/// failing that the longest.
void order_for_copy(std::array<BoxAxis, 4>& axes, int64_t width) {
  std::swap(axes[3], *std::ranges::min_element(axes, {}, [](const BoxAxis& axis) {
              return std::pair(axis.length == 1, distance_of(axis.operand_step));
            }));
  std::swap(axes[2], *std::ranges::max_element(axes.begin(), axes.end() - 1, {}, [=](const BoxAxis& axis) {
              return std::pair(axis.buffer_step == width && axis.length >= 8, axis.length);
            }));
}

}  // namespace

LinePlan::LinePlan(const NDArray& x, AxisSet axes, const NDArray& out, const Rules& rules)
    : lines_(loops_over(x, ~axes, out, LoopOrder::kFastest)),
      positions_(loops_over(x, axes, out, rules.order)),
      data_{x.bytes(), out.bytes()},
      item_size_(x.item_size()),
      reader_(x.dtype(), rules.type),
      writer_(rules.result_type, out.dtype()),
      width_(size_of(rules.type)),
      result_width_(size_of(rules.result_type)),
      traffic_(saturating_product(x.size(), 2 * width_)) {
  for (const LoopAxis& axis : positions_.axes()) length_ *= axis.length;
  choose_blocks(rules);
  choose_threads(rules);
  is_direct_ = {x.dtype() == rules.type && lies_as_block(kX),
                out.dtype() == rules.type && lies_as_block(kOut)};
}

LoopPlan LinePlan::loops_over(const NDArray& x, AxisSet axes, const NDArray& out, LoopOrder order) {
  const auto first_of = [axes](const NDArray& array) {
    Shape shape = array.shape();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if ((axes >> axis & 1) == 0) shape[axis] = 1;
    }
    return array.view(shape, array.strides());
  };
  const NDArray input = first_of(x);
  const NDArray output = first_of(out);
  return {{&input, &output}, order};
}

void LinePlan::choose_blocks(const Rules& rules) {
  const int64_t rows = lines_.rows().length;
  const int64_t cols = lines_.cols().length;
  int64_t finest = INT64_MAX;
  for (const LoopAxis& axis : positions_.axes()) finest = std::min(finest, distance_of(axis.stride[kX]));
  const bool is_interleaved = distance_of(lines_.cols().stride[kX]) < finest;
  const bool is_wide = is_interleaved && (cols >= kMinAcrossBytes / width_ ||
                                          (rules.takes_narrow_rows && cols >= kMinNarrowBytes / item_size_));
  const bool is_dense = item_size_ == width_ && positions_.cols().stride[kX] == width_;
  const int64_t min_along_bytes = rules.takes_short_lines && is_dense ? kMinShortLineBytes : kMinAlongBytes;
  const bool is_short = length_ < min_along_bytes / width_ && rows * cols >= 8;
  const bool is_packed = rules.takes_packed_lines && is_dense && cols >= 64 &&
                         LineBlock{nullptr, cols, length_, lines_.cols().stride[kX], false}.is_packed(width_);
  across_ = is_wide || (is_short && !is_packed);
  const bool writes_across =
      !across_ && distance_of(lines_.cols().stride[kOut]) < std::abs(positions_.cols().stride[kOut]);
  const bool is_transposed = writes_across || finest < distance_of(positions_.cols().stride[kX]);

  const int64_t elements = (is_wide         ? kWideBlockBytes
                            : is_transposed ? kTransposedBlockBytes
                                            : rules.block_bytes) /
                           width_;
  const int64_t wanted_lines = is_interleaved ? std::min(cols, kMaxAcrossBytes / width_) : 1;
  const auto fitting = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(elements / wanted_lines)));
  piece_ = std::min(length_, std::clamp(fitting, rules.min_piece, rules.max_piece));
  pieces_ = ceil_div(length_, piece_);

  int64_t lines = std::max(elements / piece_, is_wide ? kPageBytes / width_ : wanted_lines);
  if (across_) {
    lines = std::min(lines, kMaxAcrossBytes / width_);
    int64_t tiles = ceil_div(cols, lines);
    if (rules.grain > 1 && cols * width_ >= 2 * kSharedAcrossBytes) {
      // Lines that divide so coarsely leave threads little to share, so each gets a narrower tile.
      tiles = std::max<int64_t>(tiles, split_work(cols * width_ / kSharedAcrossBytes, traffic_).workers);
    }
    if (tiles > 1) lines = round_up(ceil_div(cols, tiles), kMinAcrossBytes / width_);
  }
  tile_ = {1, std::min(cols, lines)};
  if (tile_.cols * piece_ < kMinOwnBlock || (across_ && !is_wide && cols < kMinAcrossBytes / width_))
    tile_.rows = std::min(rows, lines / tile_.cols);
  // Rows that lie apart by a power of two would compete for a few sets of the cache.
  if (across_ && !is_wide && max_lines() * width_ % 512 == 0) row_padding_ = kCacheLineBytes;
  is_compact_ = !is_wide || tile_.cols == cols;
}

void LinePlan::choose_threads(const Rules& rules) {
  const int64_t tiles = lines_.tile_count(tile_);
  split_ = split_work(tiles, traffic_);
  const WorkSplit parts = split_work(ceil_div(length_, std::max(piece_, rules.grain)), traffic_ / tiles);
  // Shared pieces are taken to cost half as much again.
  shares_pieces_ = parts.workers > 1 && 3 * tiles < 2 * ceil_div(tiles, split_.workers) * parts.workers;
  if (shares_pieces_) split_ = parts;
}

bool LinePlan::lies_as_block(size_t operand) const {
  if (tile_.rows > 1 || positions_.cols().length != length_) return false;
  const LoopAxis& inner = across_ ? lines_.cols() : positions_.cols();
  return inner.length == 1 || inner.stride[operand] == width_;
}

int64_t LinePlan::buffer_bytes() const {
  return round_up(piece_ * (max_lines() * width_ + row_padding_), kCacheLineBytes);
}

void LinePlan::for_each_tile(FunctionRef<void(const Tile&, int)> visit) const {
  const auto body = [&](int64_t begin, int64_t end, int worker) {
    lines_.for_each_tile(tile_, begin, end, [&](const Tile& tile) { visit(tile, worker); });
  };
  if (shares_pieces_) return body(0, lines_.tile_count(tile_), 0);
  parallel_for(split_, body);
}

void LinePlan::for_each_part(int64_t count, int worker, FunctionRef<void(int64_t, int)> visit) const {
  const auto body = [&](int64_t begin, int64_t end, int helper) {
    for (int64_t part = begin; part < end; ++part) visit(part, helper);
  };
  if (!shares_pieces_) return body(0, count, worker);
  parallel_for({count, ceil_div(count, ceil_div(split_.count, split_.chunk)), split_.workers}, body);
}

LineBlock LinePlan::buffered(const Tile& tile, int64_t piece, std::byte* buffer) const {
  LineBlock block{buffer, tile.rows * tile.cols, std::min(piece_, length_ - piece * piece_), 0, across_};
  block.step = block.cols() * width_ + row_padding_;
  return block;
}

LineBlock LinePlan::locate(size_t operand, const Tile& tile, int64_t piece, std::byte* buffer) const {
  LineBlock block = buffered(tile, piece, buffer);
  if (!is_direct_[operand]) return block;
  const int64_t position_step = positions_.cols().stride[operand];
  block.data =
      data_[operand] + (tile.offset[operand] + positions_.origin()[operand] + piece * piece_ * position_step);
  block.step = across_ ? position_step : lines_.cols().stride[operand];
  return block;
}

void LinePlan::transfer(size_t operand, const Tile& tile, int64_t piece, const LineBlock& block) const {
  const int64_t line_step = across_ ? width_ : block.step;
  const int64_t position_step = across_ ? block.step : width_;
  int64_t done = 0;
  positions_.for_each_rectangle(piece * piece_, piece * piece_ + block.length, [&](const Tile& part) {
    std::array<BoxAxis, 4> axes{{{tile.rows, lines_.rows().stride[operand], tile.cols * line_step},
                                 {tile.cols, lines_.cols().stride[operand], line_step},
                                 {part.rows, positions_.rows().stride[operand], part.cols * position_step},
                                 {part.cols, positions_.cols().stride[operand], position_step}}};
    order_for_copy(axes, width_);
    for (int64_t i = 0; i < axes[0].length; ++i) {
      for (int64_t j = 0; j < axes[1].length; ++j) {
        const int64_t offset =
            tile.offset[operand] + part.offset[operand] + i * axes[0].operand_step + j * axes[1].operand_step;
        const Plane in_operand{data_[operand] + offset, axes[2].operand_step, axes[3].operand_step};
        const Plane in_buffer{
            block.data + done * position_step + i * axes[0].buffer_step + j * axes[1].buffer_step,
            axes[2].buffer_step, axes[3].buffer_step};
        if (operand == kX) {
          reader_(in_buffer, in_operand, axes[2].length, axes[3].length);
        } else {
          writer_(in_operand, in_buffer, axes[2].length, axes[3].length);
        }
      }
    }
    done += part.rows * part.cols;
  });
}

LineBlock LinePlan::read(const Tile& tile, int64_t piece, std::byte* buffer) const {
  const LineBlock block = source(tile, piece, buffer);
  if (!is_direct_[kX]) transfer(kX, tile, piece, block);
  return block;
}

void LinePlan::write(const Tile& tile, int64_t piece, const LineBlock& block) const {
  if (!is_direct_[kOut]) transfer(kOut, tile, piece, block);
}

void LinePlan::write_results(const Tile& tile, std::byte* results) const {
  writer_(plane_of(lines_, tile, kOut, data_[kOut]), packed_plane(results, tile.cols, result_width_),
          tile.rows, tile.cols);
}

kernels::Upcoming LinePlan::upcoming(const Tile& tile, int64_t piece, bool output) const {
  constexpr int64_t kRowsAhead = 4;
  const LineBlock block = buffered(tile, piece, nullptr);
  const auto rows_of = [&](size_t operand, int64_t item_size) -> kernels::Upcoming::Rows {
    const int64_t position_step = positions_.cols().stride[operand];
    const int64_t step = is_compact_ ? block.cols() * item_size : position_step;
    const int64_t ahead = tile.offset[operand] + piece * piece_ * position_step +
                          (is_compact_ ? block.rows() : kRowsAhead) * step;
    return {reinterpret_cast<uintptr_t>(data_[operand]) + static_cast<uintptr_t>(ahead), step};
  };
  const kernels::Upcoming::Rows input = rows_of(kX, item_size_);
  return {input, output && writes_in_place() ? rows_of(kOut, width_) : input};
}

}  // namespace tadpole::cpu
