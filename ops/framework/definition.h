// An op as the registry holds it, and a call as every front end states it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ops/framework/traits.h"
#include "tadpole/op_declaration.h"
#include "tadpole/stream.h"

namespace tadpole {
struct ComputedMask;
}  // namespace tadpole

namespace tadpole::detail {

inline constexpr size_t kParameterKinds = 6;

/// How many values one of an op's parameter lists takes.
struct Arity {
  size_t required = 0;
  size_t single = 0;  ///< Parameters that are not lists; they come first.
  size_t lists = 0;
};

struct OpDefinition {
  const std::vector<Parameter>& parameters(ParameterKind kind) const {
    return parameter_lists[static_cast<size_t>(kind)];
  }
  const Arity& arity(ParameterKind kind) const { return arities[static_cast<size_t>(kind)]; }

  /// The declaration of the input at that position of a call; a list's stands for all its members.
  const Parameter& input(size_t index) const {
    const std::vector<Parameter>& inputs = parameters(ParameterKind::kInput);
    return inputs[std::min(index, inputs.size() - 1)];
  }

  /// Such as "x", or "inputs[2]" for a member of a list.
  std::string input_name(size_t index) const;

  OpBuilder builder() { return OpBuilder(*this); }
  static OpDefinition& of(OpBuilder& builder) { return builder.definition_; }

  OpSignature signature;
  std::string name;
  std::string summary;
  std::array<std::vector<Parameter>, kParameterKinds> parameter_lists;
  std::array<Arity, kParameterKinds> arities;
  std::vector<std::string> input_types;  ///< In words, kept for the C API.
  Strides strides = Strides::kNone;
  bool in_place_on_any_input = false;
  bool runs_on_cuda = false;
  bool allows_skipped_inputs = false;
  bool has_choices = false;
  OpTraits traits;
};

/// Runs the op's DECLARE_TYPES and checks it against its CUSTOM_OP_IMPL.
OpDefinition define_op(const OpSignature& signature);

/// Such as "integer argument".
const char* noun_for(ParameterKind kind);

/// Such as "cond, x, y".
std::string join_names(const std::vector<Parameter>& parameters);

/// Such as "0 (constant), 1 (reflect) or 2 (edge)".
std::string join_choices(const Parameter& parameter);

struct StreamChoice {
  void* stream;
  DeferredErrors* deferred;
};

/// During inference in a graph, what stands for a count that only the data could tell.
struct AssumedCount {
  int64_t value;
  bool was_used = false;
};

/// The inputs of a long list share the last bit.
constexpr uint32_t values_read_bit(size_t input) {
  return 1U << std::min<size_t>(input, 31);
}

struct Call {
  size_t count(ParameterKind kind) const;

  std::span<const NDArray* const> inputs{};  ///< Null for a skipped one.
  std::span<const int64_t> ints{};
  std::span<const double> floats{};
  std::span<const uint8_t> bools{};
  std::span<const DataType> types{};
  const StreamChoice* stream = nullptr;  ///< Null keeps that of the thread's StreamScope.
  bool keeps_layout = false;             ///< New outputs take the op's axis_order, if it has one.

  /// If given, values_read_bit(n) is set in it when the op asks for the values of input n.
  uint32_t* values_read = nullptr;
  AssumedCount* assumed_count = nullptr;

  /// If given, it has the elements of the op's mask_input, which is then a placeholder.
  const ComputedMask* computed_mask = nullptr;
};

}  // namespace tadpole::detail
