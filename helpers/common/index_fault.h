#pragma once

#include <cstdint>

#include "tadpole/dtype.h"
#include "tadpole/shape.h"

namespace tadpole {

enum class Setting : uint8_t;

/// What a GPU's kernels leave in device memory, or in pinned host memory, about a bad index, history id,
/// setting or divisor. All zeros means none.
struct IndexFault {
  static constexpr int kNameBytes = 32;

  enum class Kind : uint8_t { kIndex, kHistory, kSetting, kDivisor };

  int32_t seen;       ///< The running call has met one. Cleared when that call ends.
  int32_t described;  ///< The fields below are those of the first call that met one.
  char op[kNameBytes];
  Kind kind;
  Setting setting;
  DataType type;
  int32_t rank;
  int64_t shape[kMaxRank];
  int64_t position;
  int64_t value;  ///< For a setting, the bits of a double.
  int64_t bound;
};

/// Reports the index at `position` in C order. `value` is its bits, sign-extended if `type` is signed.
[[noreturn]] void fail_index(const Shape& shape, int64_t position, DataType type, int64_t value,
                             int64_t bound);

/// Reports that an integer y is 0 at `position` in C order.
[[noreturn]] void fail_zero_divisor(const Shape& shape, int64_t position);

/// Reports a described fault in the words of the CPU.
[[noreturn]] void fail_for(const IndexFault& fault);

}  // namespace tadpole
