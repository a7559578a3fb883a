// Functions for the built-in ops. Most are in generated_ops.h; these are the forms that a declaration does
// not give. Each gives a new array in C order, but for identity and those that say that they give a view. A
// negative axis or index counts from the end. Failures throw Error; an op that a selective build leaves out
// throws ErrorCode::kUnsupported.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "tadpole/generated_ops.h"
#include "tadpole/ndarray.h"
#include "tadpole/typed_call.h"

namespace tadpole {

// The ops of these names would hide the functions for numbers from code that is written in this namespace.
using std::abs;
using std::exp;
using std::fmod;
using std::log;
using std::remainder;
using std::sqrt;

// Short forms, which take some of a generated function's options by position.

inline NDArray select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis) {
  return select(cond, x, y, SelectOptions{.axis = axis});
}

inline NDArray nonzero(const NDArray& x, int64_t size, int64_t fill = -1) {
  return nonzero(x, NonzeroOptions{.size = size, .fill = fill});
}

inline NDArray boolean_mask(const NDArray& x, const NDArray& mask, int axis) {
  return boolean_mask(x, mask, BooleanMaskOptions{.axis = axis});
}

inline NDArray gather(const NDArray& x, const NDArray& indices, int axis) {
  return gather(x, indices, GatherOptions{.axis = axis});
}

inline NDArray gather_elements(const NDArray& x, const NDArray& indices, int axis) {
  return gather_elements(x, indices, GatherElementsOptions{.axis = axis});
}

inline NDArray gather_nd(const NDArray& x, const NDArray& indices, int batch_dims) {
  return gather_nd(x, indices, GatherNdOptions{.batch_dims = batch_dims});
}

inline NDArray scatter_upd(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return scatter_upd(x, indices, updates, ScatterUpdOptions{.axis = axis});
}

inline NDArray scatter_add(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return scatter_add(x, indices, updates, ScatterAddOptions{.axis = axis});
}

inline NDArray scatter_sub(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return scatter_sub(x, indices, updates, ScatterSubOptions{.axis = axis});
}

inline NDArray scatter_mul(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return scatter_mul(x, indices, updates, ScatterMulOptions{.axis = axis});
}

inline NDArray scatter_min(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return scatter_min(x, indices, updates, ScatterMinOptions{.axis = axis});
}

inline NDArray scatter_max(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis) {
  return scatter_max(x, indices, updates, ScatterMaxOptions{.axis = axis});
}

inline NDArray scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                                ScatterReduction reduction = ScatterReduction::kAssign) {
  return scatter_elements(x, indices, updates, ScatterElementsOptions{.axis = axis, .reduction = reduction});
}

inline NDArray scatter_nd_update(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                 ScatterReduction reduction) {
  return scatter_nd_update(x, indices, updates, ScatterNdUpdateOptions{.reduction = reduction});
}

inline NDArray pad(const NDArray& x, const Paddings& paddings, PadMode mode) {
  return pad(x, paddings, PadOptions{.mode = mode});
}

/// x extended by a constant, which an integer or bool x must be able to hold.
inline NDArray pad(const NDArray& x, const Paddings& paddings, double value) {
  return pad(x, paddings, PadOptions{.value = value});
}

/// The same with one element, for a constant that no double holds.
inline NDArray pad(const NDArray& x, const Paddings& paddings, const NDArray& value) {
  return pad(x, paddings, PadOptions{.value_input = value});
}

// The ops below have no generated function. A new parameter of one goes at the end of its struct.

// NOLINTBEGIN(readability-identifier-naming): the op's name

/// libnd4j's name for nonzero.
inline NDArray Where(const NDArray& cond) {
  return detail::run_typed({.op = "Where", .inputs = {&cond}});
}

/// libnd4j's name for select along axis 0. cond may have any type.
inline NDArray Where(const NDArray& cond, const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "Where", .inputs = {&cond, &x, &y}});
}

// NOLINTEND(readability-identifier-naming)

// Views

/// A view of `size[axis]` positions of each axis from `begin[axis]`, which is 0 or more. A size of -1 runs to
/// the end.
inline NDArray slice(const NDArray& x, const Shape& begin, const Shape& size) {
  // As inputs, lists of unequal length cannot be mistaken for others, as they could among the arguments.
  return detail::run_typed(
      {.op = "slice",
       .inputs = {&x, detail::address(detail::as_array(begin)), detail::address(detail::as_array(size))}});
}

/// Bit n of each mask describes entry n of a strided_slice.
struct SliceMasks {
  int64_t begin = 0;        ///< Leaves out begin[n], as in x[:5].
  int64_t ellipsis = 0;     ///< Makes the entry `...`.
  int64_t end = 0;          ///< Leaves out end[n], as in x[5:].
  int64_t new_axis = 0;     ///< Makes the entry a new axis of length 1.
  int64_t shrink_axis = 0;  ///< Makes the entry the one index begin[n], and drops its axis.
};

/// A view, by Python's slicing: entry n is begin[n]:end[n]:strides[n], and later axes are kept whole.
inline NDArray strided_slice(const NDArray& x, const Shape& begin, const Shape& end, const Shape& strides,
                             const SliceMasks& masks = {}) {
  return detail::run_typed(
      {.op = "strided_slice",
       .inputs = {&x, detail::address(detail::as_array(begin)), detail::address(detail::as_array(end)),
                  detail::address(detail::as_array(strides))},
       .ints = {masks.begin, masks.ellipsis, masks.end, masks.new_axis, masks.shrink_axis}});
}

/// The elements of x in C order, in a shape that may hold one -1: a view if the strides allow it, or else a
/// copy.
inline NDArray reshape(const NDArray& x, const Shape& shape) {
  return detail::run_typed({.op = "reshape", .inputs = {&x}, .int_list = shape});
}

/// A view that repeats x to fill the shape, by NumPy's broadcasting rule.
inline NDArray broadcast_to(const NDArray& x, const Shape& shape) {
  return detail::run_typed({.op = "broadcast_to", .inputs = {&x}, .int_list = shape});
}

/// A view whose axis n is axis `axes[n]` of x. No axes reverses them.
inline NDArray permute(const NDArray& x, const Shape& axes = {}) {
  return detail::run_typed({.op = "permute", .inputs = {&x}, .int_list = axes});
}

// Order. NaN is above +inf, and of equal values the lower index wins.

struct TopK {
  NDArray values;
  NDArray indices;  ///< int64.
};

/// An array or none. Unlike std::optional, it lets a struct of options without an array be constexpr.
class OptionalArray {
 public:
  constexpr OptionalArray() = default;
  OptionalArray(NDArray array)  // NOLINT(google-explicit-constructor)
      : array_(new NDArray(std::move(array))) {}
  constexpr OptionalArray(const OptionalArray& other)
      : array_(other.array_ != nullptr ? new NDArray(*other.array_) : nullptr) {}
  constexpr OptionalArray(OptionalArray&& other) noexcept : array_(std::exchange(other.array_, nullptr)) {}
  constexpr OptionalArray& operator=(OptionalArray other) noexcept {
    std::swap(array_, other.array_);
    return *this;
  }
  constexpr ~OptionalArray() { delete array_; }

  /// Null if there is none.
  constexpr const NDArray* get() const { return array_; }

 private:
  NDArray* array_ = nullptr;
};

struct TopKOptions {
  int axis = -1;
  bool sorted = true;  ///< Best first; otherwise in index order.
  bool largest = true;
  OptionalArray mask = {};  ///< True for the positions that may win. It broadcasts to x.
  int64_t bit_offset = 0;   ///< With `packed`, the bit of each row that stands for position 0.
  bool packed = false;      ///< The mask's last axis holds bits, least significant first.
};

/// The k largest or smallest elements along an axis. With a mask, k may exceed the axis, and a row short of k
/// allowed positions ends in the index -1, which a gather without `fill` takes for the last item.
inline TopK top_k(const NDArray& x, int64_t k, const TopKOptions& options = {}) {
  TopK result;
  const auto run = [&](std::initializer_list<const NDArray*> inputs) {
    detail::run_typed({.op = "top_k",
                       .inputs = inputs,
                       .ints = {k, options.axis, options.bit_offset},
                       .bools = {options.sorted, options.largest, options.packed}},
                      {&result.values, &result.indices});
  };
  // Skipped inputs would take a small call off its short path.
  options.mask.get() != nullptr ? run({&x, nullptr, options.mask.get()}) : run({&x});
  return result;
}

struct ArgOptions {
  std::optional<int> axis = std::nullopt;  ///< Without one, the index is into all of x, in C order.
  bool keep_dims = false;
  bool last_tie = false;  ///< Of equal values, the higher index wins.
};

namespace detail {
inline NDArray run_search(std::string_view op, const NDArray& x, const ArgOptions& options) {
  const Shape axis = options.axis ? Shape{*options.axis} : Shape{};
  return run_typed(
      {.op = op, .inputs = {&x}, .int_list = axis, .bools = {options.keep_dims, options.last_tie}});
}
}  // namespace detail

/// The int64 index of the largest element, or of the first NaN.
inline NDArray argmax(const NDArray& x, const ArgOptions& options = {}) {
  return detail::run_search("argmax", x, options);
}

/// The int64 index of the smallest element, or of the first NaN.
inline NDArray argmin(const NDArray& x, const ArgOptions& options = {}) {
  return detail::run_search("argmin", x, options);
}

struct HardmaxOptions {
  int axis = -1;
  bool all_ties = false;  ///< Marks every maximum.
};

/// 1 at the first maximum along an axis and 0 elsewhere, in the type of x.
inline NDArray hardmax(const NDArray& x, const HardmaxOptions& options = {}) {
  return detail::run_typed(
      {.op = "hardmax", .inputs = {&x}, .ints = {options.axis}, .bools = {options.all_ties}});
}

struct OnehotOptions {
  int axis = -1;  ///< Where the new axis stands in the result.
  double on = 1;
  double off = 0;
  bool wrap_negative = false;  ///< Indices from -depth to -1 count from the end.
  DataType dtype = DataType::kFloat32;
};

/// Each index as `depth` values: on there, and off elsewhere. An index out of range gives all off.
inline NDArray onehot(const NDArray& indices, int64_t depth, const OnehotOptions& options = {}) {
  return detail::run_typed({.op = "onehot",
                            .inputs = {&indices},
                            .ints = {options.axis, depth},
                            .floats = {options.on, options.off},
                            .bools = {options.wrap_negative},
                            .types = {options.dtype}});
}

// Multiply matrices, of the four float types

struct MatmulOptions {
  bool transpose_a = false;  ///< Swaps its last two axes first.
  bool transpose_b = false;
  bool allow_tf32 = false;  ///< Lets a GPU round float32 factors to TF32.
};

/// As numpy.matmul.
inline NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options = {}) {
  return detail::run_typed({.op = "matmul",
                            .inputs = {&a, &b},
                            .ints = {options.transpose_a, options.transpose_b},
                            .bools = {options.allow_tf32}});
}

struct MatmulTopKOptions {
  bool allow_tf32 = false;
};

/// For each of queries [q, d], the k best inner products with items [n, d]. The [q, n] matrix is never held.
/// Rows short of k items end in -inf and the index -1, which a gather without `fill` takes for the last item.
inline TopK matmul_top_k(const NDArray& queries, const NDArray& items, int64_t k,
                         const MatmulTopKOptions& options = {}) {
  TopK result;
  detail::run_typed(
      {.op = "matmul_top_k", .inputs = {&queries, &items}, .ints = {k}, .bools = {options.allow_tf32}},
      {&result.values, &result.indices});
  return result;
}

/// The same among the items that mask, [n] or [q, n], allows.
inline TopK matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray& mask, int64_t k,
                         const MatmulTopKOptions& options = {}) {
  TopK result;
  detail::run_typed(
      {.op = "matmul_top_k", .inputs = {&queries, &items, &mask}, .ints = {k}, .bools = {options.allow_tf32}},
      {&result.values, &result.indices});
  return result;
}

}  // namespace tadpole
