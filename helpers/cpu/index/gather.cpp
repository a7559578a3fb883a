#include <cstring>
#include <numeric>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/index/element_offsets.h"
#include "helpers/cpu/index/gather_elements.h"
#include "helpers/cpu/index/gather_fill.h"
#include "helpers/cpu/index/index_check.h"
#include "helpers/cpu/index/index_offsets.h"
#include "helpers/cpu/loop/gather_rows.h"
#include "helpers/cpu/loop/streaming.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

using Fill = std::optional<uint64_t>;

/// Whether the memory of x runs along a long axis `outer`, with a line or more between the elements of
/// `inner`.
bool runs_across(const NDArray& x, int outer, int inner) {
  return x.shape()[outer] >= 16 && std::abs(x.strides()[outer]) == 1 && x.shape()[inner] >= 16 &&
         std::abs(x.strides()[inner]) * x.item_size() >= kCacheLineBytes;
}

/// Whether x is transposed, with many slices close together but each element of a slice in a line of its own.
bool has_scattered_slices(const NDArray& x, IndexedAxes axes, int64_t index_count) {
  const int64_t slice_stride = std::abs(x.strides()[axes.last() - 1]);
  if (index_count < 64 || slice_stride * x.item_size() > 16 || x.shape()[axes.last() - 1] == 1) return false;
  for (int axis = axes.last(); axis < x.rank(); ++axis) {
    if (x.shape()[axis] > 1 && std::abs(x.strides()[axis]) * x.item_size() < kCacheLineBytes) return false;
  }
  return element_count(x.shape().axes(axes.last(), x.rank())) > 16;
}

/// Whether x is transposed, with single elements to pick that are each in a line of their own, which they
/// share with many outer positions.
bool has_scattered_elements(const NDArray& x, IndexedAxes axes, int64_t index_count) {
  return axes.first > 0 && axes.last() == x.rank() && index_count >= 16 &&
         runs_across(x, axes.first - 1, x.rank() - 1);
}

/// Gathers with the axes of the slices outermost, or else the indexed ones, and transposes the result.
void gather_transposed(const NDArray& x, IndexedAxes axes, OffsetSource source, const NDArray& out,
                       bool slices_first) {
  const int slice_rank = x.rank() - axes.last();
  const auto rotated = [&](const NDArray& array) {
    Shape order = array.shape();
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), slices_first ? order.end() - slice_rank : order.begin() + axes.first,
                order.end());
    return array.permute(order);
  };
  const NDArray to = rotated(out);
  const NDArray packed = NDArray::empty(out.dtype(), to.shape());
  const int first = slices_first ? slice_rank + axes.first : 0;
  gather_slices(rotated(x), first, first + axes.last() - axes.first, source, packed);
  copy(packed, to);
}

void gather_indexed(const NDArray& x, const NDArray& indices, IndexedAxes axes, Fill fill,
                    const NDArray& out) {
  if (out.size() == 0) return;
  const IndexOffsets index_offsets(indices, x, axes);
  const Shape shape = axes.moved_shape(x, indices);
  std::optional<GatherFill> filler;
  if (fill) filler.emplace(x, axes, index_offsets, *fill);
  const auto source = [&](int64_t begin, int64_t end, OffsetSink sink) {
    index_offsets(begin, end, sink, filler ? filler->offset() : 0);
  };
  const auto gather_into = [&](const NDArray& to) {
    if (has_scattered_slices(x, axes, index_offsets.count())) {
      gather_transposed(x, axes, source, to, true);
    } else if (has_scattered_elements(x, axes, index_offsets.count())) {
      gather_transposed(x, axes, source, to, false);
    } else {
      gather_slices(x, axes.first, axes.last(), source, to);
    }
    if (filler) filler->finish(to);
  };
  if (shape == out.shape()) return gather_into(out);
  if (const std::optional<Shape> strides = reshaped_strides(out.shape(), out.strides(), shape)) {
    return gather_into(out.view(shape, *strides));
  }
  const NDArray packed = NDArray::empty(out.dtype(), shape);
  gather_into(packed);
  copy(packed.reshape(out.shape()), out);
}

/// The operands of its plan are the output, the indices and their starts in x.
class ElementGather {
 public:
  ElementGather(const NDArray& x, const NDArray& indices, int axis, Fill fill, const NDArray& out)
      : x_(x),
        indices_(indices),
        out_(out),
        plan_(plan_of(out, indices, element_starts(x, indices, axis))),
        rule_(indices.dtype(), x.shape()[axis], x.strides()[axis] * x.item_size()),
        width_(out.item_size()),
        has_fill_(fill.has_value()) {
    if (fill) std::memcpy(fill_, &*fill, sizeof(fill_));
  }

  void run() const {
    if (indexes_within_rows(plan_, 2, rule_, width_) && plan_.cols().stride[0] == width_)
      return within_rows();
    const kernels::CopyRectangle unpack = kernels::copy_rectangle_kernel(width_);
    for_each_tile(ElementOffsets::kTileElements, false, [&](const Tile& tile, ElementOffsets& offsets) {
      alignas(64) std::byte buffer[ElementOffsets::kTileElements * 8];
      const Plane to = plane_of(plan_, tile, 0, out_.bytes());
      const Plane from = plane_of(plan_, tile, 2, x_.bytes());
      const Plane run = is_one_run(to, tile) ? to : packed_plane(buffer, tile.cols, width_);
      kernels::gather_rows({run.data, run.col_step, reinterpret_cast<uintptr_t>(from.data),
                            offsets(plane_of(plan_, tile, 1, indices_.bytes()), from, tile, fill()), width_});
      if (run.data == buffer) unpack(to, run, tile.rows, tile.cols, false);
    });
  }

 private:
  static LoopPlan plan_of(const NDArray& out, const NDArray& indices, const NDArray& starts) {
    return {{&out, &indices, &starts}, LoopOrder::kFastest};
  }

  const void* fill() const { return has_fill_ ? fill_ : nullptr; }

  void within_rows() const {
    constexpr int64_t kDirectTileElements = 16384;
    const int64_t index_width = indices_.item_size();
    const bool direct =
        (index_width == 8 || indices_.dtype() == DataType::kInt32) && plan_.cols().stride[1] == index_width;
    const auto kernel = kernels::gather_elements_kernel(width_, direct ? index_width : 8);
    // A cached store reads its line, and writes it back later.
    const bool stream = should_stream(saturating_product(out_.size(), 3 * width_ + index_width));
    for_each_tile(direct ? kDirectTileElements : ElementOffsets::kTileElements, stream,
                  [&](const Tile& tile, ElementOffsets& offsets) {
                    const Plane indices = plane_of(plan_, tile, 1, indices_.bytes());
                    if (!kernel({.to = plane_of(plan_, tile, 0, out_.bytes()),
                                 .indices = direct ? indices : offsets.pack(indices, tile),
                                 .from = plane_of(plan_, tile, 2, x_.bytes()),
                                 .rows = tile.rows,
                                 .cols = tile.cols,
                                 .rule = rule_,
                                 .stream = stream,
                                 .fill = fill()})) {
                      throw BadIndex();
                    }
                  });
  }

  void for_each_tile(int64_t elements, bool stream,
                     FunctionRef<void(const Tile&, ElementOffsets&)> visit) const {
    const TileShape shape = plan_.tile_shape(elements);
    const int64_t traffic = saturating_product(out_.size(), 2 * width_ + 16);
    parallel_for(split_work(plan_.tile_count(shape), traffic),
                 [&](int64_t begin, int64_t end, int /*worker*/) {
                   ElementOffsets offsets(indices_.dtype(), rule_);
                   plan_.for_each_tile(shape, begin, end, [&](const Tile& tile) { visit(tile, offsets); });
                   finish_streaming(stream);
                 });
  }

  const NDArray& x_;
  const NDArray& indices_;
  const NDArray& out_;
  LoopPlan plan_;
  kernels::IndexRule rule_;
  int64_t width_;
  bool has_fill_;
  alignas(8) std::byte fill_[8] = {};
};

void gather_each_element(const NDArray& x, const NDArray& indices, int axis, Fill fill, const NDArray& out) {
  // Transposing x costs less than reading all of it at random against its grain.
  if (axis > 0 && axis == x.rank() - 1 && indices.shape()[axis] >= x.shape()[axis]) {
    const NDArray window = element_window(x, indices, axis);
    if (runs_across(window, axis - 1, axis))
      return ElementGather(window.copy(), indices, axis, fill, out).run();
  }
  ElementGather(x, indices, axis, fill, out).run();
}

/// With a fill, no index is bad, and `work` runs only if there is something to pick.
void fill_or_check(const NDArray& x, const NDArray& indices, const Shape& bounds, Fill fill,
                   const NDArray& out, OnFailure on_failure, FunctionRef<void()> work) {
  if (!fill) return with_checked_indices(indices, bounds, out.size(), on_failure, work);
  if (out.size() == 0) return;
  if (x.size() == 0) return cpu::fill(*fill, out);
  work();
}

}  // namespace

void gather(const NDArray& x, const NDArray& indices, int axis, Fill fill, const NDArray& out,
            OnFailure on_failure) {
  fill_or_check(x, indices, {x.shape()[axis]}, fill, out, on_failure, [&] {
    // With one vector to pick from, an offset would be used only once.
    if (x.rank() == 1 && indices.rank() == 1 && out.size() != 0)
      return ElementGather(x, indices, 0, fill, out).run();
    gather_indexed(x, indices, {.first = axis, .allows_outside = fill.has_value()}, fill, out);
  });
}

void gather_elements(const NDArray& x, const NDArray& indices, int axis, Fill fill, const NDArray& out,
                     OnFailure on_failure) {
  if (out.size() == 0) return;
  fill_or_check(x, indices, {x.shape()[axis]}, fill, out, on_failure, [&] {
    const std::optional<RepeatedIndices> repeated = find_repeated_indices(indices, axis, fill.has_value());
    if (!repeated || repeated->slice_size == 1) return gather_each_element(x, indices, axis, fill, out);
    gather_indexed(element_window(x, indices, axis), repeated->distinct, repeated->axes, fill, out);
  });
}

void gather_nd(const NDArray& x, const NDArray& indices, int batch_dims, Fill fill, const NDArray& out,
               OnFailure on_failure) {
  const IndexedAxes axes{.first = 0,
                         .batch = batch_dims,
                         .depth = static_cast<int>(indices.shape().back()),
                         .allows_outside = fill.has_value()};
  fill_or_check(x, indices, axes.bounds(x), fill, out, on_failure,
                [&] { gather_indexed(x, indices, axes, fill, out); });
}

}  // namespace tadpole::cpu
