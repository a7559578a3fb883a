#include <array>
#include <map>
#include <numeric>

#include "graph/plan/plan.h"

namespace tadpole::graph {
namespace {

bool is_view(const Step& step) {
  return step.placement == Placement::kView || step.placement == Placement::kDenseView;
}

/// An output of the graph is never a view, so that it aliases nothing.
void choose_views(Plan& plan) {
  // The last bits of a product depend on its factors' layout, which must be what running op by op gives.
  std::vector<bool> must_be_dense(plan.values.size());
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    if (step->op->traits.is_product) {
      for (const size_t input : step->inputs) must_be_dense[input] = true;
    }
    if (step->op->traits.view == nullptr || plan.values[step->outputs[0]].result != kNone) continue;
    step->placement = must_be_dense[step->outputs[0]] ? Placement::kDenseView : Placement::kView;
  }
}

/// A result keeps its inputs' layout if no reader needs C order or is faster for it. Otherwise a transposed
/// input is put in C order at the first step, and so only once. Products and in-place scatters rely on that.
void choose_layouts(Plan& plan) {
  std::vector<bool> needs_c_order(plan.values.size());
  for (const size_t output : plan.outputs) needs_c_order[output] = true;
  for (size_t index = plan.steps.size(); index-- > 0;) {
    Step& step = plan.steps[index];
    const detail::OpTraits& traits = step.op->traits;
    step.keeps_layout =
        traits.axis_order != nullptr && !needs_c_order[step.outputs[0]] && !takes_packed_mask(step);
    if (step.keeps_layout || traits.reads_only_shape) continue;
    if (traits.suits_any_layout != nullptr && traits.suits_any_layout(step.arguments.ints)) continue;
    for (const size_t input : step.inputs) needs_c_order[input] = true;
  }
}

/// Finds, for each value, the last step that reads it or a view of it. A group reads until its end.
std::vector<size_t> find_last_uses(const Plan& plan) {
  std::vector<size_t> last_use(plan.values.size());
  for (const size_t output : plan.outputs) last_use[output] = kNone;
  size_t group_end = 0;
  for (size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    if (!plan.values[step.outputs[0]].is_fused) group_end = index;
    for (const size_t output : step.outputs) last_use[output] = std::max(last_use[output], index);
    if (step.op->traits.reads_only_shape) continue;  // A shape outlasts its value's memory.
    for (const size_t input : step.inputs)
      last_use[input] = std::max(last_use[input], plan.values[input].is_fused ? index : group_end);
    if (is_view(step))
      last_use[step.inputs[0]] = std::max(last_use[step.inputs[0]], last_use[step.outputs[0]]);
  }
  return last_use;
}

/// A scatter may overwrite an array that a step made, if nothing else reads it from then on.
void choose_in_place(Plan& plan, const std::vector<size_t>& last_use) {
  std::vector<bool> is_made(plan.values.size());
  std::vector<size_t> base(plan.values.size());
  std::iota(base.begin(), base.end(), 0);
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    Step& step = plan.steps[index];
    for (const size_t output : step.outputs) is_made[output] = !is_view(step);
    if (is_view(step)) base[step.outputs[0]] = base[step.inputs[0]];
    if (!step.op->traits.updates_input) continue;
    const size_t target = step.inputs[0];
    const auto readers =
        std::ranges::count_if(step.inputs, [&](size_t input) { return base[input] == target; });
    if (is_made[target] && last_use[target] == index && readers == 1) step.placement = Placement::kInPlace;
  }
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    if (step->placement == Placement::kInPlace)
      plan.values[step->inputs[0]].result = plan.values[step->outputs[0]].result;
  }
}

/// Buffers grow to what a run needs, so sizes only guide which one a value gets.
class Buffers {
 public:
  size_t count() const { return sizes_.size(); }

  size_t take(int64_t bytes, bool is_fused) {
    std::multimap<int64_t, size_t>& idle = idle_[is_fused ? 1 : 0];
    if (idle.empty()) {
      sizes_.push_back(bytes);
      return sizes_.size() - 1;
    }
    auto best = idle.lower_bound(bytes);
    if (best == idle.end()) --best;
    const size_t buffer = idle.extract(best).mapped();
    sizes_[buffer] = std::max(sizes_[buffer], bytes);
    return buffer;
  }

  void give_back(const Value& value) {
    idle_[value.is_fused ? 1 : 0].emplace(sizes_[value.buffer], value.buffer);
  }

 private:
  std::vector<int64_t> sizes_;

  /// Fused values share only with each other, so that their buffers stay empty while they run in tiles.
  std::array<std::multimap<int64_t, size_t>, 2> idle_;
};

void assign_buffers(Plan& plan) {
  Buffers buffers;
  for (const Step& step : plan.steps) {
    const bool in_place = step.placement == Placement::kInPlace;
    const bool is_always_view = step.placement == Placement::kView && !step.op->traits.view_may_fail;
    for (const size_t output : step.outputs) {
      Value& value = plan.values[output];
      if (value.result != kNone || is_always_view) continue;
      value.buffer = in_place ? plan.values[step.inputs[0]].buffer
                              : buffers.take(value.type ? value.type->typical_bytes : 0, value.is_fused);
    }
    for (const size_t done : step.last_uses) {
      if (plan.values[done].buffer != kNone && !(in_place && done == step.inputs[0]))
        buffers.give_back(plan.values[done]);
    }
  }
  plan.buffers = buffers.count();
}

}  // namespace

void plan_memory(Plan& plan) {
  choose_views(plan);
  choose_layouts(plan);
  const std::vector<size_t> last_use = find_last_uses(plan);
  choose_in_place(plan, last_use);
  for (const Step& step : plan.steps) {
    for (const size_t output : step.outputs) {
      if (last_use[output] != kNone) plan.steps[last_use[output]].last_uses.push_back(output);
    }
  }
  assign_buffers(plan);
}

}  // namespace tadpole::graph
