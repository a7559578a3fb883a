#include "ops/framework/execution.h"

#include <new>

#include "array/axis_order.h"
#include "array/overlap.h"
#include "array/type_error.h"
#include "helpers/dispatch.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::detail {
namespace {

using enum ParameterKind;

[[noreturn]] void fail_count(const OpDefinition& op, ParameterKind kind, size_t given) {
  const Arity& arity = op.arity(kind);
  const std::string got = join_text("got ", given, " ", noun_for(kind), given == 1 ? "" : "s", "; expected ");
  if (op.parameters(kind).empty()) fail(ErrorCode::kInvalidArgument, got, "none");
  std::string expected = std::to_string(arity.required);
  if (arity.single != arity.required) expected += join_text(" to ", arity.single);
  if (arity.lists != 0 && kind == kInput) {
    expected = join_text(arity.single + 1, " to ", arity.single + kMaxListedInputs);
  } else if (arity.lists != 0) {
    expected = join_text(arity.single, " and then ", arity.lists, " lists of one length");
  }
  fail(ErrorCode::kInvalidArgument, got, expected, " (", join_names(op.parameters(kind)), ")");
}

void require_built(DataType type) {
  if (!is_built(type)) fail_dispatch(type, AllTypes{});
}

std::span<const NDArray* const> without_skipped_end(std::span<const NDArray* const> inputs) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs = inputs.first(inputs.size() - 1);
  return inputs;
}

/// Whether every input is given, is of a right type, and suits the op where it lies, on the CPU.
bool is_plain_call(const OpDefinition& op, std::span<const NDArray* const> inputs) {
  const std::vector<Parameter>& declared = op.parameters(kInput);
  if (inputs.size() > declared.size()) return false;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const NDArray* input = inputs[index];
    if (input == nullptr || input->device() != Device{} || !declared[index].types.contains(input->dtype()) ||
        !is_built(input->dtype()) || (op.strides == Strides::kNone && !input->is_contiguous())) {
      return false;
    }
  }
  return true;
}

}  // namespace

void require_count(const OpDefinition& op, ParameterKind kind, size_t given) {
  const Arity& arity = op.arity(kind);
  const bool fits = arity.lists == 0        ? given >= arity.required && given <= arity.single
                    : kind == kInput        ? given > arity.single && given - arity.single <= kMaxListedInputs
                    : given <= arity.single ? given >= arity.required
                                            : (given - arity.single) % arity.lists == 0;
  if (!fits) fail_count(op, kind, given);
}

void require_skippable(const OpDefinition& op, size_t index) {
  if (op.input(index).presence != Presence::kOptional) {
    fail(ErrorCode::kInvalidArgument, "input '", op.input_name(index), "' is missing");
  }
  if (!op.allows_skipped_inputs) {
    fail(ErrorCode::kInvalidArgument, "input '", op.input_name(index),
         "' is skipped, but the op does not declare allows_skipped_inputs()");
  }
}

void rethrow_prefixed(std::string_view prefix) {
  try {
    throw;
  } catch (const Error& error) {
    fail_like(error, prefix, ": ", error.what());
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, prefix, ": out of memory");
  } catch (const std::exception& error) {
    fail(ErrorCode::kInternal, prefix, ": ", error.what());
  } catch (...) {
    if (!std::current_exception()) throw;  // a cancelled thread is unwinding
    fail(ErrorCode::kInternal, prefix, ": an unknown exception was thrown");
  }
}

Execution::Execution(const OpDefinition& op, const Call& call) : op_(op), context_(op, call) {
  const std::span<const NDArray* const> inputs = context_.inputs_ = without_skipped_end(call.inputs);
  require_count(op, kInput, inputs.size());
  require_count(op, kInt, call.ints.size());
  require_count(op, kFloat, call.floats.size());
  require_count(op, kBool, call.bools.size());
  require_count(op, kType, call.types.size());
  if (op.has_choices) require_choices(call);
  // Most calls need no more than this, and for a small one the full checks would be much of its time.
  if (!is_plain_call(op, inputs)) accept_inputs(call);

  const OutputShapes shapes = op.signature.shape(context_);
  if (shapes.size() != op.arity(kOutput).single) {
    fail(ErrorCode::kInternal, "the shape function gave ", shapes.size(), " outputs; the op declares ",
         op.arity(kOutput).single);
  }
  for (const OutputShape& output : shapes) {
    outputs_.push_result([&] { return NDArray::placeholder(output.dtype, output.shape, device_); });
    require_built(output.dtype);
  }
  if (call.keeps_layout && op.traits.axis_order != nullptr) keep_layout();
}

void Execution::keep_layout() {
  for (const NDArray* input : context_.inputs_) {
    if (input == nullptr || input->is_contiguous()) continue;
    outputs_[0] = with_axis_order(outputs_[0], op_.traits.axis_order(context_));
    return;
  }
}

void Execution::require_choices(const Call& call) const {
  for (size_t index = 0; index < std::min(call.ints.size(), op_.arity(kInt).single); ++index) {
    const Parameter& declared = op_.parameters(kInt)[index];
    if (!declared.choices.empty() && static_cast<uint64_t>(call.ints[index]) >= declared.choices.size()) {
      fail(ErrorCode::kInvalidArgument, declared.name, " is ", call.ints[index], "; expected ",
           join_choices(declared));
    }
  }
}

void Execution::accept_inputs(const Call& call) {
  const std::span<const NDArray* const> inputs = context_.inputs_;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index] == nullptr) require_skippable(op_, index);
  }
  choose_device(call);
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index] != nullptr) accept_input(index, *inputs[index]);
  }
}

void Execution::choose_device(const Call& call) {
  if (context_.inputs_.empty()) return;
  while (leading_input_ + 1 < context_.num_inputs() &&
         (!context_.has_input(leading_input_) || op_.input(leading_input_).read_on_cpu)) {
    ++leading_input_;
  }
  // An op that has only parameters, as arange does, runs on a GPU if any of them is there.
  for (size_t index = 0; op_.input(leading_input_).read_on_cpu && index < leading_input_; ++index) {
    if (context_.has_input(index) && on_cuda(context_.input(index))) leading_input_ = index;
  }
  device_ = context_.input(leading_input_).device();
  if (device_.type != DeviceType::kCpu) enter_gpu(call);
}

void Execution::enter_gpu(const Call& call) {
  device_scope_.emplace(device_, op_.name);
  if (!op_.runs_on_cuda) {
    fail(ErrorCode::kUnsupported, "input '", op_.input_name(leading_input_), "' is on ", device_,
         ", but the op is declared only for the CPU");
  }
  if (call.stream != nullptr) stream_scope_.emplace(call.stream->stream, call.stream->deferred);
  const NDArray* record = thread_state().deferred_record;
  if (record != nullptr && record->device() != device_) {
    fail(ErrorCode::kInvalidArgument, "the call is on ", device_, ", but its deferred errors are on ",
         record->device());
  }
}

void Execution::accept_input(size_t index, const NDArray& input) {
  const Parameter& declared = op_.input(index);
  if (!declared.types.contains(input.dtype())) {
    fail_type("input '", op_.input_name(index), "' is ", input.dtype(), "; expected ", declared.types);
  }
  require_built(input.dtype());
  if (input.device() != device_ && !(declared.read_on_cpu && input.device().type == DeviceType::kCpu)) {
    require_usable(input.device());
    fail(ErrorCode::kInvalidArgument, "input '", op_.input_name(index), "' is on ", input.device(), ", but '",
         op_.input_name(leading_input_), "' is on ", device_);
  }
  if (on_cuda(input)) {
    require_on_device(input, op_.input_name(index));
    if (declared.read_on_cpu) return replace_input(index, download_parameter(index, input));
  }
  if (op_.strides == Strides::kNone && input.has_values() && !input.is_contiguous())
    replace_input(index, input.copy());
}

NDArray Execution::download_parameter(size_t index, const NDArray& input) const {
  if (!input.has_values()) return NDArray::placeholder(input.dtype(), input.shape());
  if (thread_state().deferred_record != nullptr && input.size() != 0) {
    fail(ErrorCode::kUnsupported, "reading input '", op_.input_name(index), "' from ", device_,
         " needs a synchronisation, which deferred mode does not allow; pass it on the CPU");
  }
  return input.to(Device{});
}

void Execution::require_values() const {
  for (size_t index = 0; index < context_.num_inputs(); ++index) {
    if (context_.has_input(index) && !context_.input(index).has_values()) [[unlikely]] {
      fail(ErrorCode::kInvalidArgument, "input '", op_.input_name(index),
           "' has null data, but its shape is ", context_.input(index).shape());
    }
  }
}

const OutputArrays& Execution::run() {
  require_values();
  for (NDArray& output : outputs_) {
    const auto allocate = [&] { return NDArray::empty(output.dtype(), output.shape(), device_); };
    output = output.is_contiguous() ? allocate() : allocate().view(output.shape(), output.strides());
    context_.outputs_.push_back(&output);
  }
  context_.owns_outputs_ = true;
  op_.signature.body(context_);
  return outputs_;
}

void Execution::run_into_own(std::span<const NDArray* const> outputs) {
  context_.outputs_.append(outputs);
  context_.owns_outputs_ = true;
  op_.signature.body(context_);
}

void Execution::run_again(const OpDefinition& op, const Call& call, std::span<const NDArray* const> outputs) {
  Context context(op, call);
  context.inputs_ = without_skipped_end(call.inputs);
  context.outputs_.append(outputs);
  context.owns_outputs_ = true;
  op.signature.body(context);
}

void Execution::run_into(std::span<const NDArray* const> outputs) {
  require_values();
  require_count(op_, kOutput, outputs.size());
  for (size_t index = 0; index < outputs.size(); ++index) check_output(outputs, index);
  for (size_t index = 0; index < outputs.size(); ++index) {
    const NDArray* output = outputs[index];
    if (writes_through_copy(index, *output)) {
      outputs_[index] = NDArray::empty(output->dtype(), output->shape(), device_);
      output = &outputs_[index];
    }
    context_.outputs_.push_back(output);
  }
  op_.signature.body(context_);
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (context_.outputs_[index] != outputs[index]) helpers::copy(outputs_[index], *outputs[index]);
  }
}

void Execution::check_output(std::span<const NDArray* const> outputs, size_t index) const {
  const NDArray& given = *outputs[index];
  const NDArray& expected = outputs_[index];
  const auto refuse = [&](const auto&... parts) {
    fail(ErrorCode::kInvalidArgument, "output '", output_name(index), "' ", parts...);
  };
  const auto verb = [](Overlap found) { return found == Overlap::kYes ? "overlaps " : "may overlap "; };

  if (given.dtype() != expected.dtype()) {
    fail_type("output '", output_name(index), "' is ", given.dtype(), "; expected ", expected.dtype());
  }
  if (given.shape() != expected.shape()) refuse("has shape ", given.shape(), "; expected ", expected.shape());
  if (given.device() != device_) {
    require_usable(given.device());
    refuse("is on ", given.device(), "; expected ", device_);
  }
  if (!given.has_values()) refuse("has null data, but its shape is ", given.shape());
  if (on_cuda(given)) require_on_device(given, output_name(index));
  if (const Overlap found = self_overlap(given); found != Overlap::kNo) {
    refuse(verb(found), "itself: shape ", given.shape(), " with strides ", given.strides());
  }
  for (size_t other = 0; other < index; ++other) {
    if (const Overlap found = overlap(given, *outputs[other]); found != Overlap::kNo) {
      refuse(verb(found), "output '", output_name(other), "'");
    }
  }
}

/// Keeps the body from seeing its own writes, by copying either the inputs that the output overlaps or the
/// output, whichever is smaller. True if the body must write to a new array.
bool Execution::writes_through_copy(size_t index, const NDArray& output) {
  if (op_.strides != Strides::kAny && !output.is_contiguous()) return true;
  std::vector<size_t> overlapped;
  int64_t budget = output.size() * output.item_size();
  for (size_t input_index = 0; input_index < context_.num_inputs(); ++input_index) {
    if (!context_.has_input(input_index)) continue;
    const NDArray& input = context_.input(input_index);
    const bool may_be_output =
        index == 0 && op_.signature.in_place && (input_index == 0 || op_.in_place_on_any_input);
    if ((may_be_output && same_elements(input, output)) || overlap(input, output) == Overlap::kNo) continue;
    budget -= distinct_elements(input).size() * input.item_size();
    if (budget < 0) return true;
    overlapped.push_back(input_index);
  }
  for (const size_t input_index : overlapped) {
    const NDArray& input = context_.input(input_index);
    replace_input(input_index, distinct_elements(input).copy().broadcast_to(input.shape()));
  }
  return false;
}

void Execution::replace_input(size_t index, NDArray replacement) {
  if (inputs_.empty()) {
    inputs_.assign(context_.inputs_.begin(), context_.inputs_.end());
    context_.inputs_ = inputs_;
  }
  inputs_[index] = &input_copies_.emplace_front(std::move(replacement));
}

}  // namespace tadpole::detail
