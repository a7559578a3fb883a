#include "ops/rules/mask_input.h"

namespace tadpole::ops {

helpers::PackedMask pack_mask_input(const Context& block, size_t index, BitLength bits) {
  if (const ComputedMask* mask = detail::Execution::computed_mask(block))
    return helpers::pack_computed_mask(*mask);
  const NDArray& given = block.input_values(index);
  return bits ? helpers::repack_mask(given, INT_ARG("bit_offset"), *bits) : helpers::pack_mask(given);
}

const helpers::PackedMask& packed_mask(Context& block, size_t index, BitLength bits) {
  return block.once([&] { return pack_mask_input(block, index, bits); });
}

int64_t count_true(Context& block, size_t index, BitLength bits) {
  return counted_length(block, [&] { return helpers::count_hits(packed_mask(block, index, bits)); });
}

}  // namespace tadpole::ops
