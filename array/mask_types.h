#pragma once

#include "tadpole/dtype.h"

namespace tadpole {

/// What a built-in op takes as a mask. The public MaskTypes is narrower, because users' ops read bytes.
inline constexpr TypeSet kAnyMask =
    TypeList<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>{};

}  // namespace tadpole
