#include <bit>
#include <cmath>

#include "array/element_cast.h"
#include "array/type_error.h"
#include "helpers/common/arithmetic.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/parameter_inputs.h"
#include "runtime/parallel.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_arange)
namespace {

/// Up to here float64 holds every position.
constexpr uint64_t kMaxRangeLength = uint64_t{1} << 53;

/// Floats compute in float64, and integers in 64 bits that wrap.
template <typename T>
using RangeNumber = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <typename T>
RangeNumber<T> range_number(const NDArray& scalar) {
  using Plain = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  return static_cast<RangeNumber<T>>(static_cast<Plain>(*scalar.data<T>()));
}

uint64_t range_length(double start, double stop, double step) {
  REQUIRE_TRUE(std::isfinite(start) && std::isfinite(stop) && std::isfinite(step),
               "start, stop and step are ", start, ", ", stop, " and ", step, "; expected finite numbers");
  if (step > 0 ? stop <= start : stop >= start) return 0;
  // The quotient may underflow, but start is in the range.
  return std::max<uint64_t>(1, saturating_cast<uint64_t>(std::ceil((stop - start) / step)));
}

uint64_t range_length(uint64_t start, uint64_t stop, uint64_t step, bool is_signed) {
  if (is_signed && static_cast<int64_t>(step) < 0) {
    std::swap(start, stop);
    step = 0 - step;
  }
  const bool is_empty = is_signed ? static_cast<int64_t>(stop) <= static_cast<int64_t>(start) : stop <= start;
  return is_empty ? 0 : (stop - start - 1) / step + 1;
}

template <typename T>
void write_range(RangeNumber<T> start, RangeNumber<T> step, const NDArray& out) {
  T* elements = out.data<T>();
  parallel_for(split_work(out.size(), out.size() * out.item_size()), [=](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      const RangeNumber<T> value = start + static_cast<RangeNumber<T>>(i) * step;
      if constexpr (std::is_arithmetic_v<T>) {
        elements[i] = static_cast<T>(value);
      } else {
        elements[i] = T(to_float_for_half(value));
      }
    }
  });
}

/// The positions are the coordinates of a mask that is all true. `start` and `step` are RangeNumber's bits.
void write_range_on_gpu(uint64_t start, uint64_t step, const NDArray& out) {
  const auto scalar = [&](DataType type, uint64_t bits) {
    NDArray array = NDArray::empty(type, {}, out.device());
    helpers::fill(bits, array);
    return array;
  };
  const auto out_or_new = [&](DataType type) {
    return type == out.dtype() ? out : NDArray::empty(type, out.shape(), out.device());
  };
  const NDArray positions = out_or_new(DataType::kInt64);
  const NDArray wide = is_float(out.dtype()) ? out_or_new(DataType::kFloat64) : positions;
  const NDArray first = scalar(wide.dtype(), start);
  const NDArray difference = scalar(wide.dtype(), step);
  const NDArray all_true = scalar(DataType::kBool, 1).broadcast_to(out.shape());
  helpers::nonzero(helpers::pack_mask(all_true), out.shape(), 0, positions.reshape({-1, 1}));
  helpers::arithmetic(Arithmetic::kMultiply, positions, difference, wide);
  helpers::arithmetic(Arithmetic::kAdd, wide, first, wide);
  if (wide.dtype() != out.dtype()) helpers::copy(wide, out);
}

}  // namespace

DECLARE_TYPES(arange) {
  op.summary("Counts from start up to, but not including, stop. Element i is start + i * step.")
      .input("start", NUMERIC_TYPES, "One element.")
      .broadcasts()
      .read_on_cpu()
      .input("stop", NUMERIC_TYPES, "One element, of the type of start.")
      .broadcasts()
      .read_on_cpu()
      .input("step", NUMERIC_TYPES, "One element of that type, not 0; negative counts down.")
      .broadcasts()
      .read_on_cpu()
      .output(
          "out",
          "A vector of that type, on a GPU if an input is. Integers are exact, and floats are computed in "
          "float64.")
      .strides(Strides::kAnyOnInputs);
  detail::declare_traits(op, {.clamps_lengths = true});
}

DECLARE_SHAPE_FN(arange) {
  const DataType type = INPUT_VARIABLE(0).dtype();
  for (size_t n = 0; const char* name : {"start", "stop", "step"}) {
    const NDArray& input = INPUT_VARIABLE(n++);
    REQUIRE_TYPE(input.dtype() == type, name, " is ", input.dtype(), "; expected the type of start, ", type);
    require_one_element(input, name);
  }
  uint64_t length = 0;
  visit_type(type, NUMERIC_TYPES, [&]<typename T>(std::type_identity<T>) {
    const auto step = range_number<T>(block.input_values(2));
    REQUIRE_TRUE(step != 0, "step is 0; expected any other number");
    const auto start = range_number<T>(block.input_values(0));
    const auto stop = range_number<T>(block.input_values(1));
    if constexpr (std::is_integral_v<T>) {
      length = range_length(start, stop, step, std::is_signed_v<T>);
    } else {
      length = range_length(start, stop, step);
    }
  });
  REQUIRE_TRUE(length <= kMaxRangeLength, "the range has more than ", kMaxRangeLength,
               " elements; expected a longer step");
  return {{type, {static_cast<int64_t>(length)}}};
}

CUSTOM_OP_IMPL(arange, 3, 1, false, 0, 0) {
  const NDArray& out = OUTPUT_VARIABLE(0);
  if (out.size() == 0) return;
  visit_type(out.dtype(), NUMERIC_TYPES, [&]<typename T>(std::type_identity<T>) {
    const auto start = range_number<T>(INPUT_VARIABLE(0));
    const auto step = range_number<T>(INPUT_VARIABLE(2));
    if (!on_cuda(out)) return write_range<T>(start, step, out);
    write_range_on_gpu(std::bit_cast<uint64_t>(start), std::bit_cast<uint64_t>(step), out);
  });
}
#endif

}  // namespace tadpole::ops
