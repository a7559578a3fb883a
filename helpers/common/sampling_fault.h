// The errors that lie in the values of a sampling op's inputs, in the same words for every back end.
#pragma once

#include <cstdint>

#include "helpers/common/sampling_math.h"
#include "tadpole/dtype.h"
#include "tadpole/shape.h"

namespace tadpole {

/// Reports a value that is not in_range. `rows` is the logits' leading axes, and `row` counts in C order.
[[noreturn]] void fail_setting(Setting setting, const Shape& rows, int64_t row, double value);

/// Reports the id at `position` in C order. `value` is its bits, sign-extended if `type` is signed.
[[noreturn]] void fail_history(const Shape& shape, int64_t position, DataType type, int64_t value,
                               int64_t vocabulary);

}  // namespace tadpole
