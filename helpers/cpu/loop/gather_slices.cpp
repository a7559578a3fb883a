#include "helpers/cpu/loop/gather_slices.h"

#include "array/tad.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/loop/streaming.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

class SliceGather {
 public:
  SliceGather(const NDArray& x, int first, int last, OffsetSource source, const NDArray& out)
      : source_(source),
        x_slices_(x, axis_range(last, x.rank())),
        out_slices_(out, axis_range(first + 1, out.rank())),
        x_outer_(x, axis_range(0, first)),
        out_outer_(out, axis_range(0, first)),
        listed_(out.shape()[first]),
        listed_step_(out.strides()[first] * out.item_size()),
        stream_(should_stream(2 * out.size() * out.item_size())),
        copier_(out_slices_.first(), x_slices_.first(), stream_) {}

  void run() const {
    // However short a slice is, fetching it takes as long as streaming a few words.
    const int64_t slice_bytes = out_slices_.first().size() * out_slices_.first().item_size();
    const int64_t traffic = saturating_product(out_slices_.count(), 2 * slice_bytes + 16);
    const WorkSplit split = split_work(out_slices_.count() * copier_.parts(), traffic);
    parallel_for(split, [&](int64_t begin, int64_t end, int /*worker*/) {
      for_each_block(begin, end, copier_.parts(),
                     [&](int64_t first, int64_t last, int64_t part, int64_t last_part) {
                       if (last_part - part < copier_.parts())
                         return copy_part_of_slice(first, part, last_part);
                       for_each_block(first, last, listed_, [&](auto... block) { copy_slices(block...); });
                     });
      finish_streaming(stream_);
    });
  }

 private:
  void copy_part_of_slice(int64_t slice, int64_t first_part, int64_t last_part) const {
    const int64_t entry = slice % listed_;
    source_(entry, entry + 1, [&](int64_t /*first*/, std::span<const int64_t> offsets) {
      copier_.copy_parts(out_slices_.first().bytes() + out_slices_.offset(slice),
                         x_slices_.first().bytes() + x_outer_.offset(slice / listed_) + offsets[0],
                         first_part, last_part);
    });
  }

  void copy_slices(int64_t first_outer, int64_t last_outer, int64_t first_entry, int64_t last_entry) const {
    // Outer positions that step evenly on both sides go to the kernel together.
    const int64_t x_row = x_outer_.lengths().back();
    const int64_t out_row = out_outer_.lengths().back();
    source_(first_entry, last_entry, [&](int64_t first, std::span<const int64_t> offsets) {
      for (int64_t outer = first_outer; outer < last_outer;) {
        const int64_t repeats =
            std::min({last_outer - outer, x_row - outer % x_row, out_row - outer % out_row});
        copier_.gather(
            {.to = out_slices_.first().bytes() + out_outer_.offset(outer) + first * listed_step_,
             .to_step = listed_step_,
             .from = reinterpret_cast<uintptr_t>(x_slices_.first().bytes() + x_outer_.offset(outer)),
             .offsets = offsets,
             .repeats = repeats,
             .to_repeat_step = out_outer_.steps().back(),
             .from_repeat_step = x_outer_.steps().back()});
        outer += repeats;
      }
    });
  }

  OffsetSource source_;
  TadPack x_slices_;
  TadPack out_slices_;
  OffsetGrid x_outer_;
  OffsetGrid out_outer_;
  int64_t listed_;
  int64_t listed_step_;
  bool stream_;
  SliceCopier copier_;
};

}  // namespace

void gather_slices(const NDArray& x, int first, int last, OffsetSource source, const NDArray& out) {
  if (out.size() != 0) SliceGather(x, first, last, source, out).run();
}

}  // namespace tadpole::cpu
