// A comparison fed to its consumer a block at a time. Both functions decline where a stored mask is quicker.
#pragma once

#include <optional>

#include "helpers/common/compared.h"
#include "helpers/cpu/mask/mask_bits.h"

namespace tadpole::cpu {

/// `out` is not empty, and overlaps no input.
bool try_fused_where(const Compared& cond, const NDArray& x, const NDArray& y, const NDArray& out);

std::optional<MaskBits> try_fused_pack_mask(const Compared& cond);

}  // namespace tadpole::cpu
