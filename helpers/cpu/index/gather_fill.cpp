#include "helpers/cpu/index/gather_fill.h"

#include <cstring>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/index/scatter/scatter_slices.h"

namespace tadpole::cpu {

GatherFill::GatherFill(const NDArray& x, IndexedAxes axes, const IndexOffsets& index_offsets, uint64_t bits)
    : axis_(axes.first), bits_(bits) {
  constexpr int64_t kMaxStretchBytes = 1 << 20;
  const NDArray slice =
      x.view(x.shape().axes(axes.last(), x.rank()), x.strides().axes(axes.last(), x.rank()));
  if (element_count(x.shape().axes(0, axes.first)) == 1 && slice.is_contiguous() &&
      slice.size() <= kMaxStretchBytes / x.item_size()) {
    scratch_ = HostBuffer(slice.size(), x.item_size());
    std::byte* stretch = scratch_.data();
    fill(bits, NDArray::wrap(stretch, x.dtype(), {slice.size()}));
    offset_ = kernels::offset_to(stretch, x.bytes());
    return;
  }
  scratch_ = HostBuffer(index_offsets.count(), 8);
  auto* positions = scratch_.data<int64_t>();
  index_offsets(0, index_offsets.count(), [&](int64_t position, std::span<const int64_t> offsets) {
    for (const int64_t offset : offsets) {
      positions[overwritten_] = position++;
      overwritten_ += offset == kernels::kOutside ? 1 : 0;
    }
  });
}

void GatherFill::finish(const NDArray& out) const {
  if (overwritten_ == 0) return;
  alignas(8) std::byte element[8];
  std::memcpy(element, &bits_, sizeof(element));
  const NDArray fills = NDArray::wrap(element, out.dtype(), {})
                            .broadcast_to(splice(out.shape(), axis_, axis_ + 1, {overwritten_}));
  scatter_slices(out, NDArray::wrap(scratch_.data<int64_t>(), DataType::kInt64, {overwritten_}), {axis_},
                 fills, kernels::scatter_rows_kernel(out.dtype(), Reduction::kAssign));
}

}  // namespace tadpole::cpu
