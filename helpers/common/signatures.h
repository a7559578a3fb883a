// The types that helper_list.inc names.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "helpers/common/operations.h"
#include "helpers/common/reduction.h"
#include "helpers/common/sort_key.h"
#include "tadpole/ndarray.h"

namespace tadpole {

enum class Arithmetic : uint8_t;
enum class Unary : uint8_t;

class DistinctValues;
struct MaskOperand;
struct Penalties;
struct SamplingSettings;
struct SearchOptions;
struct Suppression;

}  // namespace tadpole
