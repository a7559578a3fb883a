// The output is cut into tiles that fit in the cache. Each gets its part of x, and then its borders from
// itself, so memory sees one pass whatever the mode and however narrow the rows.

#include <algorithm>
#include <cstdlib>

#include "array/loop_plan.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/window/box_copy.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kTileBytes = 64 << 10;

// Memory idles while borders are written. Those of long rows touch few lines, so they can wait longer.
constexpr int64_t kLongRowBytes = 512;
constexpr int64_t kLongRowTileBytes = 256 << 10;

// For a tile that is filled before x is copied in, or put together in a buffer to be streamed.
constexpr int64_t kFirstCacheTileBytes = 32 << 10;

/// Output positions that come from evenly spaced positions of x, or from the constant.
struct Piece {
  int64_t count;
  int64_t source;
  int64_t step;
  bool is_constant = false;
};

struct PadAxis {
  bool is_middle(int64_t position) const { return position >= before && position < before + length; }

  /// After this many positions the output repeats; 0 if every border is one piece anyway.
  int64_t period(Padding padding) const { return length == 1 ? 0 : period_of(padding, length); }

  /// The longest piece that starts at a position of the output.
  Piece piece_at(int64_t position, Padding padding) const {
    const int64_t at = position - before;
    if (is_middle(position)) return {length - at, at, 1};
    const int64_t cycle = period(padding);
    if (cycle == 0) {
      return {at < 0 ? -at : padded - position, at < 0 ? 0 : length - 1, 0, padding == Padding::kConstant};
    }
    const int64_t phase = at % cycle + (at % cycle < 0 ? cycle : 0);
    const int64_t rising = padding == Padding::kReflect ? length - 1 : length;
    if (phase < rising) return {rising - phase, phase, 1};
    return {cycle - phase, length - 1 - (phase - rising), -1};
  }

  int64_t before;
  int64_t length;
  int64_t padded;
  int64_t out_step;
  int64_t x_step;
};

/// A tile spans part of one axis, the split axis, and the whole of those inside it.
class Padder {
 public:
  Padder(const NDArray& x, const Shape& before, Padding padding, const NDArray& value, const NDArray& out,
         bool x_is_elsewhere)
      : x_(x.bytes()),
        value_(value.bytes()),
        out_(out.bytes()),
        width_(out.item_size()),
        padding_(padding),
        copy_(kernels::copy_rectangle_kernel(width_)),
        traffic_(saturating_product(out.size() * width_, 2)) {
    for (int axis = 0; axis < out.rank(); ++axis) {
      if (out.shape()[axis] == 1) continue;
      axes_.push_back({before[axis], x.shape()[axis], out.shape()[axis], out.strides()[axis] * width_,
                       x.shape()[axis] > 1 ? x.strides()[axis] * width_ : 0});
    }
    std::ranges::sort(axes_, std::greater(), [](const PadAxis& axis) { return std::abs(axis.out_step); });
    stream_ = x_is_elsewhere && has_no_gaps() && should_stream(traffic_);
    const PadAxis& row = axes_.back();
    fills_first_ = padding == Padding::kConstant && x_is_elsewhere && has_no_gaps() &&
                   row.padded > row.length && row.padded * width_ <= kCacheLineBytes;
    choose_tile();
  }

  void run() const {
    int64_t tiles = tiles_along_split_;
    for (size_t axis = 0; axis < split_; ++axis) tiles *= axes_[axis].padded;
    const WorkSplit split = split_work(tiles, traffic_);
    WorkerScratch scratch(split.workers, stream_ ? kFirstCacheTileBytes : 0);
    parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
      for (int64_t tile = begin; tile < end; ++tile) run_tile(tile, scratch.block(worker));
      finish_streaming(stream_);
    });
  }

 private:
  bool has_no_gaps() const {
    int64_t step = width_;
    for (size_t axis = axes_.size(); axis-- > 0; step *= axes_[axis].padded) {
      if (axes_[axis].out_step != step) return false;
    }
    return true;
  }

  void choose_tile() {
    const bool long_rows = axes_.back().length * width_ >= kLongRowBytes;
    const int64_t tile_bytes = stream_ || fills_first_ ? kFirstCacheTileBytes
                               : long_rows ? std::clamp(traffic_ / 64, kTileBytes, kLongRowTileBytes)
                                           : kTileBytes;
    int64_t inner_bytes = width_;
    for (split_ = axes_.size() - 1; split_ > 0 && inner_bytes * axes_[split_].padded <= tile_bytes;
         --split_) {
      inner_bytes *= axes_[split_].padded;
    }
    const int64_t length = axes_[split_].padded;
    tile_length_ = ceil_div(length, ceil_div(length, tile_bytes / inner_bytes));
    tiles_along_split_ = ceil_div(length, tile_length_);
  }

  void run_tile(int64_t tile, std::byte* buffer) const {
    const PadAxis& split = axes_[split_];
    const int64_t first = tile % tiles_along_split_ * tile_length_;
    const int64_t count = std::min(tile_length_, split.padded - first);
    std::byte* out = out_ + first * split.out_step;
    std::byte* x = x_;
    bool is_constant = false;
    tile /= tiles_along_split_;
    for (size_t axis = split_; axis-- > 0; tile /= axes_[axis].padded) {
      const int64_t position = tile % axes_[axis].padded;
      const Piece piece = axes_[axis].piece_at(position, padding_);
      out += position * axes_[axis].out_step;
      x += piece.source * axes_[axis].x_step;
      is_constant = is_constant || piece.is_constant;
    }

    if (stream_) {
      if (!is_constant) write_tile(buffer, x, first, count);
      const kernels::Plane from =
          is_constant ? kernels::Plane{value_, 0, 0} : kernels::Plane{buffer, 0, width_};
      return copy_({out, 0, width_}, from, 1, count * split.out_step / width_, true);
    }
    is_constant ? fill_tile(out, count) : write_tile(out, x, first, count);
  }

  void fill_tile(std::byte* to, int64_t count) const {
    Box box{{count, axes_[split_].out_step, 0}};
    for (const PadAxis& axis : inner_axes()) box.push_back({axis.padded, axis.out_step, 0});
    copy_box(copy_, to, value_, box);
  }

  std::span<const PadAxis> inner_axes() const { return {axes_.begin() + split_ + 1, axes_.end()}; }

  /// Positions [first, first + count) of the split axis, whose position 0 in x is at `x`.
  void write_tile(std::byte* to, std::byte* x, int64_t first, int64_t count) const {
    const PadAxis& split = axes_[split_];
    if (fills_first_) fill_tile(to, count);
    Box box{{count, split.out_step, split.x_step}};
    for (const PadAxis& axis : inner_axes()) {
      box.push_back({axis.length, axis.out_step, axis.x_step});
      to += axis.before * axis.out_step;
    }
    write_stretch(to, x, box, 0, split, first, count);
    if (fills_first_) return;

    // From the innermost axis out, each one's borders take in those already written.
    for (BoxAxis& axis : box) axis.from_step = axis.to_step;
    for (size_t slot = box.size() - 1; slot > 0; --slot) {
      const PadAxis& axis = axes_[split_ + slot];
      std::byte* const middle = to;
      to -= axis.before * axis.out_step;
      const int64_t after = axis.before + axis.length;
      if (axis.before > 0) write_stretch(to, middle, box, slot, axis, 0, axis.before);
      if (after < axis.padded) {
        write_stretch(to + after * axis.out_step, middle, box, slot, axis, after, axis.padded - after);
      }
      box[slot].length = axis.padded;
    }
  }

  /// Writes `count` positions of `axis`, which is box[slot], from position `first` on, starting at `to`.
  void write_stretch(std::byte* to, std::byte* source, const Box& box, size_t slot, const PadAxis& axis,
                     int64_t first, int64_t count) const {
    const int64_t period = axis.period(padding_);
    for (int64_t done = 0; done < count;) {
      const Piece piece = axis.piece_at(first + done, padding_);
      std::byte* from = source + piece.source * box[slot].from_step;
      Box part = box;
      part[slot] = {piece.count, axis.out_step, piece.step * box[slot].from_step};
      if (piece.is_constant) {
        from = value_;
        for (BoxAxis& each : part) each.from_step = 0;
      } else if (period != 0 && done >= 2 * period && !axis.is_middle(first + done)) {
        // A border much wider than x doubles what it has so far.
        from = to + done % period * axis.out_step;
        for (BoxAxis& each : part) each.from_step = each.to_step;
        part[slot].length = done - done % period;
        // It stops where x starts, which may be in place already.
        if (first + done < axis.before)
          part[slot].length = std::min(part[slot].length, axis.before - first - done);
      }
      part[slot].length = std::min(part[slot].length, count - done);
      std::byte* const target = to + done * axis.out_step;
      // If x is in place already, other threads may be reading it.
      if (target != from) copy_box(copy_, target, from, part);
      done += part[slot].length;
    }
  }

  std::byte* x_;
  std::byte* value_;
  std::byte* out_;
  int64_t width_;
  Padding padding_;
  kernels::CopyRectangle copy_;
  int64_t traffic_;
  detail::InlineVector<PadAxis, kMaxRank> axes_;
  bool stream_ = false;
  bool fills_first_ = false;  ///< Filling short rows whole takes fewer stores than writing their borders.
  size_t split_ = 0;
  int64_t tile_length_ = 0;
  int64_t tiles_along_split_ = 0;
};

}  // namespace

void pad(const NDArray& x, const Shape& before, Padding padding, const NDArray& value, const NDArray& out) {
  if (x.size() == 0) return copy(value, out);
  if (x.size() == out.size()) return copy(x, out);
  if (x.size() * x.item_size() > kTileBytes) {
    int64_t offset = 0;
    for (int axis = 0; axis < out.rank(); ++axis) offset += before[axis] * out.strides()[axis];
    const NDArray middle = out.view(x.shape(), out.strides(), offset);
    if (LoopPlan({&middle, &x}, LoopOrder::kFastest).is_transposed()) {
      // Transposing needs taller tiles, so x goes in first and the borders follow in a second pass.
      copy(x, middle);
      return Padder(middle, before, padding, value, out, false).run();
    }
  }
  Padder(x, before, padding, value, out, true).run();
}

}  // namespace tadpole::cpu
