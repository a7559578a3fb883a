// The types that helper_list.inc names.
#pragma once

#include <optional>
#include <type_traits>

#include "helpers/common/operations.h"
#include "helpers/common/reduction.h"
#include "helpers/common/sort_key.h"
#include "tadpole/ndarray.h"

namespace tadpole {

struct MaskOperand;
struct Penalties;
struct SamplingSettings;
struct SearchOptions;

}  // namespace tadpole
