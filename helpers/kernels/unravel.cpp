#include "helpers/kernels/unravel.h"

#include "helpers/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/unravel.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Adds each carry to the digit `start` of an axis, and leaves in it what carries on to the next axis.
void add_with_carry(int64_t* column, std::span<int32_t> carries, int64_t start, int64_t length) {
  if (length > kUnravelWindow) {
    const auto room = static_cast<int32_t>(std::min(length - start, kUnravelWindow));
    TADPOLE_INDEPENDENT_ITERATIONS
    for (size_t n = 0; n < carries.size(); ++n) {
      const int32_t wraps = carries[n] >= room ? 1 : 0;
      column[n] = start + carries[n] - (length & -int64_t{wraps});
      carries[n] = wraps;
    }
    return;
  }
  // Sums are below 2^21 and the half keeps them off the multiples of length, so rounding cannot cross one.
  const float reciprocal = 1.0F / static_cast<float>(length);
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < carries.size(); ++n) {
    const int32_t sum = carries[n] + static_cast<int32_t>(start);
    carries[n] = static_cast<int32_t>((static_cast<float>(sum) + 0.5F) * reciprocal);
    column[n] = sum - carries[n] * static_cast<int32_t>(length);
  }
}

void unravel_here(int64_t* columns, int64_t pitch, std::span<int32_t> distances, int64_t base,
                  std::span<const int64_t> shape) {
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    add_with_carry(columns + static_cast<int64_t>(axis) * pitch, distances, base % shape[axis], shape[axis]);
    base /= shape[axis];
  }
  TADPOLE_INDEPENDENT_ITERATIONS
  for (size_t n = 0; n < distances.size(); ++n) columns[n] = base + distances[n];
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(unravel_here);

void unravel(int64_t* columns, int64_t pitch, std::span<int32_t> distances, int64_t base,
             std::span<const int64_t> shape) {
  TADPOLE_DISPATCH(unravel_here)(columns, pitch, distances, base, shape);
}

}  // namespace tadpole::kernels
#endif
