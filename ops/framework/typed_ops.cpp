// The functions of tadpole/ops.h. Each states its call in the order of the op's declaration.
#include "ops/framework/execution.h"
#include "ops/framework/registry.h"
#include "tadpole/ops.h"

namespace tadpole {
namespace {

using Inputs = std::initializer_list<const NDArray*>;
using Ints = std::initializer_list<int64_t>;
using Floats = std::initializer_list<double>;
using Bools = std::initializer_list<uint8_t>;
using Types = std::initializer_list<DataType>;

/// The op's one or two outputs, as a view where it can give one.
detail::OutputArrays run_all(std::string_view name, const detail::Call& call) {
  const detail::OpDefinition& op = detail::lookup_built_in_op(name);
  return detail::naming_op(op, [&] {
    detail::Execution execution(op, call);
    execution.require_values();
    const std::optional<NDArray> view = execution.view();
    return view ? detail::OutputArrays{*view} : execution.run();
  });
}

NDArray run(std::string_view name, Inputs inputs, Ints ints = {}, Floats floats = {}, Bools bools = {},
            Types types = {}) {
  return run_all(name, {inputs, ints, floats, bools, types})[0];
}

TopK run_top_k(std::string_view name, Inputs inputs, Ints ints, Bools bools = {}) {
  const detail::OutputArrays outputs = run_all(name, {inputs, ints, {}, bools});
  return {outputs[0], outputs[1]};
}

NDArray run_search(std::string_view name, const NDArray& x, const ArgOptions& options) {
  const Bools bools = {options.keep_dims, options.last_tie};
  return options.axis ? run(name, {&x}, {*options.axis}, {}, bools) : run(name, {&x}, {}, {}, bools);
}

NDArray run_with_list(std::string_view name, const NDArray& x, const Shape& list) {
  return run_all(name, {Inputs{&x}, list})[0];
}

/// As inputs, lists of unequal length cannot be mistaken for others, as they could among the arguments. The
/// op only reads it.
NDArray as_input(const Shape& list) {
  return NDArray::wrap(const_cast<int64_t*>(list.data()), DataType::kInt64, {list.rank()});
}

NDArray as_input(const Paddings& paddings) {
  NDArray array = NDArray::empty(DataType::kInt64, {std::ssize(paddings), 2});
  auto* next = array.data<int64_t>();
  for (const auto& [before, after] : paddings) {
    *next++ = before;
    *next++ = after;
  }
  return array;
}

}  // namespace

NDArray where(const NDArray& cond, const NDArray& x, const NDArray& y) {
  return run("where", {&cond, &x, &y});
}

NDArray select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis) {
  return run("select", {&cond, &x, &y}, {axis});
}

NDArray nonzero(const NDArray& x, int64_t size, int64_t fill) {
  return run("nonzero", {&x}, {size, fill});
}

NDArray Where(const NDArray& cond) {
  return run("Where", {&cond});
}

NDArray Where(const NDArray& cond, const NDArray& x, const NDArray& y) {
  return run("Where", {&cond, &x, &y});
}

NDArray boolean_mask(const NDArray& x, const NDArray& mask, int axis) {
  return run("boolean_mask", {&x, &mask}, {axis});
}

NDArray gather(const NDArray& x, const NDArray& indices, int axis) {
  return run("gather", {&x, &indices}, {axis});
}

NDArray gather_elements(const NDArray& x, const NDArray& indices, int axis) {
  return run("gather_elements", {&x, &indices}, {axis});
}

NDArray gather_nd(const NDArray& x, const NDArray& indices, int batch_dims) {
  return run("gather_nd", {&x, &indices}, {batch_dims});
}

NDArray scatter_upd(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return run("scatter_upd", {&x, &indices, &updates}, {axis});
}

NDArray scatter_add(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return run("scatter_add", {&x, &indices, &updates}, {axis});
}

NDArray scatter_sub(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return run("scatter_sub", {&x, &indices, &updates}, {axis});
}

NDArray scatter_mul(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return run("scatter_mul", {&x, &indices, &updates}, {axis});
}

NDArray scatter_min(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return run("scatter_min", {&x, &indices, &updates}, {axis});
}

NDArray scatter_max(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return run("scatter_max", {&x, &indices, &updates}, {axis});
}

NDArray scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                         ScatterReduction reduction) {
  return run("scatter_elements", {&x, &indices, &updates}, {axis, static_cast<int64_t>(reduction)});
}

NDArray scatter_nd_update(const NDArray& x, const NDArray& indices, const NDArray& updates,
                          ScatterReduction reduction) {
  return run("scatter_nd_update", {&x, &indices, &updates}, {static_cast<int64_t>(reduction)});
}

NDArray scatter_nd_add(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return run("scatter_nd_add", {&x, &indices, &updates});
}

NDArray slice(const NDArray& x, const Shape& begin, const Shape& size) {
  const std::array lists = {as_input(begin), as_input(size)};
  return run("slice", {&x, &lists.front(), &lists.back()});
}

NDArray strided_slice(const NDArray& x, const Shape& begin, const Shape& end, const Shape& strides,
                      const SliceMasks& masks) {
  const NDArray begin_input = as_input(begin);
  const NDArray end_input = as_input(end);
  const NDArray strides_input = as_input(strides);
  return run("strided_slice", {&x, &begin_input, &end_input, &strides_input},
             {masks.begin, masks.ellipsis, masks.end, masks.new_axis, masks.shrink_axis});
}

NDArray pad(const NDArray& x, const Paddings& paddings, PadMode mode) {
  const NDArray amounts = as_input(paddings);
  return run("pad", {&x, &amounts}, {static_cast<int64_t>(mode)});
}

NDArray pad(const NDArray& x, const Paddings& paddings, double value) {
  const NDArray amounts = as_input(paddings);
  return run("pad", {&x, &amounts}, {}, {value});
}

NDArray pad(const NDArray& x, const Paddings& paddings, const NDArray& value) {
  const NDArray amounts = as_input(paddings);
  return run("pad", {&x, &amounts, &value});
}

TopK top_k(const NDArray& x, int64_t k, const TopKOptions& options) {
  return run_top_k("top_k", {&x}, {k, options.axis}, {options.sorted, options.largest});
}

NDArray argmax(const NDArray& x, const ArgOptions& options) {
  return run_search("argmax", x, options);
}

NDArray argmin(const NDArray& x, const ArgOptions& options) {
  return run_search("argmin", x, options);
}

NDArray hardmax(const NDArray& x, const HardmaxOptions& options) {
  return run("hardmax", {&x}, {options.axis}, {}, {options.all_ties});
}

NDArray onehot(const NDArray& indices, int64_t depth, const OnehotOptions& options) {
  return run("onehot", {&indices}, {options.axis, depth}, {options.on, options.off}, {options.wrap_negative},
             {options.dtype});
}

NDArray greater(const NDArray& x, const NDArray& y) {
  return run("greater", {&x, &y});
}

NDArray greater_equal(const NDArray& x, const NDArray& y) {
  return run("greater_equal", {&x, &y});
}

NDArray less(const NDArray& x, const NDArray& y) {
  return run("less", {&x, &y});
}

NDArray less_equal(const NDArray& x, const NDArray& y) {
  return run("less_equal", {&x, &y});
}

NDArray equals(const NDArray& x, const NDArray& y) {
  return run("equals", {&x, &y});
}

NDArray not_equals(const NDArray& x, const NDArray& y) {
  return run("not_equals", {&x, &y});
}

NDArray boolean_and(const NDArray& x, const NDArray& y) {
  return run("boolean_and", {&x, &y});
}

NDArray boolean_or(const NDArray& x, const NDArray& y) {
  return run("boolean_or", {&x, &y});
}

NDArray add(const NDArray& x, const NDArray& y) {
  return run("add", {&x, &y});
}

NDArray subtract(const NDArray& x, const NDArray& y) {
  return run("subtract", {&x, &y});
}

NDArray multiply(const NDArray& x, const NDArray& y) {
  return run("multiply", {&x, &y});
}

NDArray boolean_not(const NDArray& x) {
  return run("boolean_not", {&x});
}

NDArray cast(const NDArray& x, DataType dtype) {
  return run("cast", {&x}, {}, {}, {}, {dtype});
}

NDArray reshape(const NDArray& x, const Shape& shape) {
  return run_with_list("reshape", x, shape);
}

NDArray permute(const NDArray& x, const Shape& axes) {
  return run_with_list("permute", x, axes);
}

NDArray identity(const NDArray& x) {
  return run("identity", {&x});
}

NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options) {
  return run("matmul", {&a, &b}, {options.transpose_a, options.transpose_b}, {}, {options.allow_tf32});
}

TopK matmul_top_k(const NDArray& queries, const NDArray& items, int64_t k, const MatmulTopKOptions& options) {
  return run_top_k("matmul_top_k", {&queries, &items}, {k}, {options.allow_tf32});
}

TopK matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray& mask, int64_t k,
                  const MatmulTopKOptions& options) {
  return run_top_k("matmul_top_k", {&queries, &items, &mask}, {k}, {options.allow_tf32});
}

}  // namespace tadpole
