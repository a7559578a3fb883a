#include "helpers/cpu/index/scatter/scatter_each_element.h"

#include <cstring>

#include "array/overlap.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/index/element_offsets.h"
#include "helpers/cpu/index/index_check.h"
#include "helpers/cpu/index/index_offsets.h"
#include "helpers/cpu/index/scatter/scatter_elements.h"
#include "helpers/cpu/index/scatter/scatter_rows.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/simd/prefetch.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kSlabBytes = 16 << 10;
constexpr int64_t kMaxInterleavedSlab = 128 << 10;
constexpr int64_t kSmallTraffic = 128 << 10;
constexpr int64_t kMaxLinesPerBurst = 8;

/// One thread's loop over operands of one layout. In its plan, 1 is the indices, 2 the updates and 3 their
/// starts in the target.
class ElementLoop {
 public:
  ElementLoop(const NDArray& target, const NDArray& indices, int axis, const NDArray& updates,
              Reduction reduction, bool skip_outside)
      : plan_(plan_forwards(indices, updates, element_starts(target, indices, axis))),
        rule_(indices.dtype(), target.shape()[axis], target.strides()[axis] * target.item_size()),
        offsets_(indices.dtype(), rule_),
        update_copier_(updates.dtype(), target.dtype()),
        width_(target.item_size()),
        skip_outside_(skip_outside),
        converts_(updates.dtype() != target.dtype()),
        packs_indices_(indices.item_size() != 8 || plan_.cols().stride[1] != 8),
        packs_updates_(converts_ || plan_.cols().stride[2] != width_) {
    if (indexes_within_rows(plan_, 3, rule_, width_)) {
      within_rows_ = kernels::scatter_elements_kernel(target.dtype(), reduction);
    } else {
      by_offsets_ = kernels::scatter_rows_kernel(target.dtype(), reduction);
    }
    const bool direct = within_rows_ != nullptr && !packs_indices_ && !packs_updates_;
    shape_ = plan_.tile_shape(direct ? INT64_MAX : ElementOffsets::kTileElements);
    tiles_ = plan_.tile_count(shape_);
  }

  /// Moves `copy` on past what it has copied.
  void run(std::byte* target, std::byte* indices, std::byte* updates, kernels::SideCopy& copy) {
    plan_.for_each_tile(shape_, 0, tiles_, [&](const Tile& tile) {
      const Plane to = plane_of(plan_, tile, 3, target);
      const Plane at = plane_of(plan_, tile, 1, indices);
      const Plane from = plane_of(plan_, tile, 2, updates);
      if (within_rows_ == nullptr) return apply_by_offsets(to, at, from, tile);
      if (!within_rows_(
              {to, packs_indices_ ? offsets_.pack(at, tile) : at,
               packs_updates_ ? pack_updates(from, tile) : from, tile.rows, tile.cols, rule_, skip_outside_},
              copy)) {
        throw BadIndex();
      }
    });
  }

 private:
  /// The planner may reorder the axes, but behind an operand in C order it walks each one forwards.
  static LoopPlan plan_forwards(const NDArray& indices, const NDArray& updates, const NDArray& starts) {
    const NDArray forwards = NDArray::placeholder(indices.dtype(), indices.shape());
    return {{&forwards, &indices, &updates, &starts}, LoopOrder::kFastest};
  }

  Plane pack_updates(const Plane& updates, const Tile& tile) {
    const Plane packed = packed_plane(update_buffer_, tile.cols, width_);
    update_copier_(packed, updates, tile.rows, tile.cols);
    return packed;
  }

  void apply_by_offsets(const Plane& to, const Plane& indices, const Plane& updates, const Tile& tile) {
    const Plane from = converts_ || !is_one_run(updates, tile) ? pack_updates(updates, tile) : updates;
    const int64_t reach = saturating_product(static_cast<int64_t>(rule_.bound), std::abs(rule_.step));
    alignas(8) std::byte discarded[8] = {};
    by_offsets_({.to = to.data,
                 .from = from.data,
                 .to_offsets = offsets_(indices, to, tile, skip_outside_ ? discarded : nullptr),
                 .from_step = from.col_step,
                 .exceeds_cache = reach > kernels::kCachedBytes});
  }

  alignas(64) std::byte update_buffer_[ElementOffsets::kTileElements * 8];
  LoopPlan plan_;
  kernels::IndexRule rule_;
  ElementOffsets offsets_;
  RectangleCopier update_copier_;
  int64_t width_;
  bool skip_outside_;
  bool converts_;
  bool packs_indices_;
  bool packs_updates_;
  kernels::ScatterElements within_rows_ = nullptr;
  kernels::ScatterRows by_offsets_ = nullptr;
  TileShape shape_{};
  int64_t tiles_ = 0;
};

/// Not inlined, so that the other paths do not have its buffers on their stack.
[[gnu::noinline]] void update_all(const NDArray& target, const NDArray& indices, int axis,
                                  const NDArray& updates, Reduction reduction, bool skip_outside) {
  kernels::SideCopy nothing;
  ElementLoop(target, indices, axis, updates, reduction, skip_outside)
      .run(target.bytes(), indices.bytes(), updates.bytes(), nothing);
}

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
    kernels::SideCopy nothing;
    loop_for(count).run(at(out, first), at(indices, first), at(updates, first), nothing);
  }

  /// Copies each slab during the updates of the one before, so that its own find it in the cache.
  void copy_and_update(int64_t first, int64_t thickness, int64_t slabs) const {
    if (slabs == 0 || thickness == 0) return;
    ElementLoop loop = loop_for(thickness);
    const SliceCopier copier(out.slice(cut, 0, thickness), x.slice(cut, 0, thickness), false);
    const int64_t bytes = out.size() / out.shape()[cut] * thickness * out.item_size();
    const int64_t bursts =
        ceil_div(indices.size() / indices.shape()[cut] * thickness, kernels::RowPrefetcher::kBurst);
    const int64_t burst_bytes = std::min(bytes / 64 / bursts, kMaxLinesPerBurst) * 64;
    const bool interleaves = copier.is_plain() && bytes <= kMaxInterleavedSlab;
    for (int64_t slab = 0; slab < slabs; ++slab, first += thickness) {
      if (slab == 0 || !interleaves) copier.copy_parts(at(out, first), at(x, first), 0, copier.parts());
      const bool copies_next = interleaves && slab + 1 < slabs;
      kernels::SideCopy copy;
      if (copies_next) copy = {at(out, first + thickness), at(x, first + thickness), burst_bytes};
      loop.run(at(out, first), at(indices, first), at(updates, first), copy);
      if (copies_next)
        std::memcpy(copy.to, copy.from, static_cast<size_t>(at(out, first + thickness) + bytes - copy.to));
    }
  }

  ElementLoop loop_for(int64_t thickness) const {
    return {out,         indices.slice(cut, 0, thickness), axis, updates.slice(cut, 0, thickness), reduction,
            skip_outside};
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
  bool skip_outside;
};

}  // namespace

void scatter_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& updates,
                          Reduction reduction, bool skip_outside, const NDArray& out) {
  const bool in_place = same_elements(x, out);
  const int64_t update_traffic = saturating_product(indices.size(), 2 * out.item_size() + 16);
  const int64_t traffic =
      std::max(update_traffic, in_place ? 0 : saturating_product(out.size(), 2 * out.item_size()));
  if (traffic <= kSmallTraffic) {
    copy(x, out);
    return update_all(out, indices, axis, updates, reduction, skip_outside);
  }
  const int64_t workers = split_work(traffic, traffic).workers;
  const int cut = slab_axis(out, indices.shape(), axis, workers);
  const SlabScatter slabs{x, indices, updates, out, axis, cut, reduction, skip_outside};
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

}  // namespace tadpole::cpu
