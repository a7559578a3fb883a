// A MaskOperand as a kernel reads it, where it lies.
#pragma once

#include "cuda/loop/packet.cuh"
#include "helpers/common/mask_operand.h"

namespace tadpole::cuda {

/// One row of a mask. Without `data` it allows everything.
struct MaskRow {
  __device__ __forceinline__ bool operator[](int64_t position) const {
    if (data == nullptr) return true;
    if (packed) return (*byte_of(position) >> ((first_bit + position) & 7) & 1) != 0;
    bool allowed = false;
    on_width(int64_t{1} << width_shift, [&]<typename T>(T) {
      allowed = (*reinterpret_cast<const T*>(data + position * step) & static_cast<T>(tested)) != 0;
    });
    return allowed;
  }

  /// Of a packed row. Words are little-endian, so their bytes are in the order of their bits.
  __device__ __forceinline__ const uint8_t* byte_of(int64_t position) const {
    const int64_t byte = (first_bit + position) >> 3;
    return data + (byte >> width_shift) * step + (byte & ((1 << width_shift) - 1));
  }

  const uint8_t* data = nullptr;
  int64_t step = 0;  ///< In bytes, from one element or word to the next.
  int64_t first_bit = 0;
  int tested = -1;  ///< The bits of an element that count, extended by its sign.
  int width_shift = 0;
  bool packed = false;
};

/// The rows of a mask along one axis, numbered in C order of the other axes.
class MaskRows {
 public:
  /// Allows everything.
  MaskRows() = default;

  /// `shape` is that of the positions, and is neither empty nor a scalar's. A null mask allows everything.
  MaskRows(const MaskOperand* mask, const Shape& shape, int axis) {
    if (mask == nullptr) return;
    const NDArray& array = mask->array;
    const int last = shape.rank() - 1;
    const NDArray heads = array.slice(axis, 0, 1);
    crosses_words_ = mask->packed && axis != last;
    heads_ = Walk(crosses_words_ ? heads.slice(last, 0, 1) : heads);
    columns_ = Divider(shape[last]);
    step_ = array.strides()[axis] * array.item_size();
    first_ = {.data = reinterpret_cast<const uint8_t*>(array.bytes()),
              .step = crosses_words_ ? array.strides()[last] * array.item_size() : step_,
              .first_bit = mask->bit_offset,
              .width_shift = std::countr_zero(static_cast<uint64_t>(array.item_size())),
              .packed = mask->packed};
  }

  /// Along the last axis.
  MaskRows(const MaskOperand* mask, const Shape& shape) : MaskRows(mask, shape, shape.rank() - 1) {}

  __device__ __forceinline__ MaskRow operator[](int64_t number) const {
    MaskRow row = first_;
    if (row.data == nullptr) return row;
    const Division at = crosses_words_ ? columns_(number) : Division{number, 0};
    row.data += heads_.offset(at.quotient);
    if (!crosses_words_) return row;
    // Such a row is the same bit of one byte from each row of words.
    return {.data = row.byte_of(at.remainder),
            .step = step_,
            .tested = 1 << ((row.first_bit + at.remainder) & 7)};
  }

 private:
  MaskRow first_;
  Walk heads_;
  Divider columns_;
  int64_t step_ = 0;
  bool crosses_words_ = false;
};

}  // namespace tadpole::cuda
