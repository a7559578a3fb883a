// The types that helper_list.inc names.
#pragma once

#include <optional>
#include <type_traits>

#include "helpers/common/operations.h"
#include "helpers/common/rank_key.h"
#include "helpers/common/reduction.h"
#include "tadpole/ndarray.h"
