// An op of one's own. Linking this file into a program registers it, and so does loading a library of it.
#include <tadpole/op_boilerplate.h>

#include <algorithm>

namespace {

using tadpole::NDArray;
using ClipTypes = tadpole::TypeList<float, double>;

// The op declares no support for strides, so Tadpole hands it arrays in C order.
template <typename T>
void clip(const NDArray& x, T limit, const NDArray& result) {
  std::transform(x.data<T>(), x.data<T>() + x.size(), result.data<T>(),
                 [limit](T value) { return std::clamp(value, -limit, limit); });
}

}  // namespace

DECLARE_TYPES(clip) {
  op.summary("Limits each element's magnitude.")
      .input("x", ClipTypes{}, "The values.")
      .float_arg("limit", 1, "The largest magnitude to keep.")
      .output("clipped", "x, within [-limit, limit].");
}

DECLARE_SHAPE_FN(clip) {
  REQUIRE_TRUE(T_ARG("limit") >= 0, "limit must not be negative, but is ", T_ARG("limit"));
  const NDArray& x = INPUT_VARIABLE(0);
  return {{x.dtype(), x.shape()}};
}

CUSTOM_OP_IMPL(clip, 1, 1, true, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  BUILD_SINGLE_SELECTOR(x.dtype(), clip, (x, T_ARG("limit"), OUTPUT_VARIABLE(0)), ClipTypes{});
}

DECLARE_SYN(clamp, clip);
