#include "helpers/cpu/loop/slice_copier.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kPartBytes = 128 << 10;

// A strided slice with no more elements than this is cheaper to move one position at a time, across all
// slices.
constexpr int64_t kFewElements = 24;

}  // namespace

SliceCopier::SliceCopier(const NDArray& to, const NDArray& from, bool stream)
    : plan_({&to, &from}, LoopOrder::kFastest),
      copier_(from.dtype(), to.dtype()),
      part_shape_(plan_.tile_shape(kPartBytes / to.item_size())),
      parts_(plan_.tile_count(part_shape_)),
      elements_(to.size()),
      width_(to.item_size()),
      same_type_(to.dtype() == from.dtype()),
      plain_(same_type_ && plan_.cols().length == elements_ && plan_.origin()[0] == 0 &&
             (elements_ == 1 || (plan_.cols().stride[0] == width_ && plan_.cols().stride[1] == width_))),
      stream_(stream) {}

void SliceCopier::copy_parts(std::byte* to, std::byte* from, int64_t begin, int64_t end) const {
  plan_.for_each_tile(part_shape_, begin, end, [&](const Tile& tile) {
    copier_(plane_of(plan_, tile, 0, to), plane_of(plan_, tile, 1, from), tile.rows, tile.cols, stream_);
  });
}

void SliceCopier::gather(kernels::RowGather job) const {
  job.stream = stream_;
  job.row_bytes = plain_ ? elements_ * width_ : width_;
  if (plain_) return kernels::gather_rows(job);

  if (same_type_ && elements_ <= kFewElements) {
    plan_.for_each_tile({1, 1}, 0, elements_, [&](const Tile& element) {
      kernels::RowGather moved = job;
      moved.to += element.offset[0];
      moved.from += static_cast<uintptr_t>(element.offset[1]);
      kernels::gather_rows(moved);
    });
    return;
  }
  for (int64_t repeat = 0; repeat < job.repeats; ++repeat) {
    std::byte* to = job.to + repeat * job.to_repeat_step;
    for (size_t n = 0; n < job.offsets.size(); ++n) {
      const uintptr_t from =
          job.from + static_cast<uintptr_t>(repeat * job.from_repeat_step + job.offsets[n]);
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      copy_parts(to + static_cast<int64_t>(n) * job.to_step, reinterpret_cast<std::byte*>(from), 0, parts_);
    }
  }
}

}  // namespace tadpole::cpu
