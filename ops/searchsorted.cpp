#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_searchsorted)
DECLARE_TYPES(searchsorted) {
  op.summary("Finds where each value would go in a sorted row. NaN is the largest.")
      .input("sorted", ALL_TYPES,
             "[n], or [..., n] with the leading axes of values. Each row ascends, which is not checked.")
      .input("values", ALL_TYPES, "They are compared with sorted in the type that the two promote to.")
      .numbers_like("sorted")
      .bool_arg("right", false, "A value goes after its equals; otherwise before them.")
      .output("positions", "int64 from 0 to n, in the shape of values.")
      .strides(Strides::kAnyOnInputs);
}

DECLARE_SHAPE_FN(searchsorted) {
  const NDArray& sorted = INPUT_VARIABLE(0);
  const NDArray& values = INPUT_VARIABLE(1);
  const int rank = sorted.rank();
  REQUIRE_TRUE(rank > 0, "sorted has shape []; expected [n] or [..., n]");
  REQUIRE_TRUE(rank == 1 || (values.rank() == rank && splice(values.shape(), rank - 1, rank, {}) ==
                                                          splice(sorted.shape(), rank - 1, rank, {})),
               "values has shape ", values.shape(), "; expected the shape of sorted, ", sorted.shape(),
               ", on all but the last axis");
  const DataType common = promote_types(sorted.dtype(), values.dtype());
  if (!is_built(common)) detail::fail_dispatch(common, ALL_TYPES);
  return {{DataType::kInt64, values.shape()}};
}

CUSTOM_OP_IMPL(searchsorted, 2, 1, false, 0, 0) {
  if (OUTPUT_VARIABLE(0).size() == 0) return;
  helpers::searchsorted(INPUT_VARIABLE(0), INPUT_VARIABLE(1), B_ARG("right"), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
