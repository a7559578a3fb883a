#include "cuda/loop/element_map.cuh"

#include "array/overlap.h"
#include "cuda/helpers.h"

namespace tadpole::cuda {

ElementMap::ElementMap(std::initializer_list<const NDArray*> arrays) {
  const LoopPlan plan(arrays, LoopOrder::kFastest);
  // Thinner planes would leave most of a tile idle, and the cache covers for them.
  transposed_ = plan.is_transposed() && plan.rows().length >= PacketGrid::kTileRows / 2 &&
                plan.cols().length * plan.cols().stride[0] >= 64;
  detail::InlineVector<LoopAxis, kMaxRank> axes;
  axes.append(plan.axes());
  if (!transposed_)
    std::ranges::sort(axes, std::greater(), [](const LoopAxis& axis) { return axis.stride[0]; });

  for (const NDArray* array : arrays) {
    const size_t index = views_.size();
    Shape shape;
    Shape strides;
    for (const LoopAxis& axis : axes) {
      shape.push_back(axis.length);
      strides.push_back(axis.stride[index] / array->item_size());
    }
    views_.push_back(array->view(shape, strides, plan.origin()[index] / array->item_size()));
  }
}

PacketGrid ElementMap::grid(int packet_length) const {
  const NDArray& out = views_[0];
  if (!transposed_) return {out.size(), packet_length};
  return {out.size(), packet_length, out.shape()[out.rank() - 2], out.shape().back()};
}

NDArray converted(const NDArray& array, DataType type) {
  if (array.dtype() == type) return array;
  const NDArray distinct = distinct_elements(array);
  const NDArray result = NDArray::empty(type, distinct.shape(), array.device());
  cuda::copy(distinct, result);
  return result.broadcast_to(array.shape());
}

}  // namespace tadpole::cuda
