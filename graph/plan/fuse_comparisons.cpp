// A comparison whose only user takes it as a mask becomes part of that user's step, which runs the user's own
// shape function and body. ops/rules/mask_input.h is the other half.
#include <algorithm>

#include "graph/plan/plan.h"

namespace tadpole::graph {
namespace {

/// Returns a copy of the consumer that takes the comparison's operands in place of its mask.
detail::OpDefinition fused_op(const detail::OpDefinition& comparison, detail::OpDefinition consumer,
                              size_t mask_input) {
  consumer.traits.fused_comparison = comparison.traits.comparison;
  consumer.parameter_lists[static_cast<size_t>(ParameterKind::kInput)][mask_input].types =
      comparison.input(0).types;
  consumer.builder().optional_input("right operand", comparison.input(1).types, "");
  return consumer;
}

/// A comparison gives no bits, so such a step is left to refuse its mask.
bool takes_packed_mask(const Step& step) {
  const std::vector<Parameter>& declared = step.op->parameters(ParameterKind::kBool);
  const auto index =
      static_cast<size_t>(std::ranges::find(declared, "packed", &Parameter::name) - declared.begin());
  return index < step.arguments.bools.size() && step.arguments.bools[index] != 0;
}

}  // namespace

void fuse_comparisons(Plan& plan) {
  std::vector<size_t> uses(plan.values.size());
  std::vector<size_t> producers(plan.values.size(), kNone);
  for (const size_t output : plan.outputs) ++uses[output];
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    for (const size_t input : plan.steps[index].inputs) ++uses[input];
    for (const size_t output : plan.steps[index].outputs) producers[output] = index;
  }

  for (Step& step : plan.steps) {
    const size_t position = step.op->traits.mask_input.value_or(kNone);
    if (position >= step.inputs.size() || takes_packed_mask(step)) continue;
    const size_t mask = step.inputs[position];
    if (uses[mask] != 1 || producers[mask] == kNone) continue;
    Step& producer = plan.steps[producers[mask]];
    if (!producer.op->traits.comparison) continue;

    step.inputs.resize(step.op->arity(ParameterKind::kInput).single, plan.skipped);
    step.inputs[position] = producer.inputs[0];
    step.inputs.push_back(producer.inputs[1]);
    step.label = producer.label + "+" + step.label;
    const auto [fused, is_new] = plan.fused_ops.try_emplace(step.label);
    if (is_new) fused->second = fused_op(*producer.op, *step.op, position);
    step.op = &fused->second;
    producer.op = nullptr;
  }
  remove_marked_steps(plan);
}

}  // namespace tadpole::graph
