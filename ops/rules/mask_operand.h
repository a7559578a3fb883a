// The arguments `packed` and `bit_offset`, and the mask that they describe.
#pragma once

#include <optional>

#include "helpers/common/mask_operand.h"
#include "tadpole/op_declaration.h"

namespace tadpole::ops {

/// Declares `packed` and `bit_offset`, so it comes after the op's earlier arguments.
void declare_packing(OpBuilder& op);

/// The argument `packed`. It checks `bit_offset` too.
bool is_packed(const Context& block);

/// Checks that the last axis of input `index`, called `name`, holds `length` bits from `bit_offset` on.
void require_bits(const Context& block, size_t index, const char* name, int64_t length);

/// Checks the packing and input `index`, and broadcasts that to `positions`, which messages call the shape of
/// `owner`. Returns nothing if the call has no such input. It reads no elements, so a shape function may call
/// it.
std::optional<MaskOperand> mask_operand(const Context& block, size_t index, const Shape& positions,
                                        const char* owner);

/// The shape that input `index` stands for: its own, but with `length` for the last axis if it is packed.
Shape unpacked_shape(const Context& block, size_t index, const char* name, int64_t length);

}  // namespace tadpole::ops
