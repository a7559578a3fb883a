#include "conformance/tensor.h"

#include <stdexcept>
#include <utility>

namespace conformance {

DLDataType to_dlpack(Type type) {
  constexpr std::array<uint8_t, 4> kCodes{6, kDLInt, kDLUInt, kDLFloat};
  const uint8_t code = type == kBFloat16 ? uint8_t{kDLBfloat} : kCodes.at(static_cast<size_t>(type.kind));
  return {code, static_cast<uint8_t>(8 * type.width), 1};
}

std::string to_string(Type type) {
  if (type == kBool) return "bool";
  if (type == kBFloat16) return "bfloat16";
  constexpr std::array kStems{"", "int", "uint", "float"};
  return kStems.at(static_cast<size_t>(type.kind)) + std::to_string(8 * type.width);
}

std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (const int64_t value : dims) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(value);
  }
  return text + "]";
}

int64_t element_count(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t length : shape) count *= length;
  return count;
}

Dims c_order_strides(const Dims& shape) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Dims coordinates_of(int64_t position, const Dims& shape) {
  Dims coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return coordinates;
}

Tensor::Tensor(Type type, Dims shape)
    : type_(type), shape_(std::move(shape)), size_(element_count(shape_)), bytes_(size_ * type.width) {}

uint64_t Tensor::bits(int64_t position) const {
  return load_bits(&bytes_[position * type_.width], type_.width);
}

void Tensor::set_bits(int64_t position, uint64_t bits) {
  copy_item(&bytes_[position * type_.width], &bits, type_.width);
}

bool Tensor::is_any_nan(int64_t position) const {
  return !any_nan_.empty() && any_nan_[position];
}

void Tensor::set(int64_t position, const Tensor& source, int64_t source_position) {
  set_bits(position, source.bits(source_position));
  if (!any_nan_.empty() || !source.any_nan_.empty())
    mark_any_nan(position, source.is_any_nan(source_position));
}

void Tensor::mark_any_nan(int64_t position, bool any_nan) {
  if (any_nan_.empty()) any_nan_.resize(size_);
  any_nan_[position] = any_nan;
}

Tensor Tensor::reshaped(Dims shape) const {
  if (element_count(shape) != size_) throw std::logic_error("cannot reshape to " + to_string(shape));
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::broadcast_to(const Dims& shape) const {
  if (shape == shape_) return *this;
  const Dims own_strides = c_order_strides(shape_);
  Dims strides(shape.size(), 0);
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] != 1) strides.at(shape.size() - shape_.size() + axis) = own_strides[axis];
  }
  Tensor result(type_, shape);
  int64_t position = 0;
  for_each_offset(shape, strides, [&](int64_t offset) { result.set(position++, *this, offset); });
  return result;
}

}  // namespace conformance
