#include "helpers/scatter_each_element.h"

#include "array/overlap.h"
#include "array/parallel.h"
#include "helpers/copy.h"
#include "helpers/index_check.h"
#include "helpers/kernels/scatter_elements.h"
#include "helpers/picks.h"
#include "helpers/slice_copier.h"

namespace tadpole::helpers {
namespace {

constexpr int64_t kTileElements = 2048;
constexpr int64_t kSlabBytes = 16 << 10;
constexpr int64_t kSmallTraffic = 128 << 10;

/// One thread's loop over operands of one layout.
class ElementLoop {
 public:
  ElementLoop(const NDArray& target, const NDArray& indices, int axis, const NDArray& updates,
              Reduction reduction)
      : plan_(plan_forwards(indices, updates, element_starts(target, indices, axis))),
        shape_(plan_.tile_shape(kTileElements)),
        tiles_(plan_.tile_count(shape_)),
        rule_(indices.dtype(), target.shape()[axis], target.strides()[axis] * target.item_size()),
        index_copier_(indices.dtype(), DataType::kInt64),
        update_copier_(updates.dtype(), target.dtype()),
        packs_indices_(indices.item_size() != 8 || is_across(plan_, 1)),
        packs_updates_(updates.dtype() != target.dtype() || is_across(plan_, 2)),
        width_(target.item_size()),
        kernel_(kernels::scatter_elements_kernel(target.dtype(), reduction)) {}

  /// `upcoming` is as in ElementScatter; without it, the next row is fetched.
  void run(std::byte* target, std::byte* indices, std::byte* updates,
           std::optional<int64_t> upcoming = {}) const {
    alignas(64) std::byte index_buffer[kTileElements * 8];
    alignas(64) std::byte update_buffer[kTileElements * 8];
    plan_.for_each_tile(shape_, 0, tiles_, [&](const Tile& tile) {
      const auto pack = [&](Plane& plane, const RectangleCopier& copier, std::byte* buffer, int64_t width) {
        copier(packed_plane(buffer, tile.cols, width), plane, tile.rows, tile.cols);
        plane = packed_plane(buffer, tile.cols, width);
      };
      kernels::ElementScatter job{plane_of(plan_, tile, 3, target),
                                  plane_of(plan_, tile, 1, indices),
                                  plane_of(plan_, tile, 2, updates),
                                  tile.rows,
                                  tile.cols,
                                  rule_,
                                  upcoming.value_or(plan_.rows().stride[3])};
      if (packs_indices_) pack(job.indices, index_copier_, index_buffer, 8);
      if (packs_updates_) pack(job.updates, update_copier_, update_buffer, width_);
      turn_if_narrow(job.rows, job.cols, {&job.to, &job.indices, &job.updates});
      if (!kernel_(job)) throw BadIndex();
    });
  }

 private:
  /// The planner may reorder the axes, but behind an operand in C order it walks each one forwards.
  static LoopPlan plan_forwards(const NDArray& indices, const NDArray& updates, const NDArray& starts) {
    const NDArray forwards = NDArray::placeholder(indices.dtype(), indices.shape());
    return {{&forwards, &indices, &updates, &starts}, LoopOrder::kFastest};
  }

  LoopPlan plan_;
  TileShape shape_;
  int64_t tiles_;
  kernels::IndexRule rule_;
  RectangleCopier index_copier_;
  RectangleCopier update_copier_;
  bool packs_indices_;
  bool packs_updates_;
  int64_t width_;
  kernels::ScatterElements kernel_;
};

/// The axis to cut slabs along: the outermost in memory that gives every worker some, or else the longest.
int slab_axis(const NDArray& out, const Shape& shape, int indexed, int64_t workers) {
  const auto merit = [&](int axis) {
    return std::pair(std::min(shape[axis], workers), std::abs(out.strides()[axis]));
  };
  int best = indexed == 0 ? 1 : 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis != indexed && merit(axis) > merit(best)) best = axis;
  }
  return best;
}

/// Slabs across an axis that is not indexed share no element of the target.
struct SlabScatter {
  void update(int64_t first, int64_t count) const {
    loop_for(count).run(at(out, first), at(indices, first), at(updates, first));
  }

  /// Copies each slab just before its updates, which then find it in the cache.
  void copy_and_update(int64_t first, int64_t thickness, int64_t slabs) const {
    if (slabs == 0 || thickness == 0) return;
    const ElementLoop loop = loop_for(thickness);
    const SliceCopier copier(out.slice(cut, 0, thickness), x.slice(cut, 0, thickness), false);
    const auto address = [](const std::byte* bytes) { return reinterpret_cast<intptr_t>(bytes); };
    for (; slabs > 0; --slabs, first += thickness) {
      copier.copy_parts(at(out, first), at(x, first), 0, copier.parts());
      const int64_t next_source = slabs > 1 ? address(at(x, first + thickness)) - address(at(out, first)) : 0;
      loop.run(at(out, first), at(indices, first), at(updates, first), next_source);
    }
  }

  ElementLoop loop_for(int64_t thickness) const {
    return {out, indices.slice(cut, 0, thickness), axis, updates.slice(cut, 0, thickness), reduction};
  }
  std::byte* at(const NDArray& array, int64_t position) const {
    return array.bytes() + position * array.strides()[cut] * array.item_size();
  }

  const NDArray& x;
  const NDArray& indices;
  const NDArray& updates;
  const NDArray& out;
  int axis;
  int cut;
  Reduction reduction;
};

}  // namespace

void scatter_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& updates,
                          Reduction reduction, const NDArray& out) {
  const bool in_place = same_elements(x, out);
  const int64_t update_traffic = saturating_product(indices.size(), 2 * out.item_size() + 16);
  const int64_t traffic =
      std::max(update_traffic, in_place ? 0 : saturating_product(out.size(), 2 * out.item_size()));
  if (traffic <= kSmallTraffic) {
    copy(x, out);
    return ElementLoop(out, indices, axis, updates, reduction)
        .run(out.bytes(), indices.bytes(), updates.bytes());
  }
  const int64_t workers = split_work(traffic, traffic).workers;
  const int cut = slab_axis(out, indices.shape(), axis, workers);
  const SlabScatter slabs{x, indices, updates, out, axis, cut, reduction};
  const int64_t length = indices.shape()[cut];
  const int64_t step_bytes = std::max<int64_t>(std::abs(out.strides()[cut]), 1) * out.item_size();
  const bool outermost = std::abs(out.strides()[cut]) > std::abs(out.strides()[axis]);

  if (!in_place && outermost && length == x.shape()[cut] && length >= workers &&
      x.strides() == out.strides()) {
    const int64_t thickness = ceil_div(kSlabBytes, out.size() / length * out.item_size());
    return parallel_for(split_work(length, traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
      const int64_t rest = (end - begin) % thickness;
      slabs.copy_and_update(begin, thickness, (end - begin) / thickness);
      slabs.copy_and_update(end - rest, rest, 1);
    });
  }
  copy(x, out);
  // Threads that share cache lines are slower than one.
  const int64_t thickness = round_up(outermost ? 1 : ceil_div(length, workers), ceil_div(64, step_bytes));
  parallel_for(split_work(ceil_div(length, thickness), update_traffic),
               [&](int64_t begin, int64_t end, int /*worker*/) {
                 slabs.update(begin * thickness, std::min(end * thickness, length) - begin * thickness);
               });
}

}  // namespace tadpole::helpers
