#include "bindings/python/native/operands.h"

#include <algorithm>
#include <cstring>

#include "bindings/python/native/dtypes.h"

namespace tadpole::python {
namespace {

bool stands_beside(const Parameter& input, const Parameter& other) {
  return &input == &other || (input.broadcasts != 0 && other.broadcasts != 0) ||
         std::strcmp(input.numbers_like, other.name) == 0;
}

bool accepts(const Parameter& input, DLDataType type) {
  return std::ranges::any_of(input.accepts, [&](DLDataType accepted) { return same_type(accepted, type); });
}

std::optional<DLDataType> widest(const Parameter& input, LiteralKind kind) {
  const auto found = std::ranges::find(input.accepts, kind, kind_of);
  return found != input.accepts.end() ? std::optional(*found) : std::nullopt;
}

/// Where the input takes no such number, the literal keeps its own type, and the op's error names that. So
/// bools never pass for indices.
DLDataType wanted_type(const Parameter& input, LiteralKind kind, bool exceeds_int64) {
  using enum LiteralKind;
  if (kind == kNone)
    return widest(input, kFloat)
        .value_or(widest(input, kBool).value_or(widest(input, kInteger).value_or(kInt64)));
  if (kind == kFloat) return widest(input, kFloat).value_or(kFloat64);
  if (kind == kBool) return kBoolType;
  if (exceeds_int64 && accepts(input, kUInt64)) return kUInt64;
  return widest(input, kInteger).value_or(widest(input, kFloat).value_or(kInt64));
}

}  // namespace

DLDataType literal_type(const Operand& operand, std::span<const Operand> all) {
  const Literal& literal = *operand.literal;
  LiteralKind kind = literal.kind();
  bool exceeds_int64 = literal.exceeds_int64();
  std::optional<DLDataType> beside;
  const auto order = [](DLDataType type) { return std::pair(kind_of(type), type.bits); };
  for (const Operand& other : all) {
    if (!stands_beside(*operand.input, *other.input)) continue;
    if (other.literal) {
      kind = std::max(kind, other.literal->kind());
      exceeds_int64 |= other.literal->exceeds_int64();
    } else if (accepts(*other.input, other.type) && (!beside || order(other.type) > order(*beside))) {
      beside = other.type;
    }
  }
  if (beside && accepts(*operand.input, literal.type_beside(*beside))) return literal.type_beside(*beside);
  return wanted_type(*operand.input, kind, exceeds_int64);
}

void refuse_literal_bits(const Declaration& op, std::span<const Operand> all, bool packed) {
  if (op.packed_barg && !packed) return;
  for (const Operand& operand : all) {
    if (!operand.literal || operand.input->index != op.bits_input) continue;
    fail(PyExc_TypeError, op.label(*operand.input).text() +
                              " holds packed bits, so it must name its type; expected an array, such as "
                              "numpy.array([5], dtype=numpy.uint8)");
  }
}

}  // namespace tadpole::python
