// What nearest hands to a back end.
#pragma once

#include <cstdint>

#include "helpers/common/mask_operand.h"

namespace tadpole {

enum class Metric : uint8_t { kDot, kCosine, kL2, kHamming };

struct SearchOptions {
  Metric metric = Metric::kDot;
  const MaskOperand* mask = nullptr;  ///< For [q, n], with a zero stride if the queries share it.
  const NDArray* scales = nullptr;    ///< float32 [n].
};

}  // namespace tadpole
