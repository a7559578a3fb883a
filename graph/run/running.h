// What running a plan on the CPU and on a GPU have in common.
#pragma once

#include <chrono>

#include "graph/plan/plan.h"

namespace tadpole::graph {

using Profile = std::vector<NodeProfile>;

/// The step's result as a view of its input, if the plan and the strides allow.
inline std::optional<NDArray> planned_view(const Step& step, detail::Execution& execution) {
  if (step.placement != Placement::kView && step.placement != Placement::kDenseView) return std::nullopt;
  std::optional<NDArray> view = execution.view();
  if (view && step.placement == Placement::kDenseView && !view->is_contiguous()) view.reset();
  return view;
}

/// Calls run(index), which returns whether it only made a view, for each step. array_of(value) gives an
/// operand.
template <typename Run, typename ArrayOf>
void run_steps(const Plan& plan, Profile* profile, const Run& run, const ArrayOf& array_of) {
  using Clock = std::chrono::steady_clock;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    const Clock::time_point start = profile != nullptr ? Clock::now() : Clock::time_point();
    const bool is_view = naming_step(step, [&] { return run(index); });
    if (profile == nullptr) continue;
    const std::chrono::duration<double> time = Clock::now() - start;
    uint64_t bytes = 0;
    for (const auto* operands : {&step.inputs, &step.outputs}) {
      for (const size_t id : *operands)
        bytes += static_cast<uint64_t>(array_of(id).size() * array_of(id).item_size());
    }
    profile->push_back(
        {step.node->outputs[0], step.label, time.count(), is_view ? 0 : static_cast<int64_t>(bytes)});
  }
}

}  // namespace tadpole::graph
