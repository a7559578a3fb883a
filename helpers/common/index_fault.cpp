#include "helpers/common/index_fault.h"

#include <bit>

#include "array/shape_math.h"
#include "helpers/common/sampling_fault.h"
#include "tadpole/error.h"

namespace tadpole {

void fail_index(const Shape& shape, int64_t position, DataType type, int64_t value, int64_t bound) {
  const std::string where = shape.empty() ? "" : to_string(coordinates_of(position, shape));
  const std::string what =
      type == DataType::kUInt64 ? std::to_string(static_cast<uint64_t>(value)) : std::to_string(value);
  if (bound == 0) {
    fail(ErrorCode::kIndexOutOfRange, "indices", where, " is ", what,
         "; expected no index into an axis of length 0");
  }
  fail(ErrorCode::kIndexOutOfRange, "indices", where, " is ", what, "; expected ", -bound, " to ", bound - 1,
       " for an axis of length ", bound);
}

void fail_zero_divisor(const Shape& shape, int64_t position) {
  fail(ErrorCode::kInvalidArgument, "y", shape.empty() ? "" : to_string(coordinates_of(position, shape)),
       " is 0; expected no division by zero, since x and y are integers");
}

void fail_for(const IndexFault& fault) {
  const Shape shape(std::span<const int64_t>(fault.shape, static_cast<size_t>(fault.rank)));
  if (fault.kind == IndexFault::Kind::kSetting)
    fail_setting(fault.setting, shape, fault.position, std::bit_cast<double>(fault.value));
  if (fault.kind == IndexFault::Kind::kHistory)
    fail_history(shape, fault.position, fault.type, fault.value, fault.bound);
  if (fault.kind == IndexFault::Kind::kDivisor) fail_zero_divisor(shape, fault.position);
  fail_index(shape, fault.position, fault.type, fault.value, fault.bound);
}

}  // namespace tadpole
