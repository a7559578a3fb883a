#include "graph/run/workspace.h"

namespace tadpole::graph {
namespace {

using OutputList = detail::InlineVector<const NDArray*, detail::kMaxOutputs>;

NDArray moved_to(std::byte* data, const NDArray& like) {
  return NDArray::wrap(data, like.dtype(), like.shape(), like.strides());
}

}  // namespace

Workspace::Workspace(const Plan& plan)
    : plan_(plan), slots_(plan.values.size()), buffers_(plan.buffers), states_(plan.steps.size()) {}

std::vector<NDArray> Workspace::run(std::span<const NDArray> inputs, Profile* profile) {
  results_.resize(plan_.outputs.size());
  for (size_t id = 0; id < inputs.size(); ++id) set(id, moved_to(inputs[id].bytes(), inputs[id]));
  run_steps(
      plan_, profile, [this](size_t index) { return run_step(index); },
      [this](size_t value) -> const NDArray& { return array_of(value); });
  for (size_t n = 0; n < plan_.outputs.size(); ++n) {
    const size_t id = plan_.outputs[n];
    if (id < inputs.size() || plan_.values[id].constant != nullptr) results_[n] = array_of(id).copy();
  }
  scratch_.trim();
  return std::exchange(results_, {});
}

const NDArray& Workspace::array_of(size_t value) const {
  const NDArray* constant = plan_.values[value].constant;
  return constant != nullptr ? *constant : slots_[value].array;
}

void Workspace::set(size_t value, const NDArray& array) {
  Slot& slot = slots_[value];
  slot.has_new_layout = array.dtype() != slot.array.dtype() || array.shape() != slot.array.shape() ||
                        array.strides() != slot.array.strides();
  slot.array = array;
}

std::byte* Workspace::memory_for(const Step& step, size_t value, const NDArray& like) {
  if (step.placement == Placement::kInPlace) return array_of(step.inputs[0]).bytes();
  if (const size_t result = plan_.values[value].result; result != kNone) {
    results_[result] = NDArray::empty(like.dtype(), like.shape());
    return results_[result].bytes();
  }
  Buffer& buffer = buffers_[plan_.values[value].buffer];
  if (const int64_t bytes = like.size() * like.item_size(); bytes > buffer.bytes) {
    buffer = {};
    buffer = {HostBuffer(bytes), bytes};
  }
  return buffer.memory.data();
}

bool Workspace::run_step(size_t index) {
  const Step& step = plan_.steps[index];
  StepState& state = states_[index];
  bool is_settled = state.is_settled;
  InputList inputs;
  for (const size_t input : step.inputs) {
    inputs.push_back(&array_of(input));
    is_settled = is_settled && !slots_[input].has_new_layout;
  }
  if (is_settled) {
    run_settled(step, state, inputs);
  } else {
    run_checked(step, state, inputs);
  }
  return state.is_view;
}

void Workspace::run_checked(const Step& step, StepState& state, const InputList& inputs) {
  uint32_t read_for_shape = 0;
  detail::Call call = step.arguments.call(inputs);
  call.values_read = &read_for_shape;
  detail::Execution execution(*step.op, call);
  // A program's own op may want copies of its inputs, read them unannounced, or keep what it allocates.
  state.is_settled = step.op->signature.built_in && step.op->strides != Strides::kNone;
  for (size_t n = 0; n < inputs.size(); ++n) {
    if ((read_for_shape & detail::values_read_bit(n)) != 0 &&
        plan_.values[step.inputs[n]].constant == nullptr)
      state.is_settled = false;
  }

  const std::optional<NDArray> view = planned_view(step, execution);
  state.is_view = view.has_value();
  if (view) {
    state.view_offset = (view->bytes() - inputs[0]->bytes()) / view->item_size();
    return set(step.outputs[0], *view);
  }
  OutputList outputs;
  for (const NDArray& like : execution.placeholders()) {
    const size_t value = step.outputs[outputs.size()];
    set(value, moved_to(memory_for(step, value, like), like));
    outputs.push_back(&slots_[value].array);
  }
  std::optional<BlockCache::Scope> scope;
  if (step.op->signature.built_in) scope.emplace(scratch_);
  execution.run_into_own(outputs);
}

void Workspace::run_settled(const Step& step, const StepState& state, const InputList& inputs) {
  OutputList outputs;
  for (const size_t value : step.outputs) {
    Slot& slot = slots_[value];
    std::byte* data = state.is_view ? inputs[0]->bytes() + state.view_offset * slot.array.item_size()
                                    : memory_for(step, value, slot.array);
    if (data != slot.array.bytes()) slot.array = moved_to(data, slot.array);
    slot.has_new_layout = false;
    outputs.push_back(&slot.array);
  }
  if (state.is_view) return;
  const BlockCache::Scope scope(scratch_);
  detail::Execution::run_again(*step.op, step.arguments.call(inputs), outputs);
}

}  // namespace tadpole::graph
