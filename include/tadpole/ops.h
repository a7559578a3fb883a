// One function for each built-in op. Each gives a new array in C order, unless it says that it gives a view.
// A negative axis or index counts from the end. Failures throw Error; an op that a selective build leaves out
// throws ErrorCode::kUnsupported.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tadpole/export.h"
#include "tadpole/ndarray.h"

namespace tadpole {

// Choose by mask

/// x where cond is true, and y elsewhere. All three broadcast; x and y promote.
TADPOLE_API NDArray where(const NDArray& cond, const NDArray& x, const NDArray& y);

/// As where, for x and y of one shape. cond has that shape, or one element, or one for each position of
/// `axis`.
TADPOLE_API NDArray select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis = 0);

/// The int64 [count, rank] coordinates of the non-zero elements. A `size` of 0 or more cuts or fills the
/// list.
TADPOLE_API NDArray nonzero(const NDArray& x, int64_t size = -1, int64_t fill = -1);

// NOLINTBEGIN(readability-identifier-naming): the op's name

/// libnd4j's name for nonzero.
TADPOLE_API NDArray Where(const NDArray& cond);

/// libnd4j's name for select along axis 0. cond may have any type.
TADPOLE_API NDArray Where(const NDArray& cond, const NDArray& x, const NDArray& y);

// NOLINTEND(readability-identifier-naming)

/// The elements or slices of x where mask is true. mask covers the axes of x from `axis` on, which become
/// one.
TADPOLE_API NDArray boolean_mask(const NDArray& x, const NDArray& mask, int axis = 0);

// Move by index

/// Slices of x along `axis`, which is replaced by the axes of indices.
TADPOLE_API NDArray gather(const NDArray& x, const NDArray& indices, int axis = 0);

/// One element for each index: along axis 1, out[i, j] = x[i, indices[i, j]].
TADPOLE_API NDArray gather_elements(const NDArray& x, const NDArray& indices, int axis = 0);

/// The elements or slices of x at the coordinates in the last axis of indices. The two share `batch_dims`
/// leading axes.
TADPOLE_API NDArray gather_nd(const NDArray& x, const NDArray& indices, int batch_dims = 0);

/// A copy of x with slices replaced. updates has the type of x and the shape that gather would give. Every
/// scatter gives what applying the updates one by one, in index order, would.
TADPOLE_API NDArray scatter_upd(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                int axis = 0);

/// As scatter_upd, adding the updates.
TADPOLE_API NDArray scatter_add(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                int axis = 0);

/// As scatter_upd, subtracting the updates.
TADPOLE_API NDArray scatter_sub(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                int axis = 0);

/// As scatter_upd, multiplying by the updates.
TADPOLE_API NDArray scatter_mul(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                int axis = 0);

/// As scatter_upd, keeping the smallest value, or a NaN.
TADPOLE_API NDArray scatter_min(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                int axis = 0);

/// As scatter_upd, keeping the largest value, or a NaN.
TADPOLE_API NDArray scatter_max(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                int axis = 0);

/// How an update meets the value that is there. The numbers are those of the ops' `reduction` argument.
enum class ScatterReduction : uint8_t { kAssign, kAdd, kMul, kMin, kMax };

/// The inverse of gather_elements: along axis 1, out[i, indices[i, j]] takes in updates[i, j].
TADPOLE_API NDArray scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                     int axis = 0, ScatterReduction reduction = ScatterReduction::kAssign);

/// The inverse of gather_nd.
TADPOLE_API NDArray scatter_nd_update(const NDArray& x, const NDArray& indices, const NDArray& updates,
                                      ScatterReduction reduction = ScatterReduction::kAssign);

/// scatter_nd_update with ScatterReduction::kAdd.
TADPOLE_API NDArray scatter_nd_add(const NDArray& x, const NDArray& indices, const NDArray& updates);

/// A view of `size[axis]` positions of each axis from `begin[axis]`, which is 0 or more. A size of -1 runs to
/// the end.
TADPOLE_API NDArray slice(const NDArray& x, const Shape& begin, const Shape& size);

/// Bit n of each mask describes entry n of a strided_slice.
struct SliceMasks {
  int64_t begin = 0;        ///< Leaves out begin[n], as in x[:5].
  int64_t ellipsis = 0;     ///< Makes the entry `...`.
  int64_t end = 0;          ///< Leaves out end[n], as in x[5:].
  int64_t new_axis = 0;     ///< Makes the entry a new axis of length 1.
  int64_t shrink_axis = 0;  ///< Makes the entry the one index begin[n], and drops its axis.
};

/// A view, by Python's slicing: entry n is begin[n]:end[n]:strides[n], and later axes are kept whole.
TADPOLE_API NDArray strided_slice(const NDArray& x, const Shape& begin, const Shape& end,
                                  const Shape& strides, const SliceMasks& masks = {});

/// How much to add before and after each axis. Negative amounts crop, first.
using Paddings = std::vector<std::pair<int64_t, int64_t>>;

/// As in numpy.pad. The numbers are those of the op's `mode` argument.
enum class PadMode : uint8_t { kConstant, kReflect, kSymmetric, kEdge, kWrap };

/// x extended by that mode; the constant is 0.
TADPOLE_API NDArray pad(const NDArray& x, const Paddings& paddings, PadMode mode = PadMode::kConstant);

/// x extended by a constant, which an integer or bool x must be able to hold.
TADPOLE_API NDArray pad(const NDArray& x, const Paddings& paddings, double value);

/// The same with one element, for a constant that no double holds.
TADPOLE_API NDArray pad(const NDArray& x, const Paddings& paddings, const NDArray& value);

// Rank. NaN is above +inf, and of equal values the lower index wins.

struct TopK {
  NDArray values;
  NDArray indices;  ///< int64.
};

struct TopKOptions {
  int axis = -1;
  bool sorted = true;  ///< Best first; otherwise in index order.
  bool largest = true;
};

/// The k largest or smallest elements along an axis.
TADPOLE_API TopK top_k(const NDArray& x, int64_t k, const TopKOptions& options = {});

struct ArgOptions {
  std::optional<int> axis = std::nullopt;  ///< Without one, the index is into all of x, in C order.
  bool keep_dims = false;
  bool last_tie = false;  ///< Of equal values, the higher index wins.
};

/// The int64 index of the largest element, or of the first NaN.
TADPOLE_API NDArray argmax(const NDArray& x, const ArgOptions& options = {});

/// The int64 index of the smallest element, or of the first NaN.
TADPOLE_API NDArray argmin(const NDArray& x, const ArgOptions& options = {});

struct HardmaxOptions {
  int axis = -1;
  bool all_ties = false;  ///< Marks every maximum.
};

/// 1 at the first maximum along an axis and 0 elsewhere, in the type of x.
TADPOLE_API NDArray hardmax(const NDArray& x, const HardmaxOptions& options = {});

struct OnehotOptions {
  int axis = -1;  ///< Where the new axis stands in the result.
  double on = 1;
  double off = 0;
  bool wrap_negative = false;  ///< Indices from -depth to -1 count from the end.
  DataType dtype = DataType::kFloat32;
};

/// Each index as `depth` values: on there, and off elsewhere. An index out of range gives all off.
TADPOLE_API NDArray onehot(const NDArray& indices, int64_t depth, const OnehotOptions& options = {});

// Element by element. Two operands broadcast and promote, whatever their ranks.

/// x > y, as bool; false for NaN.
TADPOLE_API NDArray greater(const NDArray& x, const NDArray& y);

/// x >= y, as bool; false for NaN.
TADPOLE_API NDArray greater_equal(const NDArray& x, const NDArray& y);

/// x < y, as bool; false for NaN.
TADPOLE_API NDArray less(const NDArray& x, const NDArray& y);

/// x <= y, as bool; false for NaN.
TADPOLE_API NDArray less_equal(const NDArray& x, const NDArray& y);

/// x == y, as bool; false for NaN.
TADPOLE_API NDArray equals(const NDArray& x, const NDArray& y);

/// x != y, as bool; true for NaN.
TADPOLE_API NDArray not_equals(const NDArray& x, const NDArray& y);

/// Whether both masks (bool or uint8) are true.
TADPOLE_API NDArray boolean_and(const NDArray& x, const NDArray& y);

/// Whether either mask is true.
TADPOLE_API NDArray boolean_or(const NDArray& x, const NDArray& y);

/// Whether the mask is false.
TADPOLE_API NDArray boolean_not(const NDArray& x);

/// x + y. Integers wrap, and two bools add as or.
TADPOLE_API NDArray add(const NDArray& x, const NDArray& y);

/// x - y. Integers wrap, and two bools are an error.
TADPOLE_API NDArray subtract(const NDArray& x, const NDArray& y);

/// x * y. Integers wrap, and two bools multiply as and.
TADPOLE_API NDArray multiply(const NDArray& x, const NDArray& y);

/// x in another type. Floats round to nearest even; a float becomes an integer by truncating and saturating,
/// with NaN as 0; integers wrap.
TADPOLE_API NDArray cast(const NDArray& x, DataType dtype);

// Rearrange

/// The elements of x in C order, in a shape that may hold one -1: a view if the strides allow it, or else a
/// copy.
TADPOLE_API NDArray reshape(const NDArray& x, const Shape& shape);

/// A view whose axis n is axis `axes[n]` of x. No axes reverses them.
TADPOLE_API NDArray permute(const NDArray& x, const Shape& axes = {});

/// A view of all of x.
TADPOLE_API NDArray identity(const NDArray& x);

// Multiply matrices, of the four float types

struct MatmulOptions {
  bool transpose_a = false;  ///< Swaps its last two axes first.
  bool transpose_b = false;
  bool allow_tf32 = false;  ///< Lets a GPU round float32 factors to TF32.
};

/// As numpy.matmul.
TADPOLE_API NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options = {});

struct MatmulTopKOptions {
  bool allow_tf32 = false;
};

/// For each of queries [q, d], the k best inner products with items [n, d]. The [q, n] matrix is never held.
/// Rows short of k items end in -inf and -1.
TADPOLE_API TopK matmul_top_k(const NDArray& queries, const NDArray& items, int64_t k,
                              const MatmulTopKOptions& options = {});

/// The same among the items that mask, [n] or [q, n], allows.
TADPOLE_API TopK matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray& mask, int64_t k,
                              const MatmulTopKOptions& options = {});

}  // namespace tadpole
