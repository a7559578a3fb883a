#include "helpers/cpu/order/row_grid.h"

namespace tadpole::cpu {

RowGrid::RowGrid(const TopKPass& pass) : arrays_(pass.operands()), plan_(plan_for(pass.axis)) {
  for (size_t n = 0; n < kMaxLoopOperands; ++n) {
    if (arrays_[n] != nullptr) axis_steps_[n] = arrays_[n]->strides()[pass.axis] * arrays_[n]->item_size();
  }
  const bool cols_are_near = std::abs(plan_.cols().stride[kX]) < std::abs(axis_steps_[kX]);
  const bool long_axis = pass.x.shape()[pass.axis] > 64;
  along_rows_ =
      plan_.cols().length < std::min<int64_t>(8, plan_.rows().length) && !(cols_are_near && long_axis);
}

LoopPlan RowGrid::plan_for(int axis) const {
  const auto heads = [&](size_t n) {
    return (arrays_[n] != nullptr ? arrays_[n] : arrays_[kX])->slice(axis, 0, 1);
  };
  const std::array<NDArray, kMaxLoopOperands> views{heads(0), heads(1), heads(2), heads(3)};
  return {{views.data(), &views[1], &views[2], &views[3]}, LoopOrder::kFastest};
}

}  // namespace tadpole::cpu
