// The one rule for the type that a plain number or list takes in a call.
#pragma once

#include "bindings/python/native/declaration.h"
#include "bindings/python/native/literal.h"

namespace tadpole::python {

/// An input that a call gives, or one member of a list of inputs.
struct Operand {
  explicit Operand(const Parameter& declared)
      : input(&declared) {}  // An aggregate would zero the literal's room.

  const Parameter* input;
  DLDataType type{};  ///< Unless it is a literal.
  std::optional<Literal> literal;
};

/// `operand` is a literal, and one of `all`.
DLDataType literal_type(const Operand& operand, std::span<const Operand> all);

/// The type of packed words decides which bit stands for which position, so none is guessed. `packed` is that
/// argument of the call.
void refuse_literal_bits(const Declaration& op, std::span<const Operand> all, bool packed);

}  // namespace tadpole::python
