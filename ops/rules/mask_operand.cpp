#include "ops/rules/mask_operand.h"

#include "array/mask_types.h"
#include "array/shape_math.h"
#include "array/type_error.h"
#include "runtime/parallel.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

int64_t checked_bit_offset(const Context& block) {
  const int64_t offset = INT_ARG("bit_offset");
  REQUIRE_TRUE(offset >= 0, "bit_offset is ", offset, "; expected 0 or more");
  return offset;
}

}  // namespace

void declare_packing(OpBuilder& op) {
  op.bool_arg("packed", false,
              "The mask's last axis holds bits, least significant first, in words of any integer type.")
      .int_arg("bit_offset", 0, "With `packed`, the bit of each row that stands for position 0.");
}

bool is_packed(const Context& block) {
  const bool packed = B_ARG("packed");
  const int64_t offset = checked_bit_offset(block);
  REQUIRE_TRUE(packed || offset == 0, "bit_offset is ", offset, ", but packed is false; expected 0");
  return packed;
}

void require_bits(const Context& block, size_t index, const char* name, int64_t length) {
  const NDArray& words = block.input(index);
  REQUIRE_TYPE(words.dtype() != DataType::kBool && kAnyMask.contains(words.dtype()), name, " has type ",
               words.dtype(), "; expected packed bits in words of an integer type");
  REQUIRE_TRUE(words.rank() > 0, name, " has shape []; expected a last axis of packed bits");
  REQUIRE_TRUE(length >= 0, "length is ", length, "; expected 0 or more");
  const int64_t offset = checked_bit_offset(block);
  const int64_t bits = saturating_product(words.shape()[words.rank() - 1], 8 * words.item_size());
  REQUIRE_TRUE(length == 0 || length <= bits - offset, name, " is ", words.dtype(), " ", words.shape(),
               ", which holds ", bits, " bits a row; expected ", length, " bits from bit_offset ", offset,
               " on");
}

Shape unpacked_shape(const Context& block, size_t index, const char* name, int64_t length) {
  Shape shape = block.input(index).shape();
  if (!is_packed(block)) return shape;
  require_bits(block, index, name, length);
  shape[shape.rank() - 1] = length;
  return shape;
}

std::optional<MaskOperand> mask_operand(const Context& block, size_t index, const Shape& positions,
                                        const char* owner) {
  const bool packed = is_packed(block);
  if (!block.has_input(index)) return std::nullopt;
  const NDArray& mask = block.input(index);
  const int last = positions.rank() - 1;
  REQUIRE_TRUE(!packed || last >= 0, owner, " has shape []; expected an axis for the packed bits");
  Shape shape = positions;
  REQUIRE_TRUE(broadcast_with(shape, unpacked_shape(block, index, "mask", packed ? positions[last] : 0)) &&
                   shape == positions,
               "mask has shape ", mask.shape(), "; expected one that",
               packed ? ", but for its last axis," : "", " broadcasts to the shape of ", owner, ", ",
               positions);
  if (packed) shape[last] = mask.shape()[mask.rank() - 1];
  return MaskOperand{mask.broadcast_to(shape), packed, INT_ARG("bit_offset")};
}

}  // namespace tadpole::ops
