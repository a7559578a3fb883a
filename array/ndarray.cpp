#include "tadpole/ndarray.h"

#include <cstdlib>

#include "array/shape_math.h"
#include "array/type_error.h"

namespace tadpole {
namespace {

// Leaves room to add and double byte offsets without overflow; no address space is this large.
constexpr int64_t kMaxSpanBytes = int64_t{1} << 60;

DataType require_valid(DataType dtype) {
  if (static_cast<int>(dtype) >= kDataTypeCount) fail_type("unknown ", dtype);
  return dtype;
}

void require_addressable(const Shape& shape, const Shape& strides, int64_t item_size, const std::byte* data) {
  int64_t span = 0;
  int64_t before = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(strides[axis], (shape[axis] - 1) * item_size, &reach) ||
        reach > kMaxSpanBytes || reach < -kMaxSpanBytes || (span += std::abs(reach)) > kMaxSpanBytes) {
      fail(ErrorCode::kInvalidArgument, "shape ", shape, " with strides ", strides,
           " overflows the address space");
    }
    before -= std::min<int64_t>(reach, 0);
  }
  if (static_cast<uintptr_t>(before) >= reinterpret_cast<uintptr_t>(data)) {
    fail(ErrorCode::kInvalidArgument, "shape ", shape, " with strides ", strides, " reaches below address 0");
  }
}

bool in_c_order(const Shape& shape, const Shape& strides) {
  int64_t expected = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

}  // namespace

NDArray::NDArray(DataType dtype, const Shape& shape, Device device)
    : size_(1), dtype_(require_valid(dtype)), device_(device), shape_(shape), strides_(shape) {
  int64_t stride = 1;
  int64_t bytes = item_size();
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const int64_t length = shape[axis];
    strides_[axis] = stride;
    if (length < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(length, 1), &bytes)) {
      checked_element_count(shape, item_size());  // says which
    }
    stride *= std::max<int64_t>(length, 1);
    size_ *= length;
  }
}

NDArray NDArray::placeholder(DataType dtype, const Shape& shape, Device device) {
  return {dtype, shape, device};
}

NDArray NDArray::wrap(void* data, DataType dtype, const Shape& shape, const Shape& strides, Device device,
                      std::shared_ptr<void> owner) {
  NDArray array(dtype, shape, device);
  if (!strides.empty() && strides.rank() != shape.rank()) {
    fail(ErrorCode::kInvalidArgument, "strides ", strides, " do not match shape ", shape);
  }
  array.data_ = static_cast<std::byte*>(data);
  array.owner_ = std::move(owner);
  if (array.size_ == 0) return array;

  if (data == nullptr) fail(ErrorCode::kInvalidArgument, "data is null, but the shape is ", shape);
  if ((reinterpret_cast<uintptr_t>(data) & static_cast<uintptr_t>(array.item_size() - 1)) != 0) {
    fail(ErrorCode::kInvalidArgument, "data is not aligned to the ", array.item_size(), " bytes of a ",
         dtype);
  }
  for (int axis = 0; axis < strides.rank(); ++axis) {
    // Producers leave anything in the stride of an axis that is never stepped along.
    if (shape[axis] == 1 || strides[axis] == array.strides_[axis]) continue;
    array.strides_[axis] = strides[axis];
    array.is_contiguous_ = false;
  }
  if (!array.is_contiguous_ || array.size_ * array.item_size() > kMaxSpanBytes) {
    require_addressable(shape, array.strides_, array.item_size(), array.data_);
  }
  return array;
}

void NDArray::require_dtype(DataType expected) const {
  if (dtype_ != expected) fail_type("the array holds ", dtype_, ", not ", expected);
}

int64_t NDArray::checked_offset(const Shape& coordinates) const {
  if (!has_values()) fail(ErrorCode::kNeedsValues, "a placeholder has no elements to read");
  if (device_.type != DeviceType::kCpu) fail(ErrorCode::kInvalidArgument, "the array is on ", device_);
  if (coordinates.rank() != rank()) {
    fail(ErrorCode::kInvalidArgument, "coordinates ", coordinates, " do not match shape ", shape_);
  }
  int64_t offset = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    const int64_t position = coordinates[axis];
    if (position < -shape_[axis] || position >= shape_[axis]) {
      fail(ErrorCode::kIndexOutOfRange, "coordinates ", coordinates, " are out of range for shape ", shape_);
    }
    offset += (position < 0 ? position + shape_[axis] : position) * strides_[axis];
  }
  return offset;
}

NDArray NDArray::view(const Shape& shape, const Shape& strides, int64_t offset) const {
  if (strides.rank() != shape.rank()) {
    fail(ErrorCode::kInvalidArgument, "strides ", strides, " do not match shape ", shape);
  }
  NDArray result(dtype_, shape, device_);
  result.owner_ = owner_;
  result.data_ = data_;
  if (result.size_ == 0) return result;
  result.strides_ = strides;
  result.is_contiguous_ = in_c_order(shape, strides);
  if (data_ != nullptr) result.data_ += offset * item_size();
  return result;
}

NDArray NDArray::permute(const Shape& axes) const {
  const Shape order = normalize_permutation(axes, rank());
  return view(permuted(shape_, order), permuted(strides_, order));
}

NDArray NDArray::slice(int axis, int64_t first, int64_t count, int64_t step) const {
  axis = normalize_axis(axis, rank());
  const int64_t length = shape_[axis];
  int64_t last = 0;
  const bool inside = count > 0 && !__builtin_mul_overflow(count - 1, step, &last) &&
                      !__builtin_add_overflow(first, last, &last) && std::min(first, last) >= 0 &&
                      std::max(first, last) < length;
  if (count != 0 && !inside) {
    fail(ErrorCode::kIndexOutOfRange, count, " positions from ", first, " with step ", step,
         " do not fit in axis ", axis, " of shape ", shape_);
  }
  Shape shape = shape_;
  Shape strides = strides_;
  shape[axis] = count;
  if (count > 1) strides[axis] *= step;
  return view(shape, strides, count > 0 ? first * strides_[axis] : 0);
}

NDArray NDArray::broadcast_to(const Shape& shape) const {
  Shape widened = shape;
  if (!broadcast_with(widened, shape_) || widened != shape) {
    fail(ErrorCode::kInvalidArgument, "shape ", shape_, " does not broadcast to ", shape);
  }
  Shape strides;
  for (int own = rank() - shape.rank(); own < rank(); ++own) {
    strides.push_back(own >= 0 && shape_[own] != 1 ? strides_[own] : 0);
  }
  return view(shape, strides);
}

NDArray NDArray::reshape(const Shape& shape) const {
  const Shape resolved = resolve_reshape(shape_, shape);
  if (const auto strides = reshaped_strides(shape_, strides_, resolved)) return view(resolved, *strides);
  return (has_values() ? copy() : *this).view(resolved, contiguous_strides(resolved));
}

}  // namespace tadpole
