// What the call path and the graph planner must know of a built-in op besides its declaration. A program's
// own op has no traits, and they assume nothing of it.
#pragma once

#include <optional>
#include <span>

#include "tadpole/op_declaration.h"

namespace tadpole::kernels {
struct RowsKernel;
}  // namespace tadpole::kernels

namespace tadpole::detail {

struct OpTraits {
  /// Its one result as a view of input 0. Graphs and the functions of tadpole/ops.h then skip the body.
  std::optional<NDArray> (*view)(Context&) = nullptr;

  /// Some strides allow no view, so the result needs a buffer too.
  bool view_may_fail = false;

  /// A length of its result stops following the input's at some bound, so two trials do not show it is fixed.
  bool clamps_lengths = false;

  /// Over input 0 it costs only what its updates do.
  bool updates_input = false;

  /// Its time grows with the product of the sizes of inputs 0 and 1, and its last bits depend on their
  /// layout.
  bool is_product = false;

  /// Each element of its one result comes from the same position of its inputs, which broadcast. A graph may
  /// run its body on any tiles of them, from several threads at once.
  bool is_elementwise = false;

  /// Such an op may also name a kernel that does all that its body does for these types, which saves a tile
  /// the call of the body. See helpers/tile_kernels.h.
  kernels::RowsKernel (*kernel)(std::span<const NDArray* const> inputs, DataType result) = nullptr;

  /// The order of its one result's axes in memory, for a call that keeps its inputs' layout. See
  /// array/axis_order.h.
  Shape (*axis_order)(Context&) = nullptr;

  /// Whether, with these integer arguments, it gains too little from C order to repay a transposition.
  bool (*suits_any_layout)(std::span<const int64_t> ints) = nullptr;

  /// Its result follows from the shape of input 0 alone, whose elements it never reads.
  bool reads_only_shape = false;

  /// It reads this input only through ops/rules/mask_input.h, so a graph need not store the elements.
  std::optional<size_t> mask_input{};
};

/// For DECLARE_TYPES.
void declare_traits(OpBuilder& op, const OpTraits& traits);

}  // namespace tadpole::detail
