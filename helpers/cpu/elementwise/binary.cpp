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
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

/// y holds integers or bools, and is not empty.
void require_no_zero_divisor(const NDArray& y) {
  const NDArray divisors = distinct_elements(y);
  const RangeReader reader(divisors, DataType::kBool);
  const auto find_zeros = [&](int64_t first, int64_t last, int /*worker*/) {
    reader.read(divisors.bytes(), first, last, [&](const std::byte* truths, int64_t begin, int64_t end) {
      if (const auto* zero = static_cast<const std::byte*>(std::memchr(truths, 0, end - begin)))
        fail_zero_divisor(divisors.shape(), begin + (zero - truths));
    });
  };
  try {
    parallel_for(split_work(divisors.size(), saturating_product(divisors.size(), y.item_size())), find_zeros);
  } catch (const Error&) {
    // The zero that a thread met need not be the first.
    find_zeros(0, divisors.size(), 0);
    throw;
  }
}

/// Of a division or a series, for map_elements. Narrow types compute in 32 bits.
int64_t effort_of(DataType type) {
  return size_of(type) == 8 ? 32 : 8;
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
  map_elements(kernel, out, {{x, type}, {y, type}}, divides(operation) ? effort_of(type) : 0);
}

void unary(Unary function, const NDArray& x, const NDArray& out) {
  const DataType type = out.dtype();
  const bool is_cheap = function == Unary::kAbs || function == Unary::kNegative;
  map_elements(kernels::unary_kernel(function, type), out, {{x, type}}, is_cheap ? 0 : effort_of(type));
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
