#include "helpers/binary.h"

#include "cuda/backend.h"
#include "helpers/elementwise.h"

namespace tadpole::helpers {

void compare(Comparison comparison, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (on_cuda(out)) return cuda_helpers()->compare(comparison, x, y, out);
  const DataType type = promote_types(x.dtype(), y.dtype());
  map_elements(kernels::compare_kernel(comparison, type), out, {{x, type}, {y, type}});
}

void arithmetic(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (on_cuda(out)) return cuda_helpers()->arithmetic(operation, x, y, out);
  const DataType type = out.dtype();
  const kernels::RowsKernel kernel = kernels::arithmetic_kernel(operation, type);
  if (type == DataType::kBool) return map_elements(kernel, out, {mask_input(x), mask_input(y)});
  map_elements(kernel, out, {{x, type}, {y, type}});
}

void boolean_not(const NDArray& x, const NDArray& out) {
  if (on_cuda(out)) return cuda_helpers()->boolean_not(x, out);
  bool no = false;
  const NDArray scalar = NDArray::wrap(&no, DataType::kBool, {});
  map_elements(kernels::compare_kernel(Comparison::kEqual, DataType::kBool), out,
               {mask_input(x), mask_input(scalar)});
}

}  // namespace tadpole::helpers
