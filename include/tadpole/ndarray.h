#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tadpole/dtype.h"
#include "tadpole/export.h"
#include "tadpole/runtime.h"
#include "tadpole/shape.h"

namespace tadpole {

/// A strided view of typed memory, which it may share ownership of. Like std::span, copying an NDArray copies
/// the view, and a const NDArray still gives write access to its elements. Strides count elements.
class TADPOLE_API NDArray {
 public:
  /// An empty float32 vector.
  NDArray() : shape_{0}, strides_{1} {}

  /// A new array in C order, with its elements uninitialised.
  static NDArray empty(DataType dtype, const Shape& shape, Device device = {});

  /// A view of the caller's memory, which must outlive it unless `owner` keeps it alive. No strides means C
  /// order.
  static NDArray wrap(void* data, DataType dtype, const Shape& shape, const Shape& strides = {},
                      Device device = {}, std::shared_ptr<void> owner = nullptr);

  /// The same over constant memory. No op writes an input, but the array must not be used as an output.
  template <typename T>
  requires std::is_const_v<T>
  static NDArray wrap(T* data, DataType dtype, const Shape& shape, const Shape& strides = {},
                      Device device = {}, std::shared_ptr<void> owner = nullptr) {
    return wrap(const_cast<void*>(static_cast<const void*>(data)), dtype, shape, strides, device,
                std::move(owner));
  }

  /// A type and a shape with no data, for shape inference.
  static NDArray placeholder(DataType dtype, const Shape& shape, Device device = {});

  /// A new array holding `values` in C order.
  template <typename T>
  static NDArray from(const Shape& shape, std::span<const T> values) {
    return from_bytes(dtype_of<T>(), shape, values.data(), values.size());
  }
  template <typename T>
  static NDArray from(const Shape& shape, std::initializer_list<T> values) {
    return from_bytes(dtype_of<T>(), shape, values.begin(), values.size());
  }
  template <typename T>
  static NDArray scalar(T value) {
    return from<T>({}, {value});
  }

  // The same with the shape in a vector. They are templates, so that braces never choose them.
  template <std::integral Integer>
  static NDArray empty(DataType dtype, const std::vector<Integer>& shape, Device device = {}) {
    return empty(dtype, Shape(shape), device);
  }
  template <typename T, std::integral Integer, std::integral Stride = int64_t>
  static NDArray wrap(T* data, DataType dtype, const std::vector<Integer>& shape,
                      const std::vector<Stride>& strides = {}, Device device = {},
                      std::shared_ptr<void> owner = nullptr) {
    return wrap(data, dtype, Shape(shape), Shape(strides), device, std::move(owner));
  }
  template <std::integral Integer>
  static NDArray placeholder(DataType dtype, const std::vector<Integer>& shape, Device device = {}) {
    return placeholder(dtype, Shape(shape), device);
  }
  template <typename T, std::integral Integer>
  static NDArray from(const std::vector<Integer>& shape, std::span<const T> values) {
    return from<T>(Shape(shape), values);
  }
  template <typename T, std::integral Integer>
  static NDArray from(const std::vector<Integer>& shape, std::initializer_list<T> values) {
    return from<T>(Shape(shape), values);
  }

  DataType dtype() const { return dtype_; }
  Device device() const { return device_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  int64_t size() const { return size_; }
  int64_t item_size() const { return size_of(dtype_); }
  bool is_contiguous() const { return is_contiguous_; }

  /// False for a placeholder that stands for one element or more.
  bool has_values() const { return data_ != nullptr || size_ == 0; }

  /// The address of the element whose coordinates are all zero.
  std::byte* bytes() const { return data_; }

  /// bytes(), checked to hold T.
  template <typename T>
  T* data() const {
    require_dtype(dtype_of<T>());
    return reinterpret_cast<T*>(data_);
  }

  /// One element of a CPU array. Negative coordinates count from the end.
  template <typename T>
  T& at(const Shape& coordinates) const {
    return data<T>()[checked_offset(coordinates)];
  }

  /// The elements in C order, from any device.
  template <typename T>
  std::vector<T> to_vector() const {
    require_dtype(dtype_of<T>());
    const NDArray dense = to(Device{}).contiguous();
    // A bool array may hold any byte, which only uint8_t can read.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const auto* first = reinterpret_cast<const Stored*>(dense.bytes());
    return std::vector<T>(first, first + size_);
  }

  /// A view with the axes in the given order.
  NDArray permute(const Shape& axes) const;

  /// A view of `count` positions of one axis: first, first + step, and so on. Java's slice takes an end
  /// instead of a count.
  NDArray slice(int axis, int64_t first, int64_t count, int64_t step = 1) const;

  /// A view of `count` positions of one axis from `first` on, as Java's narrow is.
  NDArray narrow(int axis, int64_t first, int64_t count) const { return slice(axis, first, count); }

  /// A view that repeats this array by NumPy's broadcasting rule.
  NDArray broadcast_to(const Shape& shape) const;

  /// The same elements in another shape (one -1 allowed): a view if the strides allow it, or else a copy.
  NDArray reshape(const Shape& shape) const;

  /// A new array in C order.
  NDArray copy() const;

  /// This array if it is on `device`, or else a copy there in C order. One side must be the CPU. It waits for
  /// this thread's stream.
  NDArray to(Device device) const;

  /// Makes an array that Tadpole allocated on a GPU safe to use on a second cudaStream_t, which must then
  /// outlive it. That stream waits for the work queued so far on the one that made the array, and the memory
  /// is freed only after the work of both. The host does not wait. On the CPU it does nothing.
  void share_with_stream(void* stream) const;

  /// This array if it is in C order, or else a copy.
  NDArray contiguous() const { return is_contiguous() && has_values() ? *this : copy(); }

  /// A view of the same memory with another layout, which the caller has checked to lie inside it.
  NDArray view(const Shape& shape, const Shape& strides, int64_t offset = 0) const;

 private:
  NDArray(DataType dtype, const Shape& shape, Device device);

  static NDArray from_bytes(DataType dtype, const Shape& shape, const void* values, size_t count);
  void require_dtype(DataType expected) const;
  int64_t checked_offset(const Shape& coordinates) const;

  std::byte* data_ = nullptr;
  int64_t size_ = 0;
  DataType dtype_ = DataType::kFloat32;
  bool is_contiguous_ = true;
  Device device_;
  std::shared_ptr<void> owner_;
  Shape shape_;
  Shape strides_;
};

}  // namespace tadpole
