#include "helpers/common/distinct_values.h"
#include "helpers/dispatch.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_unique)
DECLARE_TYPES(unique) {
  op.summary("The distinct values of all of x, where they stand, and how often each occurs.")
      .input("x", ALL_TYPES, "The values. All NaNs count as one value, and so do -0.0 and 0.0.")
      .output("values", "[count], ascending, with NaN last. Each has the bits of its first occurrence.")
      .output("first", "int64 [count]: where each value first occurs, as a position of x in C order.")
      .output("inverse", "int64, in the shape of x: the index of each element in `values`.")
      .output("counts", "int64 [count]: how often each value occurs.")
      .strides(Strides::kAnyOnInputs);
}

/// The shape function and the body share one reading of x, which is not empty.
static const DistinctValues& distinct_values(Context& block) {
  return *block.once([&] { return helpers::find_distinct(block.input_values(0)); });
}

DECLARE_SHAPE_FN(unique) {
  const NDArray& x = INPUT_VARIABLE(0);
  const int64_t count =
      counted_length(block, [&] { return x.size() == 0 ? 0 : distinct_values(block).count(); });
  return {{x.dtype(), {count}},
          {DataType::kInt64, {count}},
          {DataType::kInt64, x.shape()},
          {DataType::kInt64, {count}}};
}

CUSTOM_OP_IMPL(unique, 1, 4, false, 0, 0) {
  if (INPUT_VARIABLE(0).size() == 0) return;
  distinct_values(block).write(OUTPUT_VARIABLE(0), OUTPUT_VARIABLE(1), OUTPUT_VARIABLE(2),
                               OUTPUT_VARIABLE(3));
}
#endif

}  // namespace tadpole::ops
