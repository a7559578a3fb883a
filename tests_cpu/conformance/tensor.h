// Logical tensors: values in C order, with no layout. Nothing in this directory uses the library's own code,
// except through the C API.
#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace conformance {

using Dims = std::vector<int64_t>;
using Bytes = std::vector<uint8_t>;

enum class Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat };

struct Type {
  Kind kind;
  int width;              ///< In bytes.
  int fraction_bits = 0;  ///< Of a float.

  bool operator==(const Type&) const = default;
};

inline constexpr Type kBool{Kind::kBool, 1};
inline constexpr Type kInt8{Kind::kSigned, 1};
inline constexpr Type kInt16{Kind::kSigned, 2};
inline constexpr Type kInt32{Kind::kSigned, 4};
inline constexpr Type kInt64{Kind::kSigned, 8};
inline constexpr Type kUInt8{Kind::kUnsigned, 1};
inline constexpr Type kUInt16{Kind::kUnsigned, 2};
inline constexpr Type kUInt32{Kind::kUnsigned, 4};
inline constexpr Type kUInt64{Kind::kUnsigned, 8};
inline constexpr Type kFloat16{Kind::kFloat, 2, 10};
inline constexpr Type kBFloat16{Kind::kFloat, 2, 7};
inline constexpr Type kFloat32{Kind::kFloat, 4, 23};
inline constexpr Type kFloat64{Kind::kFloat, 8, 52};

inline constexpr std::array kAllTypes{kBool,   kInt8,   kInt16,   kInt32,    kInt64,   kUInt8,  kUInt16,
                                      kUInt32, kUInt64, kFloat16, kBFloat16, kFloat32, kFloat64};

inline constexpr std::array kIntegerTypes{kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64};

DLDataType to_dlpack(Type type);
std::string to_string(Type type);
std::string to_string(const Dims& dims);

int64_t element_count(const Dims& shape);
Dims c_order_strides(const Dims& shape);
Dims coordinates_of(int64_t position, const Dims& shape);

/// Calls visit(offset) for each element, in C order.
template <typename Visit>
void for_each_offset(const Dims& shape, const Dims& strides, Visit&& visit, size_t axis = 0,
                     int64_t base = 0) {
  if (axis == shape.size()) {
    visit(base);
  } else if (axis + 1 == shape.size()) {
    for (int64_t i = 0; i < shape[axis]; ++i) visit(base + i * strides[axis]);
  } else {
    for (int64_t i = 0; i < shape[axis]; ++i) {
      for_each_offset(shape, strides, visit, axis + 1, base + i * strides[axis]);
    }
  }
}

/// memcpy, with a length that the compiler knows.
inline void copy_item(void* to, const void* from, int width) {
  switch (width) {
    case 1:
      std::memcpy(to, from, 1);
      break;
    case 2:
      std::memcpy(to, from, 2);
      break;
    case 4:
      std::memcpy(to, from, 4);
      break;
    default:
      std::memcpy(to, from, 8);
  }
}

/// Little-endian hosts only.
inline uint64_t load_bits(const uint8_t* address, int width) {
  uint64_t bits = 0;
  copy_item(&bits, address, width);
  return bits;
}

class Tensor {
 public:
  /// All zeros.
  Tensor(Type type, Dims shape);

  Type type() const { return type_; }
  const Dims& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  int64_t size() const { return size_; }
  const Bytes& bytes() const { return bytes_; }

  // These are not inline, so that the cases, which are compiled without optimisation, call optimised code.
  uint64_t bits(int64_t position) const;
  void set_bits(int64_t position, uint64_t bits);

  /// A NaN that was computed or converted rather than moved: any NaN is right in its place.
  /// In a bool tensor, the mark allows any true byte.
  bool is_any_nan(int64_t position) const;
  void mark_any_nan(int64_t position, bool any_nan);

  /// Moves one element from a tensor of the same type.
  void set(int64_t position, const Tensor& source, int64_t source_position);

  Tensor reshaped(Dims shape) const;
  Tensor broadcast_to(const Dims& shape) const;

 private:
  Type type_;
  Dims shape_;
  int64_t size_;
  Bytes bytes_;
  std::vector<bool> any_nan_;
};

}  // namespace conformance
