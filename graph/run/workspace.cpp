#include "graph/run/workspace.h"

#include <chrono>
#include <forward_list>

#include "graph/plan/computed_lengths.h"

namespace tadpole::graph {
namespace {

using OutputList = detail::InlineVector<const NDArray*, detail::kMaxOutputs>;

NDArray moved_to(std::byte* data, const NDArray& like) {
  return NDArray::wrap(data, like.dtype(), like.shape(), like.strides());
}

/// Gives up an array's memory, but keeps its shape for a step that reads only that.
void release(NDArray& array) {
  array = NDArray::placeholder(array.dtype(), array.shape());
}

/// Returns the step's result as a view of its input, if the plan and the strides allow.
std::optional<NDArray> planned_view(const Step& step, detail::Execution& execution) {
  if (step.placement != Placement::kView && step.placement != Placement::kDenseView) return std::nullopt;
  std::optional<NDArray> view = execution.view();
  if (view && step.placement == Placement::kDenseView && !view->is_contiguous()) view.reset();
  return view;
}

}  // namespace

Workspace::Workspace(const Plan& plan, Device device, DeviceConstants& constants)
    : plan_(plan),
      device_(device),
      constants_(constants),
      slots_(plan.values.size()),
      buffers_(plan.buffers) {
  for (const Step& step : plan.steps) {
    for (const size_t input : step.inputs)
      operands_.push_back(input == plan.skipped ? nullptr : &array_of(input));
  }
  states_.reserve(plan.steps.size());
  std::span rest(operands_);
  for (const Step& step : plan.steps) {
    states_.push_back({.inputs = rest.first(step.inputs.size())});
    rest = rest.subspan(step.inputs.size());
  }
  const auto ends_group = [&](const Step& step) { return !plan.values[step.outputs[0]].is_fused; };
  groups_ = std::vector<Group>(static_cast<size_t>(std::ranges::count_if(plan.steps, ends_group)));
  size_t first = 0;
  for (Group& group : groups_) {
    size_t count = 1;
    while (!ends_group(plan.steps[first + count - 1])) ++count;
    group.steps = std::span(plan.steps).subspan(first, count);
    group.states = std::span(states_).subspan(first, count);
    first += count;
  }
}

std::vector<NDArray> Workspace::run(std::span<const NDArray> inputs, Profile* profile) {
  results_.resize(plan_.outputs.size());
  for (size_t id = 0; id < inputs.size(); ++id)
    set(id, on_gpu() ? inputs[id] : moved_to(inputs[id].bytes(), inputs[id]));
  for (Group& group : groups_) {
    profile == nullptr ? run_group(group) : profile->push_back(run_timed(group));
    release_after(group.steps.back());
  }
  for (size_t n = 0; n < plan_.outputs.size(); ++n) {
    const size_t id = plan_.outputs[n];
    if (const NDArray* constant = plan_.values[id].constant) {
      results_[n] = constants_.on(device_, *constant).copy();
    } else if (id < inputs.size()) {
      results_[n] = inputs[id].copy();
    } else if (on_gpu()) {
      results_[n] = slots_[id].is_length ? filled_on(device_, slots_[id].array) : slots_[id].array;
    }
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

void Workspace::release_after(const Step& step) {
  if (!on_gpu()) return;
  for (const size_t value : step.last_uses) release(slots_[value].array);
}

void Workspace::run_group(Group& group) {
  if (group.steps.size() == 1 || on_gpu()) return run_op_by_op(group);
  try {
    if (naming_step(group.steps.back(), [&] { return try_tiles(group); })) return;
  } catch (const Error& error) {
    // A tile knows neither which node would fail first, nor where it lies in the whole array.
    if (error.code() != ErrorCode::kOutOfMemory) run_op_by_op(group);
    throw;
  }
  run_op_by_op(group);
}

NodeProfile Workspace::run_timed(Group& group) {
  const Step& last = group.steps.back();
  const auto start = std::chrono::steady_clock::now();
  run_group(group);
  if (on_gpu()) naming_step(last, [&] { synchronize(device_); });
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::string label;
  uint64_t bytes = 0;
  for (const Step& step : group.steps) {
    label.append(label.empty() ? "" : "+").append(step.label);
    for (const auto* values : {&step.inputs, &step.outputs}) {
      for (const size_t id : *values) {
        if (id != plan_.skipped && !plan_.values[id].is_fused)
          bytes += static_cast<uint64_t>(array_of(id).size() * array_of(id).item_size());
      }
    }
  }
  return {last.node->outputs[0], std::move(label), time.count(),
          group.states.back().is_view ? 0 : static_cast<int64_t>(bytes)};
}

void Workspace::run_op_by_op(const Group& group) {
  for (size_t n = 0; n < group.steps.size(); ++n) {
    if (n != 0) release_after(group.steps[n - 1]);
    naming_step(group.steps[n], [&] { run_step(group.steps[n], group.states[n]); });
  }
}

bool Workspace::try_tiles(Group& group) {
  const Step& last = group.steps.back();
  const bool ends_in_mask = !last.op->traits.is_elementwise;
  const std::span<const Step> tiled = group.steps.first(group.steps.size() - (ends_in_mask ? 1 : 0));
  for (const Step& step : tiled) {
    for (const size_t input : step.inputs) {
      if (slots_[input].has_new_layout && !plan_.values[input].is_fused) group.is_planned = false;
    }
  }
  if (!group.is_planned) {
    group.pass.reset();
    group.pass =
        TiledPass::plan(plan_, tiled, [&](size_t value) -> const NDArray& { return array_of(value); });
    group.is_planned = true;
  }
  if (!group.pass) return false;

  for (StepState& state : group.states) state.is_settled = false;
  const size_t value = tiled.back().outputs[0];
  const NDArray& like = group.pass->result();
  set(value, ends_in_mask ? like : moved_to(memory_for(last, value, like), like));
  if (!ends_in_mask) {
    group.pass->write(slots_[value].array, tile_scratch_);
    return true;
  }
  group.pass->feed([&](const ComputedMask& mask) { run_checked(last, group.states.back(), &mask); },
                   tile_scratch_);
  return true;
}

void Workspace::run_step(const Step& step, StepState& state) {
  bool is_settled = state.is_settled;
  for (const size_t input : step.inputs) is_settled = is_settled && !slots_[input].has_new_layout;
  if (is_settled) return run_settled(step, state);
  on_gpu() ? run_on_gpu(step, state) : run_checked(step, state);
}

void Workspace::run_checked(const Step& step, StepState& state, const ComputedMask* mask) {
  const std::span<const NDArray* const> inputs = state.inputs;
  uint32_t read_for_shape = 0;
  detail::Call call = step.arguments.call(inputs);
  call.values_read = &read_for_shape;
  call.computed_mask = mask;
  call.keeps_layout = step.keeps_layout;
  detail::Execution execution(*step.op, call);
  // A program's own op may want copies of its inputs, read them unannounced, or keep what it allocates.
  state.is_settled = step.op->signature.built_in && step.op->strides != Strides::kNone && mask == nullptr;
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

void Workspace::run_settled(const Step& step, const StepState& state) {
  OutputList outputs;
  for (const size_t value : step.outputs) {
    Slot& slot = slots_[value];
    std::byte* data = state.is_view ? state.inputs[0]->bytes() + state.view_offset * slot.array.item_size()
                                    : memory_for(step, value, slot.array);
    if (data != slot.array.bytes()) slot.array = moved_to(data, slot.array);
    slot.has_new_layout = false;
    outputs.push_back(&slot.array);
  }
  if (state.is_view) return;
  const BlockCache::Scope scope(scratch_);
  detail::Execution::run_again(*step.op, step.arguments.call(state.inputs), outputs);
}

void Workspace::run_on_gpu(const Step& step, StepState& state) {
  // A step that works out a parameter from inputs on the CPU stays there, and its constants with it.
  const auto constant_of = [&](size_t n) { return plan_.values[step.inputs[n]].constant; };
  const auto is_data = [&](size_t n) { return state.inputs[n] != nullptr && !step.op->input(n).read_on_cpu; };
  Device device = device_;
  bool takes_length = false;
  bool takes_other = false;
  for (size_t n = 0; n < step.inputs.size(); ++n) {
    if (state.inputs[n] == nullptr || constant_of(n) != nullptr) continue;
    const bool is_length = slots_[step.inputs[n]].is_length;
    (is_length ? takes_length : takes_other) = true;
    if (is_data(n) && !is_length) device = state.inputs[n]->device();
  }
  const bool computes_length = takes_length && !takes_other && step.op->signature.built_in;
  if ((step.op->traits.reads_only_shape || computes_length) && run_on(Device{}, step, state, true)) return;

  std::forward_list<NDArray> uploads;
  for (size_t n = 0; n < step.inputs.size() && device != Device{}; ++n) {
    if (!is_data(n)) continue;
    if (constant_of(n) != nullptr) state.inputs[n] = &constants_.on(device, *constant_of(n));
    if (slots_[step.inputs[n]].is_length)
      state.inputs[n] = &uploads.emplace_front(filled_on(device, *state.inputs[n]));
  }
  run_on(device, step, state, false);
}

bool Workspace::run_on(Device device, const Step& step, StepState& state, bool as_length) {
  const detail::Call call = step.arguments.call(state.inputs);
  detail::Execution execution(*step.op, call);
  if (as_length && !std::ranges::all_of(execution.placeholders(), is_small)) return false;
  for (const size_t output : step.outputs) slots_[output].is_length = as_length;
  const std::optional<NDArray> view = planned_view(step, execution);
  state.is_view = view.has_value();
  if (view) {
    set(step.outputs[0], *view);
  } else if (step.placement == Placement::kInPlace) {
    execution.run_into_own(state.inputs.first(1));
    set(step.outputs[0], *state.inputs[0]);
  } else {
    for (size_t n = 0; const NDArray& result : run_into_new(device, execution))
      set(step.outputs[n++], result);
  }
  return true;
}

}  // namespace tadpole::graph
