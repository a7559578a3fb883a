// What the sampling ops hand to a back end. Each setting is broadcast to the logits' leading axes, and is
// null if the call leaves it out.
#pragma once

#include "helpers/common/mask_operand.h"

namespace tadpole {

struct SamplingSettings {
  const NDArray* temperature = nullptr;
  const NDArray* top_k = nullptr;
  const NDArray* top_p = nullptr;
  const NDArray* min_p = nullptr;
  const MaskOperand* mask = nullptr;  ///< For the shape of the logits.
};

struct Penalties {
  const NDArray* repetition = nullptr;
  const NDArray* frequency = nullptr;
  const NDArray* presence = nullptr;
};

}  // namespace tadpole
