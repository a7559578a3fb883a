#include "conformance/oracles/window_oracle.h"

#include <algorithm>

#include "conformance/axes.h"

namespace conformance::oracle {
namespace {

constexpr int64_t kOutside = -1;

/// Place i along `axis` of the result is place sources[i] of x, or `fill` for kOutside.
Tensor rearrange(const Tensor& x, int64_t axis, const Dims& sources, const Tensor& fill) {
  Tensor result(x.type(), replace_axis(x.shape(), axis, {std::ssize(sources)}));
  const int64_t inner_count = element_count(axes_of(x.shape(), axis + 1));
  for (int64_t outer = 0, position = 0; position < result.size(); ++outer) {
    for (const int64_t source : sources) {
      for (int64_t inner = 0; inner < inner_count; ++inner, ++position) {
        if (source == kOutside) {
          result.set(position, fill, 0);
        } else {
          result.set(position, x, (outer * x.shape()[axis] + source) * inner_count + inner);
        }
      }
    }
  }
  return result;
}

Dims places_of(const Subscript& item, int64_t length) {
  const auto from_start = [&](int64_t place) { return place < 0 ? place + length : place; };
  if (item.kind == Subscript::Kind::kIndex) return {from_start(item.begin.value_or(0))};
  const bool forward = item.step > 0;
  const int64_t low = forward ? 0 : -1;
  const int64_t high = forward ? length : length - 1;
  const int64_t begin = std::clamp(from_start(item.begin.value_or(forward ? 0 : INT64_MAX)), low, high);
  const int64_t end = std::clamp(from_start(item.end.value_or(forward ? INT64_MAX : INT64_MIN)), low, high);
  const int64_t step = std::clamp(item.step, -length - 1, length + 1);
  Dims places;
  for (int64_t place = begin; forward ? place < end : place > end; place += step) places.push_back(place);
  return places;
}

/// Which of `length` elements stands at `place`, which may be before or after them all.
int64_t padded_source(int64_t place, int64_t length, PadMode mode) {
  if (place >= 0 && place < length) return place;
  if (mode == PadMode::kConstant) return kOutside;
  if (mode == PadMode::kEdge || length == 1) return place < 0 ? 0 : length - 1;
  const int64_t mirrored = mode == PadMode::kReflect ? length - 2 : length;
  const int64_t period = length + (mode == PadMode::kWrap ? 0 : mirrored);
  const int64_t phase = (place % period + period) % period;
  if (phase < length) return phase;
  return mode == PadMode::kReflect ? period - phase : period - phase - 1;
}

}  // namespace

Tensor subscript(const Tensor& x, std::vector<Subscript> items) {
  using Kind = Subscript::Kind;
  const auto count = [&](Kind kind) { return std::ranges::count(items, kind, &Subscript::kind); };
  const int64_t whole_axes = x.rank() - count(Kind::kRange) - count(Kind::kIndex);
  if (count(Kind::kEllipsis) == 0) items.push_back({Kind::kEllipsis});

  Tensor result = x;
  Dims shape;
  int64_t axis = 0;
  for (const Subscript& item : items) {
    if (item.kind == Kind::kNewAxis) {
      shape.push_back(1);
    } else if (item.kind == Kind::kEllipsis) {
      shape = joined(shape, axes_of(x.shape(), axis, axis + whole_axes));
      axis += whole_axes;
    } else {
      const Dims places = places_of(item, x.shape()[axis]);
      result = rearrange(result, axis++, places, x);
      if (item.kind == Kind::kRange) shape.push_back(std::ssize(places));
    }
  }
  return result.reshaped(shape);
}

Tensor pad(const Tensor& x, const Dims& amounts, PadMode mode, const Tensor& value) {
  Tensor result = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = amounts[2 * axis];
    const int64_t after = amounts[2 * axis + 1];
    const int64_t first = std::max<int64_t>(-before, 0);
    const int64_t kept = x.shape()[axis] - first - std::max<int64_t>(-after, 0);
    Dims sources;
    // A crop that passes the other end makes `kept` negative, and so eats into the padding there.
    for (int64_t place = -std::max<int64_t>(before, 0); place < kept + std::max<int64_t>(after, 0); ++place) {
      const int64_t source = padded_source(place, kept, mode);
      sources.push_back(source == kOutside ? kOutside : first + source);
    }
    result = rearrange(result, axis, sources, value);
  }
  return result;
}

Tensor permute(const Tensor& x, const Dims& axes) {
  const Dims own_strides = c_order_strides(x.shape());
  Dims shape;
  Dims strides;
  for (const int64_t axis : axes) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(own_strides[axis]);
  }
  Tensor result(x.type(), shape);
  int64_t position = 0;
  for_each_offset(shape, strides, [&](int64_t offset) { result.set(position++, x, offset); });
  return result;
}

}  // namespace conformance::oracle
