#include <cstring>

#include "array/overlap.h"
#include "helpers/common/index_fault.h"
#include "helpers/common/mixed_signs.h"
#include "helpers/cpu/elementwise/arithmetic.h"
#include "helpers/cpu/elementwise/compare.h"
#include "helpers/cpu/elementwise/functions.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/map_elements.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/order/keys.h"

namespace tadpole::cpu {
namespace {

/// y holds integers or bools, and is not empty.
void require_no_zero_divisor(const NDArray& y) {
  const NDArray divisors = distinct_elements(y);
  const auto search = [&](const std::byte* truths, int64_t begin, int64_t end) {
    if (const auto* zero = static_cast<const std::byte*>(std::memchr(truths, 0, end - begin)))
      fail_zero_divisor(divisors.shape(), begin + (zero - truths));
  };
  RangeReader(divisors, DataType::kBool).read(divisors.bytes(), 0, divisors.size(), search);
}

}  // namespace

void compare(Comparison comparison, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (lack_common_type(x.dtype(), y.dtype())) {
    if (x.dtype() == DataType::kUInt64) return compare(mirrored(comparison), y, x, out);
    return map_elements(kernels::compare_mixed_signs_kernel(comparison), out,
                        {{x, DataType::kInt64}, {y, DataType::kUInt64}});
  }
  const DataType type = promote_types(x.dtype(), y.dtype());
  map_elements(kernels::compare_kernel(comparison, type), out, {{x, type}, {y, type}});
}

void arithmetic(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out) {
  const DataType type = out.dtype();
  const kernels::RowsKernel kernel = kernels::arithmetic_kernel(operation, type);
  if (type == DataType::kBool) return map_elements(kernel, out, {mask_input(x), mask_input(y)});
  if (divides(operation) && !is_float(type) && out.size() != 0) require_no_zero_divisor(y);
  map_elements(kernel, out, {{x, type}, {y, type}});
}

void unary(Unary function, const NDArray& x, const NDArray& out) {
  map_elements(kernels::unary_kernel(function, out.dtype()), out, {{x, out.dtype()}});
}

void boolean_not(const NDArray& x, const NDArray& out) {
  bool no = false;
  const NDArray scalar = NDArray::wrap(&no, DataType::kBool, {});
  map_elements(kernels::compare_kernel(Comparison::kEqual, DataType::kBool), out,
               {mask_input(x), mask_input(scalar)});
}

void mark_ties(const NDArray& x, const NDArray& y, const NDArray& mark, const NDArray& out) {
  const DataType type = out.dtype();
  map_elements(kernels::mark_ties_kernel(type), out, {{x, type}, {y, type}, {mark, type}});
}

}  // namespace tadpole::cpu
