#include "helpers/cpu/sampling/rows.h"

#include "helpers/common/sampling_fault.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::cpu {

RowSetting::RowSetting(const NDArray* array, double otherwise) : array_(array), otherwise_(otherwise) {
  if (array == nullptr || array->size() == 0) return;
  visit_type(array->dtype(), NUMERIC_TYPES, [&]<typename T>(std::type_identity<T>) {
    using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    read_ = [](const std::byte* at) {
      return static_cast<double>(static_cast<Number>(*reinterpret_cast<const T*>(at)));
    };
  });
  grid_.emplace(*array, axis_range(0, array->rank()));
  if (grid_->uniform_step() != 0) return;
  otherwise_ = read_(array->bytes());
  grid_.reset();
}

void RowSetting::check(Setting setting) const {
  if (array_ == nullptr || array_->size() == 0) return;
  for (int64_t row = 0; row < (varies() ? array_->size() : 1); ++row) {
    const double value = (*this)[row];
    if (!in_range(setting, value)) fail_setting(setting, array_->shape(), row, value);
  }
}

}  // namespace tadpole::cpu
