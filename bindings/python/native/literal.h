// Python's numbers and nested lists of them, which have no element type until a call gives them one.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "bindings/python/native/errors.h"

namespace tadpole::python {

inline constexpr int kMaxRank = 32;
inline constexpr size_t kMaxLiteralSize = size_t{1} << 26;

/// In rising order. An empty list is of no kind.
enum class LiteralKind : uint8_t { kNone, kBool, kInteger, kFloat };

LiteralKind kind_of(DLDataType type);

inline bool is_list(PyObject* value) {
  return PyList_Check(value) || PyTuple_Check(value);
}

/// A bool, an int or a float, and not one of NumPy's scalars.
bool is_plain_number(nb::handle value);

class Literal {
 public:
  /// Nothing, unless the value is a plain number, a range, or a list or tuple of plain numbers.
  static std::optional<Literal> read(nb::handle value, const Label& label);

  LiteralKind kind() const { return kind_; }
  bool exceeds_int64() const { return exceeds_int64_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  size_t size() const { return values_.size(); }
  const Label& label() const { return label_; }

  /// The type that it takes beside a tensor, by tp_number_type.
  DLDataType type_beside(DLDataType tensor) const;

  /// Writes the elements in C order. A float type may round them, but not to zero or infinity, and any other
  /// must hold them.
  void write(DLDataType type, void* data) const;

 private:
  explicit Literal(const Label& label) : label_(label) {}

  bool read_axis(PyObject* value, size_t axis);
  void read_number(PyObject* value);

  Label label_;
  std::vector<int64_t> shape_;
  std::vector<long double> values_;  ///< It holds every int64, uint64 and double.
  LiteralKind kind_ = LiteralKind::kNone;
  bool exceeds_int64_ = false;
  bool exceeds_64_bits_ = false;
};

}  // namespace tadpole::python
