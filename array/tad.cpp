#include "array/tad.h"

namespace tadpole {
namespace {

bool contains(AxisSet axes, int axis) {
  return ((axes >> axis) & 1) != 0;
}

NDArray first_along(const NDArray& array, AxisSet along) {
  Shape shape;
  Shape strides;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (!contains(along, axis)) continue;
    shape.push_back(array.shape()[axis]);
    strides.push_back(array.strides()[axis]);
  }
  return array.view(shape, strides);
}

}  // namespace

OffsetGrid::OffsetGrid(const NDArray& array, AxisSet axes) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    const int64_t length = array.shape()[axis];
    if (!contains(axes, axis) || length == 1) continue;
    const int64_t step = array.strides()[axis] * array.item_size();
    count_ *= length;
    if (!steps_.empty() && steps_.back() == step * length) {
      lengths_.back() *= length;
      steps_.back() = step;
    } else {
      lengths_.push_back(length);
      steps_.push_back(step);
    }
  }
  if (count_ <= 1) {
    lengths_ = {count_};
    steps_ = {0};
  }
}

OffsetGrid::Cursor::Cursor(const OffsetGrid& grid, int64_t index)
    : grid_(grid), offset_(grid.offset(index)), step_(grid.steps_.back()), position_(grid.lengths_) {
  for (int axis = position_.rank() - 1; axis > 0; --axis) {
    position_[axis] = index % grid.lengths_[axis];
    index /= grid.lengths_[axis];
  }
  position_[0] = index;
  left_in_row_ = grid.lengths_.back() - position_.back();
}

void OffsetGrid::Cursor::next_row() {
  left_in_row_ = grid_.lengths_.back();
  offset_ -= left_in_row_ * step_;
  for (int axis = position_.rank() - 2; axis >= 0; --axis) {
    offset_ += grid_.steps_[axis];
    if (++position_[axis] < grid_.lengths_[axis]) return;
    offset_ -= position_[axis] * grid_.steps_[axis];
    position_[axis] = 0;
  }
}

TadPack::TadPack(const NDArray& array, AxisSet along)
    : OffsetGrid(array, ~along), first_(first_along(array, along)) {}

}  // namespace tadpole
