// top_k, sort and arg_extreme, as chains of steps. Only the last launch of a chain writes to an output.
#include "array/shape_math.h"
#include "array/slicing.h"
#include "cuda/helpers.h"
#include "cuda/loop/row_order.h"
#include "cuda/order/top_k_step.h"
#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {
namespace {

void run_step(const TopKStep& step, const TopKPlan& plan) {
  switch (plan.method) {
    case TopKMethod::kBest:
      return find_best(step, plan);
    case TopKMethod::kRounds:
      return top_k_in_rounds(step, plan);
    case TopKMethod::kNarrowRadix:
    case TopKMethod::kWideRadix:
      return top_k_by_radix(step, plan);
    case TopKMethod::kSort:
      return top_k_by_sorting(step);
  }
}

/// The same step, but leaving `count` winners of each row in scratch, in index order.
TopKStep into_scratch(TopKStep step, int64_t count) {
  Shape shape = step.x.shape();
  shape[shape.rank() - 1] = count;
  step.values = NDArray::empty(step.x.dtype(), shape, step.x.device());
  step.indices = NDArray::empty(DataType::kInt64, shape, step.x.device());
  step.sorted = false;
  return step;
}

void top_k_rows(TopKStep step) {
  while (true) {
    const bool across = runs_across_rows(step.x, step.x.rank() - 1);
    const TopKPlan plan =
        plan_top_k({step.rows(), step.length(), step.k, step.sorted, across}, resident_threads());
    if (across && (plan.method == TopKMethod::kNarrowRadix || plan.method == TopKMethod::kWideRadix)) {
      const NDArray transposed = NDArray::empty(step.x.dtype(), step.x.shape(), step.x.device());
      cuda::copy(step.x, transposed);
      step.x = transposed;
    }
    if (plan.is_last) return run_step(step, plan);
    const TopKStep partial = into_scratch(step, plan.pieces * step.k);
    run_step(partial, plan);
    step.x = *partial.values;
    step.labels = partial.indices;
  }
}

}  // namespace

void top_k(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
           const NDArray& indices) {
  if (indices.size() == 0) return;
  const Shape axes = row_order(x, axis);
  top_k_rows({.x = x.permute(axes),
              .values = values.permute(axes),
              .indices = indices.permute(axes),
              .order = largest ? SortOrder::kLargest : SortOrder::kSmallest,
              .k = indices.shape()[axis],
              .sorted = sorted});
}

void sort(const NDArray& x, int axis, bool descending, const NDArray* values, const NDArray* positions) {
  const Shape axes = row_order(x, axis);
  const auto rows_of = [&](const NDArray* out) {
    return out != nullptr ? std::optional(out->permute(axes)) : std::nullopt;
  };
  top_k_rows({.x = x.permute(axes),
              .values = rows_of(values),
              .indices = rows_of(positions),
              .order = descending ? SortOrder::kLargest : SortOrder::kSmallest,
              .k = x.shape()[axis]});
}

void arg_extreme(const NDArray& x, std::optional<int> axis, SortOrder order, bool last_tie,
                 const NDArray& out) {
  if (out.size() == 0) return;
  const auto step_for = [&](const NDArray& rows, const NDArray& indices) {
    return TopKStep{
        .x = rows, .values = std::nullopt, .indices = indices, .order = order, .k = 1, .last_tie = last_tie};
  };
  if (axis) {
    const Shape axes = row_order(x, *axis);
    return top_k_rows(step_for(x.permute(axes), out.permute(axes)));
  }
  TopKStep step = step_for(with_merged_axes(x), out.view({1}, {1}));
  if (step.x.rank() > 1) {
    TopKStep each_row = into_scratch(step, 1);
    each_row.labels_per_row = step.length();
    top_k_rows(each_row);
    step.x = each_row.values->reshape({-1});
    step.labels = each_row.indices;
  }
  top_k_rows(step);
}

}  // namespace tadpole::cuda
