#include "conformance/oracles/order_oracle.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "conformance/axes.h"
#include "conformance/numbers.h"

namespace conformance::oracle {
namespace {

using Values = std::vector<long double>;

bool is_above(long double a, long double b) {
  return a > b || (std::isnan(a) && !std::isnan(b));
}

/// Calls visit(line, its values).
template <typename Visit>
void for_each_line(const Tensor& x, const Lines& lines, const Visit& visit) {
  Values values(lines.length);
  for (int64_t line = 0; line < lines.count; ++line) {
    const int64_t start = lines.start(line);
    for (int64_t i = 0; i < lines.length; ++i) values[i] = decode(x.type(), x.bits(start + i * lines.step));
    visit(line, values);
  }
}

int64_t extreme_of(const Values& values, bool largest, bool last_tie) {
  const auto beats = [&](long double a, long double b) {
    return largest ? is_above(a, b) : is_above(-a, -b);
  };
  int64_t best = 0;
  for (int64_t i = 1; i < std::ssize(values); ++i) {
    if (last_tie ? !beats(values[best], values[i]) : beats(values[i], values[best])) best = i;
  }
  return best;
}

/// The highest or the lowest number of a type.
uint64_t extreme_bits(Type type, bool highest) {
  if (type.kind == Kind::kFloat) return encode(type, highest ? INFINITY : -INFINITY);
  if (type.kind == Kind::kSigned) return highest ? sign_bit(type) - 1 : sign_bit(type);
  if (!highest) return 0;
  return type == kBool ? 1 : all_bits(type);
}

}  // namespace

std::vector<Tensor> top_k(const Tensor& x, int64_t k, int64_t axis, bool sorted, bool largest,
                          const Tensor* mask) {
  const Dims shape = replace_axis(x.shape(), axis, {k});
  std::vector results{Tensor(x.type(), shape), Tensor(kInt64, shape)};
  const Lines from(x.shape(), axis);
  const Lines to(shape, axis);
  const Tensor allowed = mask != nullptr ? mask->broadcast_to(x.shape()) : Tensor(kBool, {});
  Dims order;
  for_each_line(x, from, [&](int64_t line, const Values& values) {
    const auto comes_first = [&](int64_t a, int64_t b) {
      if (is_above(values[a], values[b])) return largest;
      return is_above(values[b], values[a]) ? !largest : a < b;
    };
    order.clear();
    for (int64_t i = 0; i < from.length; ++i) {
      if (mask == nullptr || allowed.bits(from.start(line) + i * from.step) != 0) order.push_back(i);
    }
    const int64_t found = std::min<int64_t>(k, std::ssize(order));
    std::nth_element(order.begin(), order.begin() + found, order.end(), comes_first);
    std::sort(order.begin(), order.begin() + found,
              [&](int64_t a, int64_t b) { return sorted ? comes_first(a, b) : a < b; });
    for (int64_t i = 0; i < k; ++i) {
      const int64_t position = to.start(line) + i * to.step;
      if (i < found) {
        results[0].set(position, x, from.start(line) + order[i] * from.step);
      } else {
        results[0].set_bits(position, extreme_bits(x.type(), !largest));
      }
      results[1].set_bits(position, i < found ? order[i] : -1);
    }
  });
  return results;
}

std::vector<Tensor> unique(const Tensor& x) {
  const auto is_below = [](long double a, long double b) { return is_above(b, a); };
  std::map<long double, Dims, decltype(is_below)> places;
  for (int64_t i = 0; i < x.size(); ++i) places[decode(x.type(), x.bits(i))].push_back(i);
  const Dims shape{std::ssize(places)};
  Tensor values(x.type(), shape);
  Tensor first(kInt64, shape);
  Tensor inverse(kInt64, x.shape());
  Tensor counts(kInt64, shape);
  int64_t index = 0;
  for (const auto& [value, positions] : places) {
    values.set_bits(index, x.bits(positions[0]));
    first.set_bits(index, positions[0]);
    counts.set_bits(index, positions.size());
    for (const int64_t position : positions) inverse.set_bits(position, index);
    ++index;
  }
  return {values, first, inverse, counts};
}

Tensor arg_extreme(const Tensor& x, int64_t axis, bool largest, bool last_tie) {
  Tensor result(kInt64, replace_axis(x.shape(), axis, {1}));
  for_each_line(x, Lines(x.shape(), axis), [&](int64_t line, const Values& values) {
    result.set_bits(line, extreme_of(values, largest, last_tie));
  });
  return result;
}

Tensor hardmax(const Tensor& x, int64_t axis, bool all_ties) {
  Tensor result(x.type(), x.shape());
  const Lines lines(x.shape(), axis);
  const uint64_t one = encode(x.type(), 1);
  for_each_line(x, lines, [&](int64_t line, const Values& values) {
    const int64_t best = extreme_of(values, true, false);
    for (int64_t i = 0; i < lines.length; ++i) {
      if (i == best || (all_ties && !is_above(values[best], values[i])))
        result.set_bits(lines.start(line) + i * lines.step, one);
    }
  });
  return result;
}

Tensor onehot(const Tensor& indices, int64_t axis, int64_t depth, const Tensor& on, const Tensor& off,
              bool wrap_negative) {
  const Dims shape =
      joined(joined(axes_of(indices.shape(), 0, axis), {depth}), axes_of(indices.shape(), axis));
  Tensor result = off.reshaped({}).broadcast_to(shape);
  const Lines lines(shape, axis);
  for (int64_t line = 0; line < lines.count; ++line) {
    int64_t index = integer_at(indices, line);
    if (index < 0 && wrap_negative) index += depth;
    if (index >= 0 && index < depth) result.set(lines.start(line) + index * lines.step, on, 0);
  }
  return result;
}

}  // namespace conformance::oracle
