#include "conformance/oracles/arithmetic_oracle.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "conformance/axes.h"
#include "conformance/numbers.h"

namespace conformance::oracle {
namespace {

template <typename T>
T compute(T a, T b, Operation operation) {
  if (operation == Operation::kAdd) return a + b;
  return operation == Operation::kSubtract ? a - b : a * b;
}

template <typename Real, typename Bits>
uint64_t compute_as(uint64_t a, uint64_t b, Operation operation) {
  const auto real = [](uint64_t bits) { return std::bit_cast<Real>(static_cast<Bits>(bits)); };
  return std::bit_cast<Bits>(compute(real(a), real(b), operation));
}

uint64_t combine(Type type, uint64_t old, uint64_t update, Operation operation) {
  if (type == kBool) {
    const bool is_or = operation == Operation::kAdd || operation == Operation::kMax;
    return (is_or ? old != 0 || update != 0 : old != 0 && update != 0) ? 1 : 0;
  }
  if (operation == Operation::kMin || operation == Operation::kMax) {
    const long double a = decode(type, old);
    const long double b = decode(type, update);
    return std::isnan(b) || (operation == Operation::kMin ? b < a : b > a) ? update : old;
  }
  if (type == kFloat32) return compute_as<float, uint32_t>(old, update, operation);
  if (type == kFloat64) return compute_as<double, uint64_t>(old, update, operation);
  return compute(old, update, operation) & all_bits(type);
}

std::array<Tensor, 2> promoted_and_broadcast(const Tensor& x, const Tensor& y) {
  const std::optional<Type> type = promote(x.type(), y.type());
  if (!type) throw std::logic_error("x and y have no common type");
  const Dims shape = broadcast_shape(x.shape(), y.shape());
  return {convert(x, *type).broadcast_to(shape), convert(y, *type).broadcast_to(shape)};
}

/// The op's answers when a is less, when they are equal, when a is greater, and when either is NaN.
std::array<bool, 4> truth_table(std::string_view op) {
  if (op == "less") return {true, false, false, false};
  if (op == "less_equal") return {true, true, false, false};
  if (op == "greater") return {false, false, true, false};
  if (op == "greater_equal") return {false, true, true, false};
  if (op == "equals") return {false, true, false, false};
  return {true, false, true, true};
}

}  // namespace

Tensor apply(const Tensor& x, const Dims& targets, const Tensor& updates, Operation operation) {
  Tensor result = x;
  if (operation == Operation::kAssign) {
    for (int64_t i = 0; i < updates.size(); ++i) result.set(targets[i], updates, i);
    return result;
  }
  const Type type = x.type();
  const Type wide = type.kind == Kind::kFloat && type.width == 2 ? kFloat32 : type;
  Tensor totals = convert(x, wide);
  const Tensor wide_updates = convert(updates, wide);
  for (int64_t i = 0; i < updates.size(); ++i)
    totals.set_bits(targets[i], combine(wide, totals.bits(targets[i]), wide_updates.bits(i), operation));

  // Elements without an update keep every bit.
  const Tensor rounded = convert(totals, type);
  for (const int64_t target : targets) {
    const uint64_t bits = rounded.bits(target);
    result.set_bits(target, bits);
    if (is_nan(type, bits) || (type == kBool && bits != 0)) result.mark_any_nan(target, true);
  }
  return result;
}

Tensor arithmetic(const Tensor& x, const Tensor& y, Operation operation) {
  const auto [a, b] = promoted_and_broadcast(x, y);
  Dims each(a.size());
  std::iota(each.begin(), each.end(), 0);
  return apply(a, each, b, operation);
}

Tensor compare(const Tensor& x, const Tensor& y, std::string_view op) {
  // uint64 and a signed type stay as they are, since a long double holds both.
  const Dims shape = broadcast_shape(x.shape(), y.shape());
  const auto [left, right] = promote(x.type(), y.type())
                                 ? promoted_and_broadcast(x, y)
                                 : std::array{x.broadcast_to(shape), y.broadcast_to(shape)};
  const auto [if_less, if_equal, if_greater, if_nan] = truth_table(op);
  Tensor result(kBool, left.shape());
  for (int64_t i = 0; i < result.size(); ++i) {
    const long double a = decode(left.type(), left.bits(i));
    const long double b = decode(right.type(), right.bits(i));
    const bool holds = (if_less && a < b) || (if_equal && a == b) || (if_greater && a > b) ||
                       (if_nan && std::isunordered(a, b));
    result.set_bits(i, holds ? 1 : 0);
  }
  return result;
}

}  // namespace conformance::oracle
