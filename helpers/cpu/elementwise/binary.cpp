#include "helpers/common/mixed_signs.h"
#include "helpers/cpu/elementwise/arithmetic.h"
#include "helpers/cpu/elementwise/compare.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/map_elements.h"
#include "helpers/cpu/order/keys.h"

namespace tadpole::cpu {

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
  map_elements(kernel, out, {{x, type}, {y, type}});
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
