// top_k and arg_extreme, as chains of steps. Only the last launch of a chain writes to an output.
#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "array/shape_math.h"
#include "array/slicing.h"
#include "array/tad.h"
#include "cuda/helpers.h"
#include "cuda/order/rank_step.h"
#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {
namespace {

/// The axes with the ranked one last, and the others as they lie in memory: rows may come in any order.
Shape row_order(const NDArray& x, int axis) {
  Shape axes = x.shape();
  std::iota(axes.begin(), axes.end(), 0);
  const auto weight = [&](int64_t other) {
    const int64_t stride = std::abs(x.strides()[static_cast<int>(other)]);
    return std::pair(other == axis ? 1 : stride == 0 ? INT64_MIN : -stride, other);
  };
  std::sort(axes.begin(), axes.end(), [&](int64_t a, int64_t b) { return weight(a) < weight(b); });
  return axes;
}

/// Whether enough consecutive rows lie closer together than the elements of one.
bool runs_across_rows(const NDArray& x) {
  constexpr int64_t kLeastNeighbours = 8;
  const int last = x.rank() - 1;
  const OffsetGrid rows(x, axis_range(0, last));
  const int inner = rows.lengths().rank() - 1;
  return x.shape()[last] > 1 && rows.lengths()[inner] >= kLeastNeighbours && rows.steps()[inner] != 0 &&
         std::abs(rows.steps()[inner] / x.item_size()) < std::abs(x.strides()[last]);
}

void run_step(const RankStep& step, const RankPlan& plan) {
  switch (plan.method) {
    case RankMethod::kBest:
      return rank_best(step, plan);
    case RankMethod::kRounds:
      return rank_in_rounds(step, plan);
    case RankMethod::kNarrowRadix:
    case RankMethod::kWideRadix:
      return rank_by_radix(step, plan);
    case RankMethod::kSort:
      return rank_by_sorting(step);
  }
}

/// The same step, but leaving `count` winners of each row in scratch, in index order.
RankStep into_scratch(RankStep step, int64_t count) {
  Shape shape = step.x.shape();
  shape[shape.rank() - 1] = count;
  step.values = NDArray::empty(step.x.dtype(), shape, step.x.device());
  step.indices = NDArray::empty(DataType::kInt64, shape, step.x.device());
  step.sorted = false;
  return step;
}

void rank_rows(RankStep step) {
  while (true) {
    const bool across = runs_across_rows(step.x);
    const RankPlan plan =
        plan_ranking({step.rows(), step.length(), step.k, step.sorted, across}, resident_threads());
    if (across && (plan.method == RankMethod::kNarrowRadix || plan.method == RankMethod::kWideRadix)) {
      const NDArray transposed = NDArray::empty(step.x.dtype(), step.x.shape(), step.x.device());
      cuda::copy(step.x, transposed);
      step.x = transposed;
    }
    if (plan.is_last) return run_step(step, plan);
    const RankStep heat = into_scratch(step, plan.pieces * step.k);
    run_step(heat, plan);
    step.x = *heat.values;
    step.labels = heat.indices;
  }
}

}  // namespace

void top_k(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
           const NDArray& indices) {
  if (indices.size() == 0) return;
  const Shape axes = row_order(x, axis);
  rank_rows({x.permute(axes), values.permute(axes), indices.permute(axes),
             largest ? Ranking::kLargest : Ranking::kSmallest, indices.shape()[axis], sorted});
}

void arg_extreme(const NDArray& x, std::optional<int> axis, Ranking ranking, bool last_tie,
                 const NDArray& out) {
  if (out.size() == 0) return;
  if (axis) {
    const Shape axes = row_order(x, *axis);
    return rank_rows({x.permute(axes), std::nullopt, out.permute(axes), ranking, 1, true, last_tie});
  }
  RankStep step{with_merged_axes(x), std::nullopt, out.view({1}, {1}), ranking, 1, true, last_tie};
  if (step.x.rank() > 1) {
    RankStep each_row = into_scratch(step, 1);
    each_row.labels_per_row = step.length();
    rank_rows(each_row);
    step.x = each_row.values->reshape({-1});
    step.labels = each_row.indices;
  }
  rank_rows(step);
}

}  // namespace tadpole::cuda
