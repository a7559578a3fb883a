#include "conformance/layout.h"

#include <algorithm>
#include <numeric>

namespace conformance {
namespace {

Dims make_strides(Random& random, const Dims& shape, Order order) {
  std::vector<size_t> innermost_first(shape.size());
  std::iota(innermost_first.rbegin(), innermost_first.rend(), 0);
  if (order == Order::kFortran) std::ranges::reverse(innermost_first);
  if (order == Order::kPermuted || (order == Order::kStepped && random.one_in(2)))
    random.shuffle(innermost_first);

  Dims strides(shape.size(), 0);
  int64_t span = 1;
  int gaps_left = 2;  // keeps a buffer of high rank small
  for (const size_t axis : innermost_first) {
    if (order == Order::kRepeated && random.one_in(2)) continue;
    if (order == Order::kStepped && !random.one_in(3) && gaps_left-- > 0) span *= random.between(2, 3);
    const bool reversed = (order == Order::kReversed || order == Order::kStepped) && random.one_in(2);
    strides[axis] = reversed ? -span : span;
    span *= std::max<int64_t>(shape[axis], 1);
    if (order == Order::kPadded && gaps_left-- > 0) span += random.between(1, 3);
    // No address depends on the stride of a unit axis, so callers leave anything there.
    if (shape[axis] == 1 && random.one_in(4)) strides[axis] = random.pick({0, -1, 7, 1 << 20});
  }
  return strides;
}

}  // namespace

Layout make_layout(Random& random, const Dims& shape, Order order) {
  Layout layout;
  layout.strides = make_strides(random, shape, order);
  layout.null_strides = order == Order::kC && random.one_in(2);
  layout.guard =
      random.pick({Guard::kNone, Guard::kNone, Guard::kNone, Guard::kBefore, Guard::kAfter, Guard::kAfter});
  if (layout.guard == Guard::kNone && !random.one_in(3)) layout.misalignment = random.between(1, 63);
  if (random.one_in(4)) layout.byte_offset = random.between(1, 256);
  return layout;
}

Order random_input_order(Random& random) {
  if (random.one_in(2)) return Order::kC;
  return random.one_in(6) ? Order::kRepeated : random_output_order(random);
}

Order random_output_order(Random& random) {
  return random.pick({Order::kFortran, Order::kPermuted, Order::kReversed, Order::kPadded, Order::kStepped});
}

Extent extent_of(const Dims& shape, const Dims& strides) {
  if (element_count(shape) == 0) return {};
  Extent extent{0, 1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? extent.begin : extent.end) += strides[axis] * (shape[axis] - 1);
  }
  return extent;
}

bool repeats_elements(const Dims& shape, const Dims& strides) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

std::string to_string(const Layout& layout) {
  std::string text = "strides ";
  text += layout.null_strides ? "null" : to_string(layout.strides);
  if (layout.misalignment != 0) text += ", misaligned by " + std::to_string(layout.misalignment);
  if (layout.byte_offset != 0) text += ", byte_offset " + std::to_string(layout.byte_offset);
  if (layout.guard != Guard::kNone)
    text += layout.guard == Guard::kBefore ? ", guard before" : ", guard after";
  return text;
}

}  // namespace conformance
