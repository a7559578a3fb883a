// An element-wise step joins the group that holds all its users. graph/run/tiled_pass.h runs a group.
#include <algorithm>
#include <utility>

#include "graph/plan/plan.h"

namespace tadpole::graph {
namespace {

bool runs_in_tiles(const Step& step, const Plan& plan) {
  return step.op->traits.is_elementwise && step.inputs.size() <= kMaxFusedInputs &&
         std::ranges::count(step.inputs, plan.skipped) == 0 && !takes_packed_mask(step);
}

/// A value that is broadcast ends a group of its own, so that it is computed once.
bool is_broadcast(const Value& input, const Value& result) {
  return input.type && result.type && input.type->shape != result.type->shape;
}

}  // namespace

bool takes_packed_mask(const Step& step) {
  const std::vector<Parameter>& declared = step.op->parameters(ParameterKind::kBool);
  const auto index =
      static_cast<size_t>(std::ranges::find(declared, "packed", &Parameter::name) - declared.begin());
  return index < step.arguments.bools.size() && step.arguments.bools[index] != 0;
}

void fuse_elementwise(Plan& plan) {
  // A group is known by its last step, and its steps form a list from first[group] through next.
  constexpr size_t kUnused = kNone - 1;
  std::vector<size_t> users_group(plan.values.size(), kUnused);
  std::vector<size_t> sizes(plan.steps.size(), 0);
  std::vector<size_t> first(plan.steps.size(), kNone);
  std::vector<size_t> next(plan.steps.size(), kNone);
  for (const size_t output : plan.outputs) users_group[output] = kNone;

  for (size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    const bool is_tiled = runs_in_tiles(step, plan);
    Value& result = plan.values[step.outputs[0]];
    const size_t wanted = users_group[step.outputs[0]];
    result.is_fused = is_tiled && wanted < kUnused && sizes[wanted] < kMaxGroupSteps;
    const size_t group = result.is_fused ? wanted : index;
    ++sizes[group];
    next[index] = std::exchange(first[group], index);

    for (size_t n = 0; n < step.inputs.size(); ++n) {
      const bool takes_tiles = is_tiled ? !is_broadcast(plan.values[step.inputs[n]], result)
                                        : step.op->traits.mask_input == n && !takes_packed_mask(step);
      size_t& users = users_group[step.inputs[n]];
      users = takes_tiles && (users == kUnused || users == group) ? group : kNone;
    }
  }

  // Each swap puts one step in its place, which costs less than a second list of them would.
  std::vector<size_t>& place = sizes;
  size_t placed = 0;
  for (const size_t start : first) {
    for (size_t index = start; index != kNone; index = next[index]) place[index] = placed++;
  }
  for (size_t index = 0; index < place.size(); ++index) {
    while (place[index] != index) {
      const size_t other = place[index];
      std::swap(plan.steps[index], plan.steps[other]);
      std::swap(place[index], place[other]);
    }
  }
}

}  // namespace tadpole::graph
