// The CPU back end's helpers. blas/ defines the products.
#pragma once

#include "helpers/common/signatures.h"

namespace tadpole::cpu {

class MaskBits;
using PackedMask = MaskBits;

#define TADPOLE_HELPER(NAME, ...) std::type_identity_t<__VA_ARGS__> NAME;
#include "helpers/common/helper_list.inc"
#undef TADPOLE_HELPER

}  // namespace tadpole::cpu
