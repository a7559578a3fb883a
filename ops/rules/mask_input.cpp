#include "ops/rules/mask_input.h"

namespace tadpole::ops {

Compared compared_mask(const Context& block, size_t index) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the caller has asked is_fused
  return {.comparison = *detail::Execution::traits(block).fused_comparison,
          .a = block.input(index),
          .b = block.input(block.num_inputs() - 1),
          .mask = NDArray::placeholder(DataType::kBool, mask_shape(block, index))};
}

Shape mask_shape(const Context& block, size_t index) {
  if (!is_fused(block)) return block.input(index).shape();
  return compared_shape(block.input(index), block.input(block.num_inputs() - 1));
}

helpers::PackedMask pack_mask_input(const Context& block, size_t index, BitLength bits) {
  const NDArray& given = block.input_values(index);
  if (bits) return helpers::repack_mask(given, INT_ARG("bit_offset"), *bits);
  if (!is_fused(block)) return helpers::pack_mask(given);
  block.input_values(block.num_inputs() - 1);  // This tells a graph that the shape depends on both operands.
  return helpers::pack_compared(compared_mask(block, index));
}

const helpers::PackedMask& packed_mask(Context& block, size_t index, BitLength bits) {
  return block.once([&] { return pack_mask_input(block, index, bits); });
}

int64_t count_true(Context& block, size_t index, BitLength bits) {
  return counted_length(block, [&] { return helpers::count_hits(packed_mask(block, index, bits)); });
}

}  // namespace tadpole::ops
