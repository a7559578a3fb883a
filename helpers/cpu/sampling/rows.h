// Finds each row's logits and settings in the operands of a sampling op.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "array/tad.h"
#include "helpers/common/sampling_math.h"

namespace tadpole::cpu {

/// The rows along an array's last axis.
struct Rows {
  explicit Rows(const NDArray& array)
      : base(array.bytes()),
        grid(array, axis_range(0, array.rank() - 1)),
        length(array.shape()[array.rank() - 1]),
        step(array.strides()[array.rank() - 1] * array.item_size()) {}

  std::byte* start(int64_t row) const { return base + grid.offset(row); }

  std::byte* base;
  OffsetGrid grid;
  int64_t length;
  int64_t step;  ///< In bytes, from one element of a row to the next.
};

/// A setting of any type and layout, read as a double.
class RowSetting {
 public:
  /// Every row has `otherwise` if `array` is null.
  RowSetting(const NDArray* array, double otherwise);

  double operator[](int64_t row) const {
    return grid_ ? read_(array_->bytes() + grid_->offset(row)) : otherwise_;
  }

  /// Whether the rows may have different values.
  bool varies() const { return grid_.has_value(); }

  /// Fails for the first row whose value is out of range.
  void check(Setting setting) const;

 private:
  const NDArray* array_;
  std::optional<OffsetGrid> grid_;
  double (*read_)(const std::byte*) = nullptr;
  double otherwise_;
};

}  // namespace tadpole::cpu
