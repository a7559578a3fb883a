#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_shape)
DECLARE_TYPES(shape) {
  op.summary("Gives the lengths of x as an array, so that a graph can compute with them.")
      .input("x", ALL_TYPES, "Its elements are not read.")
      .output("out", "int64 [rank of x].")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.reads_only_shape = true});
}

DECLARE_SHAPE_FN(shape) {
  return {{DataType::kInt64, {INPUT_VARIABLE(0).rank()}}};
}

CUSTOM_OP_IMPL(shape, 1, 1, false, 0, 0) {
  const Shape& lengths = INPUT_VARIABLE(0).shape();
  const NDArray& out = OUTPUT_VARIABLE(0);
  for (int axis = 0; axis < lengths.rank(); ++axis) {
    // Unlike an upload, a fill does not wait for a GPU, so it can be captured.
    if (on_cuda(out)) {
      helpers::fill(static_cast<uint64_t>(lengths[axis]), out.narrow(0, axis, 1));
    } else {
      out.data<int64_t>()[axis * out.strides()[0]] = lengths[axis];
    }
  }
}
#endif

}  // namespace tadpole::ops
