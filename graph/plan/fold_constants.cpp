#include <set>

#include "graph/plan/plan.h"
#include "runtime/parallel.h"

namespace tadpole::graph {
namespace {

// These bound what all folding may read and write. Whatever is left runs with the graph, so a tiny file
// cannot make loading slow or large.
constexpr int64_t kFreeBytes = 4 << 20;
constexpr int64_t kBytesPerConstantByte = 4;

/// An op may loop over the other axes of an empty array.
int64_t cost_of(const NDArray& array) {
  int64_t bytes = array.item_size();
  for (const int64_t length : array.shape()) bytes = saturating_product(bytes, std::max<int64_t>(length, 1));
  return bytes;
}

/// A product's time grows faster than its operands: at worst with each pair of their elements.
int64_t extra_cost(const Step& step, std::span<const NDArray* const> inputs) {
  if (!step.op->traits.is_product) return 0;
  constexpr int64_t kPairsPerByte = 16;
  return saturating_product(inputs[0]->size(), inputs[1]->size()) / kPairsPerByte;
}

bool fold(const Step& step, Plan& plan, int64_t& budget) {
  const auto is_constant = [&](size_t input) {
    return input == plan.skipped || plan.values[input].constant != nullptr;
  };
  if (!step.op->signature.built_in || !std::ranges::all_of(step.inputs, is_constant)) return false;
  const auto spend = [&](int64_t bytes) {
    if (bytes > budget) return false;
    budget -= bytes;
    return true;
  };
  std::vector<const NDArray*> inputs;
  for (const size_t input : step.inputs) {
    inputs.push_back(plan.values[input].constant);
    if (input != plan.skipped && !spend(cost_of(*inputs.back()))) return false;
  }
  if (!spend(extra_cost(step, inputs))) return false;
  const detail::Call call = step.arguments.call(inputs);
  detail::Execution execution(*step.op, call);
  for (const NDArray& output : execution.placeholders()) {
    if (!spend(cost_of(output))) return false;
  }
  const detail::OutputArrays& results = execution.run();
  for (size_t n = 0; n < results.size(); ++n)
    plan.values[step.outputs[n]].constant = &plan.folded.emplace_back(results[n]);
  return true;
}

}  // namespace

void fold_constants(const Model& model, Plan& plan) {
  int64_t budget = kFreeBytes;
  std::set<const std::byte*> counted;  // Many constants may name one array file.
  for (const Constant& constant : model.constants) {
    if (constant.value.size() == 0 || !counted.insert(constant.value.bytes()).second) continue;
    budget += kBytesPerConstantByte * constant.value.size() * constant.value.item_size();
  }
  for (Step& step : plan.steps) {
    if (naming_step(step, [&] { return fold(step, plan, budget); })) step.op = nullptr;
  }
  plan.folded_nodes = remove_marked_steps(plan);
}

}  // namespace tadpole::graph
