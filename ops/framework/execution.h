// The one path that every call takes: check counts and types, run the shape function, allocate or check the
// outputs, and run the body.
#pragma once

#include <forward_list>
#include <optional>
#include <span>
#include <vector>

#include "ops/framework/definition.h"
#include "runtime/device.h"

namespace tadpole::detail {

using OutputArrays = InlineVector<NDArray, kMaxOutputs>;

/// Throws unless the op takes that many values of that kind.
void require_count(const OpDefinition& op, ParameterKind kind, size_t given);

/// Throws unless a call may skip that input and give a later one.
void require_skippable(const OpDefinition& op, size_t index);

/// Throws the exception being handled again, as an Error whose message starts with `prefix` and a colon.
[[noreturn]] void rethrow_prefixed(std::string_view prefix);

/// Front ends wrap each call in this, so that every error names its op.
template <typename Work>
decltype(auto) naming_op(const OpDefinition& op, Work&& work) {
  try {
    return work();
  } catch (...) {
    rethrow_prefixed(op.name);
  }
}

class Execution {
 public:
  /// Checks the call and finds the outputs' shapes. Inputs may be placeholders if nothing is then run.
  Execution(const OpDefinition& op, const Call& call);

  /// The outputs, without data. They are dense, and in C order unless the call keeps its inputs' layout.
  const OutputArrays& placeholders() const { return outputs_; }

  /// Throws if an input is a placeholder.
  void require_values() const;

  /// The result as a view of input 0, if the op and the strides allow one. Nothing need then be run.
  std::optional<NDArray> view() {
    return op_.traits.view != nullptr ? op_.traits.view(context_) : std::nullopt;
  }

  /// Allocates the outputs and fills them.
  const OutputArrays& run();

  void run_into(std::span<const NDArray* const> outputs);

  /// Without checks, for outputs like the placeholders, which the caller discards if the call fails. They
  /// overlap nothing, except that output 0 of an in-place op may be input 0.
  void run_into_own(std::span<const NDArray* const> outputs);

  /// The same without the shape function, for a call on the CPU like one that has passed it.
  static void run_again(const OpDefinition& op, const Call& call, std::span<const NDArray* const> outputs);

  /// Whether run() allocated the outputs, so that nobody sees what a body writes before it fails.
  static bool owns_outputs(const Context& context) { return context.owns_outputs_; }

  static const ComputedMask* computed_mask(const Context& context) { return context.call_.computed_mask; }

  static AssumedCount* assumed_count(const Context& context) { return context.call_.assumed_count; }

 private:
  const std::string& output_name(size_t index) const {
    return op_.parameters(ParameterKind::kOutput)[index].name;
  }
  void require_choices(const Call& call) const;
  void accept_inputs(const Call& call);
  void choose_device(const Call& call);
  void enter_gpu(const Call& call);
  void accept_input(size_t index, const NDArray& input);
  NDArray download_parameter(size_t index, const NDArray& input) const;
  void keep_layout();
  void check_output(std::span<const NDArray* const> outputs, size_t index) const;
  bool writes_through_copy(size_t index, const NDArray& output);
  void replace_input(size_t index, NDArray replacement);

  const OpDefinition& op_;
  std::optional<StreamScope> stream_scope_;
  std::optional<DeviceScope> device_scope_;
  Context context_;
  Device device_;
  size_t leading_input_ = 0;  // the one whose device the call takes
  OutputArrays outputs_;

  // Both stay empty, and the context reads the call's own list, until an input is replaced.
  std::vector<const NDArray*> inputs_;
  std::forward_list<NDArray> input_copies_;
};

}  // namespace tadpole::detail
