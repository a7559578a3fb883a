#include "bindings/python/native/literal.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/numpy.h"
#include "tadpole/half.h"

namespace tadpole::python {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64 && std::endian::native == std::endian::little);

/// An inexact result has its last bit set, so that rounding it to a half rounds the number only once.
float rounded_to_odd(long double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const uint32_t overshot = std::fabs(nearest) > std::fabs(value) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshot) | 1U);
}

/// The element is in the low bytes. Nothing, if the type cannot hold the value.
std::optional<uint64_t> bits_as(long double value, DLDataType type) {
  const auto rounded = [&](uint64_t bits, double held) {
    const bool fits = std::isinf(held) == std::isinf(value) && (held == 0) == (value == 0);
    return fits ? std::optional(bits) : std::nullopt;
  };
  if (type.code == kDLFloat && type.bits == 64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  if (type.code == kDLFloat && type.bits == 32)
    return rounded(std::bit_cast<uint32_t>(static_cast<float>(value)), static_cast<float>(value));
  if (type.code == kDLFloat) {
    const Float16 half(rounded_to_odd(value));
    return rounded(half.bits, static_cast<float>(half));
  }
  if (type.code == kDLBfloat) {
    const BFloat16 half(rounded_to_odd(value));
    return rounded(half.bits, static_cast<float>(half));
  }
  const uint64_t all_ones = type.code == TP_DL_BOOL ? 1 : ~uint64_t{0} >> (64 - type.bits);
  const long double highest = type.code == kDLInt ? all_ones >> 1 : all_ones;
  const long double lowest = type.code == kDLInt ? -highest - 1 : 0;
  if (!(value >= lowest && value <= highest)) return std::nullopt;
  if (value < 0) {
    const auto whole = static_cast<int64_t>(value);
    return whole == value ? std::optional(static_cast<uint64_t>(whole)) : std::nullopt;
  }
  const auto whole = static_cast<uint64_t>(value);
  return whole == value ? std::optional(whole) : std::nullopt;
}

/// A range, or lists that repeat one row, can stand for more elements than memory holds.
void require_size(double size, const Label& label) {
  if (size <= static_cast<double>(kMaxLiteralSize)) return;
  fail(PyExc_ValueError,
       label.text() + " has more than " + std::to_string(kMaxLiteralSize) + " items; pass an array");
}

std::string text_of(long double value, LiteralKind kind) {
  if (kind == LiteralKind::kFloat || value < -0x1p63L || value >= 0x1p64L)
    return quoted(nb::float_(static_cast<double>(value)));
  return value < 0 ? std::to_string(static_cast<int64_t>(value))
                   : std::to_string(static_cast<uint64_t>(value));
}

}  // namespace

LiteralKind kind_of(DLDataType type) {
  if (type.code == TP_DL_BOOL) return LiteralKind::kBool;
  return type.code == kDLInt || type.code == kDLUInt ? LiteralKind::kInteger : LiteralKind::kFloat;
}

bool is_plain_number(nb::handle value) {
  PyObject* object = value.ptr();
  // NumPy's float64 is a subclass of float.
  return PyLong_Check(object) || PyFloat_CheckExact(object) ||
         (PyFloat_Check(object) && !PyArray_IsScalar(object, Generic));
}

std::optional<Literal> Literal::read(nb::handle value, const Label& label) {
  if (PyRange_Check(value.ptr())) {
    // A slice has a length even where the whole range is too long for one.
    const nb::object start = value[nb::slice(static_cast<Py_ssize_t>(kMaxLiteralSize + 1))];
    require_size(static_cast<double>(nb::len(start)), label);
    return read(nb::tuple(value), label);
  }
  if (!is_list(value.ptr()) && !is_plain_number(value)) return std::nullopt;
  Literal literal(label);
  double size = 1;
  for (PyObject* first = value.ptr(); is_list(first); first = PySequence_Fast_GET_ITEM(first, 0)) {
    if (literal.shape_.size() == kMaxRank)
      fail(PyExc_ValueError, label.text() + " nests lists more than " + std::to_string(kMaxRank) + " deep");
    literal.shape_.push_back(PySequence_Fast_GET_SIZE(first));
    if (literal.shape_.back() == 0) break;
    size *= static_cast<double>(literal.shape_.back());
  }
  require_size(size, label);
  literal.values_.reserve(static_cast<size_t>(size));
  if (!literal.read_axis(value.ptr(), 0)) return std::nullopt;
  return literal;
}

// No Python code runs in here, so no list can change on the way.
bool Literal::read_axis(PyObject* value, size_t axis) {
  if (!is_list(value) && !is_plain_number(value)) return false;
  if (is_list(value) ? axis == shape_.size() || PySequence_Fast_GET_SIZE(value) != shape_[axis]
                     : axis != shape_.size()) {
    fail(PyExc_ValueError,
         label_.text() + " is ragged: its lists differ in length or depth on axis " + std::to_string(axis));
  }
  if (!is_list(value)) {
    read_number(value);
    return true;
  }
  for (Py_ssize_t item = 0; item < shape_[axis]; ++item) {
    if (!read_axis(PySequence_Fast_GET_ITEM(value, item), axis + 1)) return false;
  }
  return true;
}

void Literal::read_number(PyObject* value) {
  if (!PyLong_Check(value)) {
    kind_ = LiteralKind::kFloat;
    return values_.push_back(PyFloat_AS_DOUBLE(value));
  }
  kind_ = std::max(kind_, PyBool_Check(value) ? LiteralKind::kBool : LiteralKind::kInteger);
  int overflow = 0;
  const long long whole = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return values_.push_back(whole);
  exceeds_int64_ = true;
  const unsigned long long large = PyLong_AsUnsignedLongLong(value);
  if (PyErr_Occurred() == nullptr) return values_.push_back(large);
  PyErr_Clear();
  exceeds_64_bits_ = true;
  values_.push_back(PyLong_AsDouble(value));
  if (PyErr_Occurred() == nullptr) return;
  PyErr_Clear();
  fail(PyExc_ValueError, label_.text() + " has an integer that no type can hold");
}

DLDataType Literal::type_beside(DLDataType tensor) const {
  DLDataType type{};
  check(tp_number_type(kind_ == LiteralKind::kFloat     ? TP_ARGUMENT_FLOAT
                       : kind_ == LiteralKind::kInteger ? TP_ARGUMENT_INT
                                                        : TP_ARGUMENT_BOOL,
                       tensor, &type));
  return type;
}

void Literal::write(DLDataType type, void* data) const {
  const auto refuse = [&](const std::string& number) {
    fail(PyExc_ValueError, label_.text() + (shape_.empty() ? " is " : " has ") + number + ", which " +
                               dtype_name(type) + " cannot hold");
  };
  if (exceeds_64_bits_ && kind_of(type) != LiteralKind::kFloat) refuse("an integer beyond 64 bits");
  const size_t width = type.bits / 8;
  for (size_t index = 0; index < values_.size(); ++index) {
    const std::optional<uint64_t> bits = bits_as(values_[index], type);
    if (!bits) refuse(text_of(values_[index], kind_));
    std::memcpy(static_cast<std::byte*>(data) + index * width, &*bits, width);
  }
}

}  // namespace tadpole::python
