#include "graph/plan/fused_ops.h"
#include "graph/plan/plan.h"

namespace tadpole::graph {

void fuse_comparisons(Plan& plan) {
  std::vector<size_t> uses(plan.values.size());
  std::vector<size_t> producers(plan.values.size(), kNone);
  for (const size_t output : plan.outputs) ++uses[output];
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    for (const size_t input : plan.steps[index].inputs) ++uses[input];
    for (const size_t output : plan.steps[index].outputs) producers[output] = index;
  }

  for (Step& step : plan.steps) {
    for (size_t position = 0; position < step.inputs.size(); ++position) {
      const size_t mask = step.inputs[position];
      if (uses[mask] != 1 || producers[mask] == kNone) continue;
      Step& producer = plan.steps[producers[mask]];
      const Fusion fusion = find_fusion(*producer.op, *step.op);
      if (fusion.op == nullptr || fusion.mask_input != position) continue;
      const auto place = step.inputs.erase(step.inputs.begin() + static_cast<ptrdiff_t>(position));
      step.inputs.insert(place, producer.inputs.begin(), producer.inputs.end());
      step.arguments.ints.insert(step.arguments.ints.begin(), fusion.comparison);
      step.label = producer.label + "+" + step.label;
      step.op = fusion.op;
      producer.op = nullptr;
      break;
    }
  }
  remove_marked_steps(plan);
}

}  // namespace tadpole::graph
