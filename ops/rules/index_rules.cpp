#include "ops/rules/index_rules.h"

#include "array/shape_math.h"
#include "ops/framework/execution.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

void require_axes(const char* name, const NDArray& array) {
  REQUIRE_TRUE(array.rank() > 0, name, " is a scalar; expected at least one axis");
}

void require_result_rank(const Context& block, int rank) {
  REQUIRE_TRUE(rank <= kMaxRank, "x has rank ", INPUT_VARIABLE(0).rank(), " and indices has rank ",
               INPUT_VARIABLE(1).rank(), ", so the picked slices have rank ", rank, "; expected at most ",
               kMaxRank);
}

}  // namespace

int indexed_axis(const Context& block) {
  require_axes("x", INPUT_VARIABLE(0));
  return block.axis_arg("axis", INPUT_VARIABLE(0).rank());
}

Shape slices_shape(const Context& block) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& indices = INPUT_VARIABLE(1);
  const int axis = indexed_axis(block);
  require_result_rank(block, x.rank() - 1 + indices.rank());
  return splice(x.shape(), axis, axis + 1, indices.shape());
}

void require_element_indices(const Context& block) {
  const Shape& x = INPUT_VARIABLE(0).shape();
  const Shape& indices = INPUT_VARIABLE(1).shape();
  const int indexed = indexed_axis(block);
  REQUIRE_TRUE(indices.rank() == x.rank(), "indices has shape ", indices, "; expected the rank of x, ", x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    REQUIRE_TRUE(axis == indexed || indices[axis] <= x[axis], "indices has shape ", indices,
                 "; expected it to be no longer than x, ", x, ", on axis ", axis);
  }
}

Shape tuple_slices_shape(const Context& block, int64_t batch_dims) {
  require_axes("x", INPUT_VARIABLE(0));
  require_axes("indices", INPUT_VARIABLE(1));
  const Shape& x = INPUT_VARIABLE(0).shape();
  const Shape& indices = INPUT_VARIABLE(1).shape();
  const int most = std::min(x.rank(), indices.rank()) - 1;
  REQUIRE_TRUE(batch_dims >= 0 && batch_dims <= most, "batch_dims is ", batch_dims, "; expected 0 to ", most,
               " for x of shape ", x, " and indices of shape ", indices);
  const auto batch = static_cast<int>(batch_dims);
  REQUIRE_TRUE(indices.axes(0, batch) == x.axes(0, batch), "indices has shape ", indices,
               "; expected it to match x, ", x, ", on the first batch_dims = ", batch, " axes");
  REQUIRE_TRUE(indices.back() >= 1 && indices.back() <= x.rank() - batch, "indices has shape ", indices,
               "; expected its last axis to have length 1 to ", x.rank() - batch, " for x of shape ", x);
  const int last = batch + static_cast<int>(indices.back());
  require_result_rank(block, indices.rank() - 1 + x.rank() - last);
  return splice(x, 0, last, indices.axes(0, indices.rank() - 1));
}

OnFailure on_failure(const Context& block) {
  return detail::Execution::owns_outputs(block) ? OnFailure::kDiscardOutput : OnFailure::kKeepOutput;
}

}  // namespace tadpole::ops
