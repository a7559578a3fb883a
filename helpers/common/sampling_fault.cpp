#include "helpers/common/sampling_fault.h"

#include <string>

#include "array/shape_math.h"
#include "tadpole/error.h"

namespace tadpole {
namespace {

struct SettingText {
  const char* name;
  const char* range;
};

/// In the order of Setting.
constexpr SettingText kSettingTexts[] = {
    {"uniform", "at least 0 and below 1"},
    {"temperature", "a finite number, 0 or more"},
    {"top_p", "above 0 and at most 1"},
    {"min_p", "0 to 1"},
    {"repetition", "above 0"},
    {"frequency", "a number"},
    {"presence", "a number"},
};

}  // namespace

void fail_setting(Setting setting, const Shape& rows, int64_t row, double value) {
  const auto [name, range] = kSettingTexts[static_cast<int>(setting)];
  const std::string where = rows.rank() > 1 ? to_string(coordinates_of(row, rows)) : std::to_string(row);
  fail(ErrorCode::kInvalidArgument, name, " is ", value, " in row ", where, "; expected ", range);
}

void fail_history(const Shape& shape, int64_t position, DataType type, int64_t value, int64_t vocabulary) {
  const std::string id =
      type == DataType::kUInt64 ? std::to_string(static_cast<uint64_t>(value)) : std::to_string(value);
  fail(ErrorCode::kIndexOutOfRange, "history", coordinates_of(position, shape), " is ", id,
       "; expected an id below ", vocabulary, ", the length of the last axis of logits");
}

}  // namespace tadpole
