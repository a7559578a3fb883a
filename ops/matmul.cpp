#include "helpers/matmul.h"
#include "array/mask_types.h"
#include "array/shape_math.h"
#include "array/slicing.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_matmul)
static NDArray with_unit_axis(const NDArray& array, int axis) {
  return array.view(splice(array.shape(), axis, axis, {1}), splice(array.strides(), axis, axis, {0}));
}

/// Input 0 or 1 as a stack of matrices: transposed if asked, and a vector as a row of a or a column of b.
static NDArray factor(const Context& block, int index) {
  const NDArray& input = INPUT_VARIABLE(index);
  const char* name = index == 0 ? "a" : "b";
  const int64_t transpose = INT_ARG(index);
  REQUIRE_TRUE(transpose == 0 || transpose == 1, "transpose_", name, " is ", transpose, "; expected 0 or 1");
  REQUIRE_TRUE(input.rank() > 0, name, " has shape []; expected one axis or more");
  if (input.rank() == 1) return with_unit_axis(input, index);
  return transpose == 1 ? transposed(input) : input;
}

static Shape batch_of(const NDArray& matrices) {
  return matrices.shape().axes(0, matrices.rank() - 2);
}

DECLARE_TYPES(matmul) {
  op.summary("Multiplies matrices, or stacks of them, as numpy.matmul does.")
      .input("a", FLOAT_TYPES, "[..., m, k], or a vector [k].")
      .numbers_like("b")
      .input("b", FLOAT_TYPES, "[..., k, n], or a vector [k]. The leading axes of a and b broadcast.")
      .numbers_like("a")
      .int_arg("transpose_a", 0, "1 swaps the last two axes of a first. A vector stays as it is.")
      .int_arg("transpose_b", 0, "The same for b.")
      .bool_arg("allow_tf32", false,
                "Lets a GPU round float32 factors to TF32, for speed. The CPU ignores it.")
      .output("out", "[..., m, n] without the axis of a vector, in the promoted type. Halves sum in float32.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.is_product = true});
}

DECLARE_SHAPE_FN(matmul) {
  const NDArray a = factor(block, 0);
  const NDArray b = factor(block, 1);
  const auto refuse = [&](const auto&... expected) {
    fail(ErrorCode::kInvalidArgument, "a has shape ", INPUT_VARIABLE(0).shape(),
         INT_ARG("transpose_a") == 1 ? ", transposed," : "", " and b has shape ", INPUT_VARIABLE(1).shape(),
         INT_ARG("transpose_b") == 1 ? ", transposed" : "", "; expected ", expected...);
  };
  const int64_t a_depth = a.shape()[a.rank() - 1];
  const int64_t b_depth = b.shape()[b.rank() - 2];
  if (a_depth != b_depth) refuse("equal inner lengths, not ", a_depth, " and ", b_depth);
  Shape shape = batch_of(a);
  if (!broadcast_with(shape, batch_of(b))) refuse("the axes before the last two to broadcast");
  if (INPUT_VARIABLE(0).rank() > 1) shape.push_back(a.shape()[a.rank() - 2]);
  if (INPUT_VARIABLE(1).rank() > 1) shape.push_back(b.shape()[b.rank() - 1]);
  return {{promote_types(a.dtype(), b.dtype()), shape}};
}

CUSTOM_OP_IMPL(matmul, 2, 1, false, 0, 0) {
  NDArray out = OUTPUT_VARIABLE(0);
  if (out.size() == 0) return;
  if (INPUT_VARIABLE(1).rank() == 1) out = with_unit_axis(out, out.rank());
  if (INPUT_VARIABLE(0).rank() == 1) out = with_unit_axis(out, out.rank() - 1);
  const auto over_batch = [&](const NDArray& matrices) {
    return matrices.broadcast_to(splice(matrices.shape(), 0, matrices.rank() - 2, batch_of(out)));
  };
  helpers::matmul(over_batch(factor(block, 0)), over_batch(factor(block, 1)), out, B_ARG("allow_tf32"));
}
#endif

#if NOT_EXCLUDED(OP_matmul_top_k)
DECLARE_TYPES(matmul_top_k) {
  op.summary("Finds each query's k best inner products among the items that a mask allows.")
      .input("queries", FLOAT_TYPES, "[q, d].")
      .numbers_like("items")
      .input("items", FLOAT_TYPES, "[n, d].")
      .numbers_like("queries")
      .optional_input("mask", kAnyMask, "[n] or [q, n]: true for the items that may be chosen.")
      .optional_input("k", INTEGER_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .allows_skipped_inputs()
      .arg(ParameterKind::kInt, "k", Presence::kOptional,
           "How many items to find for each query. It or the input is required.")
      .bool_arg("allow_tf32", false, "As for matmul.")
      .output("scores", "[q, k] in the promoted type, best first. A row short of k items ends in -inf.")
      .output("indices",
              "int64 [q, k]: the row of items behind each score, or -1 if there is none. A gather without "
              "`fill` takes -1 for the last item.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.is_product = true});
}

DECLARE_SHAPE_FN(matmul_top_k) {
  const NDArray& queries = INPUT_VARIABLE(0);
  const NDArray& items = INPUT_VARIABLE(1);
  REQUIRE_TRUE(queries.rank() == 2, "queries has shape ", queries.shape(), "; expected two axes, [q, d]");
  REQUIRE_TRUE(items.rank() == 2 && items.shape()[1] == queries.shape()[1], "items has shape ", items.shape(),
               "; expected [n, ", queries.shape()[1], "], since queries has shape ", queries.shape());
  if (block.has_input(2)) {
    const Shape& mask = INPUT_VARIABLE(2).shape();
    const Shape shared{items.shape()[0]};
    const Shape per_query{queries.shape()[0], items.shape()[0]};
    REQUIRE_TRUE(mask == shared || mask == per_query, "mask has shape ", mask, "; expected ", shared, " or ",
                 per_query);
  }
  REQUIRE_TRUE(block.has_input(3) || block.has_arg(ParameterKind::kInt, "k"),
               "k is missing; expected it as an argument or as an input");
  const int64_t k = block.has_input(3) ? integer_value(block, 3, "k") : INT_ARG("k");
  REQUIRE_TRUE(k >= 0, "k is ", k, "; expected 0 or more");
  const Shape shape{queries.shape()[0], k};
  return {{promote_types(queries.dtype(), items.dtype()), shape}, {DataType::kInt64, shape}};
}

CUSTOM_OP_IMPL(matmul_top_k, 2, 2, false, 0, 0) {
  const NDArray& queries = INPUT_VARIABLE(0);
  NDArray items = INPUT_VARIABLE(1);
  const bool masked = block.has_input(2);
  const int64_t k = OUTPUT_VARIABLE(0).shape()[1];
  // Empty rows all score 0, so the first k win, and there may be too many to search.
  if (items.size() == 0 && !masked) items = items.slice(0, 0, std::min(items.shape()[0], k));
  const NDArray mask =
      masked ? INPUT_VARIABLE(2).broadcast_to({queries.shape()[0], items.shape()[0]}) : NDArray();
  helpers::matmul_top_k(queries, items, masked ? &mask : nullptr, OUTPUT_VARIABLE(0), OUTPUT_VARIABLE(1),
                        B_ARG("allow_tf32"));
}
#endif

}  // namespace tadpole::ops
