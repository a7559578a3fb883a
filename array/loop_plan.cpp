#include "array/loop_plan.h"

#include <bit>
#include <cstdlib>

namespace tadpole {
namespace {

// With fewer elements than this in the two innermost loops, the cost of each tile outweighs locality.
constexpr int64_t kMinUsefulPlane = 64;

void add_steps(OperandBytes& offset, const LoopAxis& axis, int64_t steps) {
  for (size_t i = 0; i < kMaxLoopOperands; ++i) offset[i] += steps * axis.stride[i];
}

bool continues(const LoopAxis& outer, const LoopAxis& inner) {
  for (size_t i = 0; i < kMaxLoopOperands; ++i) {
    if (outer.stride[i] != inner.stride[i] * inner.length) return false;
  }
  return true;
}

}  // namespace

LoopPlan::LoopPlan(std::span<const NDArray* const> operands, LoopOrder order) {
  broadcast(operands);
  if (order == LoopOrder::kFastest) follow_first_operand();
  merge_axes();
  if (order == LoopOrder::kFastest && axes_.size() >= 2) choose_rows();
  while (axes_.size() < 2) {
    axes_.push_back({1, {}});
    std::swap(axes_[0], axes_.back());
  }
}

/// Leaves out axes of length 1.
void LoopPlan::broadcast(std::span<const NDArray* const> operands) {
  const Shape& shape = operands[0]->shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    LoopAxis& loop = axes_.push_result([&] { return LoopAxis{shape[axis], {}}; });
    for (size_t i = 0; i < operands.size(); ++i) {
      const NDArray& operand = *operands[i];
      const int own = axis - shape.rank() + operand.rank();
      if (own >= 0 && operand.shape()[own] != 1)
        loop.stride[i] = operand.strides()[own] * operand.item_size();
    }
  }
}

/// Makes the loops walk the first operand's memory upwards.
void LoopPlan::follow_first_operand() {
  for (LoopAxis* next = axes_.begin(); next != axes_.end(); ++next) {
    if (next->stride[0] < 0) {
      add_steps(origin_, *next, next->length - 1);
      for (int64_t& stride : next->stride) stride = -stride;
    }
    for (LoopAxis* axis = next; axis != axes_.begin() && axis[-1].stride[0] < axis->stride[0]; --axis) {
      std::swap(axis[-1], *axis);
    }
  }
}

void LoopPlan::merge_axes() {
  if (axes_.size() < 2) return;
  LoopAxis* last = axes_.begin();
  for (const LoopAxis* axis = last + 1; axis != axes_.end(); ++axis) {
    if (continues(*last, *axis)) {
      *last = {last->length * axis->length, axis->stride};
    } else {
      *++last = *axis;
    }
  }
  while (&axes_.back() != last) axes_.pop_back();
}

/// Moves next to the innermost loop the axis that a transposed operand runs along, or failing that a long
/// one.
void LoopPlan::choose_rows() {
  LoopAxis* const innermost = &axes_.back();
  LoopAxis* chosen = innermost - 1;
  for (size_t i = 1; i < kMaxLoopOperands && !transposed_; ++i) {
    int64_t finest = std::abs(innermost->stride[i]);
    for (LoopAxis* axis = axes_.begin(); axis != innermost; ++axis) {
      if (axis->stride[i] == 0 || std::abs(axis->stride[i]) >= finest) continue;
      finest = std::abs(axis->stride[i]);
      chosen = axis;
      transposed_ = true;
    }
  }
  if (chosen->length * innermost->length < kMinUsefulPlane) {
    chosen = std::max_element(axes_.begin(), innermost,
                              [](const LoopAxis& a, const LoopAxis& b) { return a.length < b.length; });
  }
  std::rotate(chosen, chosen + 1, innermost);
}

TileShape LoopPlan::tile_shape(int64_t elements) const {
  const int64_t height = rows().length;
  const int64_t width = cols().length;
  if (height * width <= elements) return {height, width};
  int64_t tile_cols = std::min(width, elements);
  if (transposed_) {
    // Wider than tall: the operands that are not transposed prefetch well only along long rows.
    const int64_t side =
        std::min(elements, int64_t{4} << (std::bit_width(static_cast<uint64_t>(elements)) / 2));
    tile_cols = std::min(width, std::max(side, elements / height));
  }
  return {std::min(height, elements / tile_cols), tile_cols};
}

int64_t LoopPlan::tile_count(TileShape shape) const {
  const auto tiles_along = [](int64_t length, int64_t tile) {
    return length == tile ? 1 : ceil_div(length, tile);
  };
  int64_t count = tiles_along(rows().length, shape.rows) * tiles_along(cols().length, shape.cols);
  for (size_t axis = 0; axis + 2 < axes_.size(); ++axis) count *= axes_[axis].length;
  return count;
}

LoopPlan::PlaneCursor::PlaneCursor(const LoopPlan& plan, int64_t plane) : plan_(plan), offset_(plan.origin_) {
  for (size_t axis = plan.axes_.size() - 2; axis-- > 0;) {
    position_[axis] = plane % plan.axes_[axis].length;
    plane /= plan.axes_[axis].length;
    add_steps(offset_, plan.axes_[axis], position_[axis]);
  }
}

void LoopPlan::PlaneCursor::advance() {
  for (size_t axis = plan_.axes_.size() - 2; axis-- > 0;) {
    const LoopAxis& loop = plan_.axes_[axis];
    if (++position_[axis] < loop.length) return add_steps(offset_, loop, 1);
    position_[axis] = 0;
    add_steps(offset_, loop, 1 - loop.length);
  }
}

}  // namespace tadpole
