// pack_bits and unpack_bits.
#include "array/mask_types.h"
#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "ops/rules/mask_operand.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_pack_bits)
DECLARE_TYPES(pack_bits) {
  op.summary("Packs the last axis of a mask into bits, least significant first.")
      .input("mask", kAnyMask, "One axis or more. Non-zero is true.")
      .output("bits", "uint8, with eight positions of the last axis to a byte. Spare bits are 0.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(pack_bits) {
  const Shape& shape = INPUT_VARIABLE(0).shape();
  REQUIRE_TRUE(shape.rank() > 0, "mask has shape []; expected one axis or more");
  return {{DataType::kUInt8, splice(shape, shape.rank() - 1, shape.rank(), {ceil_div(shape.back(), 8)})}};
}

CUSTOM_OP_IMPL(pack_bits, 1, 1, false, 0, 0) {
  helpers::pack_bits(INPUT_VARIABLE(0), OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_unpack_bits)
DECLARE_TYPES(unpack_bits) {
  op.summary("Gives one bool for each bit of a packed mask.")
      .input("bits", INTEGER_TYPES, "The last axis holds bits, least significant first.")
      .arg(ParameterKind::kInt, "length", Presence::kRequired, "How many bits to take from each row.")
      .int_arg("bit_offset", 0, "The bit of each row that stands for position 0.")
      .output("mask", "bool, in the shape of bits but with `length` for the last axis.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(unpack_bits) {
  require_bits(block, 0, "bits", INT_ARG("length"));
  const Shape& shape = INPUT_VARIABLE(0).shape();
  return {{DataType::kBool, splice(shape, shape.rank() - 1, shape.rank(), {INT_ARG("length")})}};
}

CUSTOM_OP_IMPL(unpack_bits, 1, 1, false, 0, 1) {
  helpers::unpack_bits(INPUT_VARIABLE(0), INT_ARG("bit_offset"), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
