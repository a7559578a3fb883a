// The members of NDArray that allocate. They are here because array/ knows nothing of memory or devices.
#include <cstring>

#include "array/shape_math.h"
#include "runtime/allocation.h"
#include "runtime/device.h"

namespace tadpole {

NDArray NDArray::empty(DataType dtype, const Shape& shape, Device device) {
  const DeviceScope scope(device);
  NDArray array(dtype, shape, device);
  if (on_cuda(array)) {
    array.owner_ = cuda_runtime()->allocate(array.size_ * array.item_size());
    array.data_ = static_cast<std::byte*>(array.owner_.get());
    return array;
  }
  auto buffer = make_shared_buffer(array.size_, array.item_size());
  array.data_ = buffer->data();
  array.owner_ = std::move(buffer);
  return array;
}

NDArray NDArray::from_bytes(DataType dtype, const Shape& shape, const void* values, size_t count) {
  if (static_cast<size_t>(checked_element_count(shape, size_of(dtype))) != count) {
    fail(ErrorCode::kInvalidArgument, "got ", count, " values for shape ", shape);
  }
  NDArray array = empty(dtype, shape);
  if (count != 0) std::memcpy(array.data_, values, count * static_cast<size_t>(array.item_size()));
  return array;
}

}  // namespace tadpole
