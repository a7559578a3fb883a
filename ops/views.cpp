// Ops whose result is the input seen through other strides.
#include <algorithm>
#include <array>

#include "array/axis_order.h"
#include "array/shape_math.h"
#include "array/slicing.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

using View = std::optional<NDArray>;

[[maybe_unused]] Shape as_shape(std::span<const int64_t> values, const char* name) {
  REQUIRE_TRUE(values.size() <= kMaxRank, name, " has ", values.size(), " values; expected at most ",
               kMaxRank);
  return Shape(values);
}

/// Lists of integers that come either as the inputs after x or as the list arguments of the same names.
template <size_t Count>
class Bounds {
 public:
  Bounds(const Context& block, const std::array<const char*, Count>& names, const char* all_names) {
    const size_t inputs = block.num_inputs();
    REQUIRE_TRUE(inputs == 1 || inputs == 1 + Count, "got ", inputs, " inputs; expected 1 (x) or ", 1 + Count,
                 " (x, ", all_names, ")");
    for (size_t n = 0; n < Count; ++n) {
      lists_[n] = block.int_list(names[n]);
      if (inputs == 1) continue;
      REQUIRE_TRUE(lists_[n].empty(), all_names, " came both as inputs and as arguments; expected only one");
      REQUIRE_TRUE(block.input(1 + n).rank() <= 1, names[n], " has shape ", block.input(1 + n).shape(),
                   "; expected a vector");
      lists_[n] = read_[n] = integer_values(block, 1 + n, names[n]);
    }
  }

  std::span<const int64_t> operator[](size_t n) const { return lists_[n]; }

 private:
  std::array<IntegerList, Count> read_;
  std::array<std::span<const int64_t>, Count> lists_;
};

[[maybe_unused]] Shape wanted_shape(const Context& block) {
  return as_shape(Bounds<1>(block, {"shape"}, "shape")[0], "shape");
}

template <View (*ViewOf)(Context&)>
Shape order_of_view(Context& block) {
  const NDArray view = ViewOf(block).value();
  return axis_order_of(std::array{&view});
}

}  // namespace

/// The shape function and body of an op whose NAME_view never fails to give a view.
#define VIEW_OP_IMPL(NAME)                                                    \
  DECLARE_SHAPE_FN(NAME) {                                                    \
    return {{INPUT_VARIABLE(0).dtype(), NAME##_view(block).value().shape()}}; \
  }                                                                           \
  CUSTOM_OP_IMPL(NAME, 1, 1, false, 0, 0) {                                   \
    helpers::copy(NAME##_view(block).value(), OUTPUT_VARIABLE(0));            \
  }

#if NOT_EXCLUDED(OP_identity)
static View identity_view(Context& block) {
  return INPUT_VARIABLE(0);
}

DECLARE_TYPES(identity) {
  op.summary("Gives x as it is.")
      .input("x", ALL_TYPES, "The values.")
      .output("out", "The type, shape and values of x.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.view = identity_view});
}

VIEW_OP_IMPL(identity)
#endif

#if NOT_EXCLUDED(OP_permute)
static View permute_view(Context& block) {
  const NDArray& x = INPUT_VARIABLE(0);
  Shape axes = as_shape(block.int_list("axes"), "axes");
  if (axes.empty()) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) axes.push_back(axis);
  }
  return x.permute(axes);
}

DECLARE_TYPES(permute) {
  op.summary("Reorders the axes of x.")
      .input("x", ALL_TYPES, "The values.")
      .arg(ParameterKind::kInt, "axes", Presence::kList, "Each axis of x once; none reverses them.")
      .output("out", "Its axis n is axis `axes[n]` of x.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.view = permute_view, .suits_any_layout = [](auto /*axes*/) { return true; }});
}

VIEW_OP_IMPL(permute)
#endif

#if NOT_EXCLUDED(OP_slice)
static View slice_view(Context& block) {
  const Bounds<2> bounds(block, {"begin", "size"}, "begin, size");
  return window_of(INPUT_VARIABLE(0), bounds[0], bounds[1]);
}

DECLARE_TYPES(slice) {
  op.summary("Takes a window of x, which must lie inside it.")
      .input("x", ALL_TYPES, "The values.")
      .optional_input("begin", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .optional_input("size", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .arg(ParameterKind::kInt, "begin", Presence::kList, "The first position on each axis, 0 or more.")
      .arg(ParameterKind::kInt, "size", Presence::kList, "The length on each axis; -1 runs to the end.")
      .output("out", "The window.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.view = slice_view, .axis_order = order_of_view<slice_view>});
}

VIEW_OP_IMPL(slice)
#endif

#if NOT_EXCLUDED(OP_strided_slice)
static View strided_slice_view(Context& block) {
  const Bounds<3> bounds(block, {"begin", "end", "strides"}, "begin, end, strides");
  return index_with(INPUT_VARIABLE(0),
                    {bounds[0], bounds[1], bounds[2], INT_ARG("begin_mask"), INT_ARG("ellipsis_mask"),
                     INT_ARG("end_mask"), INT_ARG("new_axis_mask"), INT_ARG("shrink_axis_mask")});
}

DECLARE_TYPES(strided_slice) {
  op.summary("Slices as Python does: entry n is begin[n]:end[n]:strides[n], and later axes are kept whole.")
      .input("x", ALL_TYPES, "The values.")
      .optional_input("begin", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .optional_input("end", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .optional_input("strides", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .int_arg("begin_mask", 0, "Bit n leaves out `begin[n]`, as in `x[:5]`.")
      .int_arg("ellipsis_mask", 0, "Bit n makes entry n `...`; at most one entry.")
      .int_arg("end_mask", 0, "Bit n leaves out `end[n]`, as in `x[5:]`.")
      .int_arg("new_axis_mask", 0, "Bit n makes entry n a new axis of length 1.")
      .int_arg("shrink_axis_mask", 0, "Bit n makes entry n the one index `begin[n]`, and drops its axis.")
      .arg(ParameterKind::kInt, "begin", Presence::kList,
           "Where each entry starts; negative counts from the end.")
      .arg(ParameterKind::kInt, "end", Presence::kList, "What each entry stops before. Bounds are clamped.")
      .arg(ParameterKind::kInt, "strides", Presence::kList,
           "The step of each entry, not 0; negative goes backwards.")
      .output("out", "The slice.")
      .strides(Strides::kAny);
  detail::declare_traits(
      op,
      {.view = strided_slice_view, .clamps_lengths = true, .axis_order = order_of_view<strided_slice_view>});
}

VIEW_OP_IMPL(strided_slice)
#endif

#if NOT_EXCLUDED(OP_broadcast_to)
static View broadcast_to_view(Context& block) {
  const Shape shape = wanted_shape(block);
  checked_element_count(shape, INPUT_VARIABLE(0).item_size());
  return INPUT_VARIABLE(0).broadcast_to(shape);
}

DECLARE_TYPES(broadcast_to) {
  op.summary("Repeats x to fill a shape, by NumPy's broadcasting rule.")
      .input("x", ALL_TYPES, "The values.")
      .optional_input("shape", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .arg(ParameterKind::kInt, "shape", Presence::kList,
           "The new shape. It ends in the lengths of x, of which a 1 may become any length.")
      .output("out", "The type of x, in that shape.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.view = broadcast_to_view});
}

VIEW_OP_IMPL(broadcast_to)
#endif

#if NOT_EXCLUDED(OP_reshape)
static Shape new_shape(const Context& block) {
  return resolve_reshape(INPUT_VARIABLE(0).shape(), wanted_shape(block));
}

static View reshaped(const NDArray& array, const Shape& shape) {
  const std::optional<Shape> strides = reshaped_strides(array.shape(), array.strides(), shape);
  return strides ? View(array.view(shape, *strides)) : std::nullopt;
}

static View reshape_view(Context& block) {
  return reshaped(INPUT_VARIABLE(0), new_shape(block));
}

DECLARE_TYPES(reshape) {
  op.summary("Gives the elements of x, in C order, another shape.")
      .input("x", ALL_TYPES, "The values.")
      .optional_input("shape", INTEGER_TYPES, "In place of the argument.")
      .read_on_cpu()
      .arg(ParameterKind::kInt, "shape", Presence::kList, "The new shape; one -1 stands for what is left.")
      .output("out", "The type of x, in that shape.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.view = reshape_view, .view_may_fail = true});
}

DECLARE_SHAPE_FN(reshape) {
  return {{INPUT_VARIABLE(0).dtype(), new_shape(block)}};
}

CUSTOM_OP_IMPL(reshape, 1, 1, false, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& out = OUTPUT_VARIABLE(0);
  // If either side can be viewed in the other's shape, one copy does it.
  if (const View target = reshaped(out, x.shape())) return helpers::copy(x, *target);
  helpers::copy(x.reshape(out.shape()), out);
}
#endif

}  // namespace tadpole::ops
