#include "bindings/python/native/arguments.h"

#include <algorithm>

#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/numpy.h"

namespace tadpole::python {
namespace {

constexpr Py_ssize_t kMaxListLength = 65536;

/// Rewords a conversion's TypeError, and passes any other exception on.
[[noreturn]] void fail_type(nb::handle value, const Label& label, const char* expected) {
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  fail(PyExc_TypeError, label.text() + " is " + quoted(value) + "; expected " + expected);
}

/// Whether the C API needs a value in this place: its lists can leave off only their ends.
bool is_needed(const Declaration& op, std::span<PyObject* const> values, size_t position) {
  const Parameter& parameter = op.arguments[position];
  if (parameter.presence == TP_PARAM_REQUIRED) return true;
  for (; position < values.size() && op.arguments[position].kind == parameter.kind; ++position) {
    if (values[position] != Py_None) return true;
  }
  return false;
}

/// Whether the call has the input of an optional argument's name, so that any value can hold its place.
bool is_overridden(const Declaration& op, std::span<PyObject* const> inputs, size_t position) {
  return op.arguments[position].presence == TP_PARAM_OPTIONAL &&
         std::ranges::any_of(op.inputs, [&](const Parameter& input) {
           return input.namesake == position && inputs[input.index] != Py_None;
         });
}

}  // namespace

int64_t integer_from(nb::handle value, const Label& label) {
  int overflow = 0;
  const long long integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0) fail(PyExc_ValueError, label.text() + " is an integer that int64 cannot hold");
  if (integer == -1 && PyErr_Occurred() != nullptr) fail_type(value, label, "an integer");
  return integer;
}

int64_t choice_from(nb::handle value, const Parameter& parameter, const Label& label) {
  if (parameter.choices.empty() || !PyUnicode_Check(value.ptr())) return integer_from(value, label);
  for (size_t number = 0; number < parameter.choices.size(); ++number) {
    if (PyUnicode_CompareWithASCIIString(value.ptr(), parameter.choices[number]) == 0)
      return static_cast<int64_t>(number);
  }
  std::string words;
  for (const char* const& word : parameter.choices)
    words += (words.empty()                        ? "'"
              : &word == &parameter.choices.back() ? " or '"
                                                   : ", '") +
             (word + std::string("'"));
  fail(PyExc_ValueError, label.text() + " is " + quoted(value) + "; expected " + words);
}

bool exceeds_double(nb::handle value) {
  if (!PyLong_Check(value.ptr())) return false;
  const double rounded = PyLong_AsDouble(value.ptr());
  if (PyErr_Occurred() == nullptr) return std::abs(rounded) >= 0x1p53 && !nb::float_(rounded).equal(value);
  PyErr_Clear();
  return true;
}

double float_from(nb::handle value, const Label& label) {
  if (PyArray_IsScalar(value.ptr(), Integer)) return float_from(owned(PyNumber_Index(value.ptr())), label);
  if (exceeds_double(value)) fail(PyExc_ValueError, label.text() + " is an integer that float64 cannot hold");
  const double number = PyFloat_AsDouble(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) fail_type(value, label, "a number");
  return number;
}

bool bool_from(nb::handle value, const Label& label) {
  if (PyBool_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Bool))
    return PyObject_IsTrue(value.ptr()) == 1;
  if (PyLong_CheckExact(value.ptr()) && (value.equal(nb::int_(0)) || value.equal(nb::int_(1))))
    return PyObject_IsTrue(value.ptr()) == 1;
  fail_type(value, label, "True or False");
}

void append_integers(nb::handle value, const Label& label, std::pmr::vector<int64_t>& integers) {
  PyObject* object = value.ptr();
  const bool is_text = PyUnicode_Check(object) || PyBytes_Check(object);
  const Py_ssize_t length = !is_text && PySequence_Check(object) != 0 ? PySequence_Size(object) : -1;
  if (length < 0) {
    PyErr_Clear();  // An array of rank 0 has no length.
    if (PyIndex_Check(object) == 0) fail_type(value, label, "an integer or a sequence of integers");
    return integers.push_back(integer_from(value, label));
  }
  if (length > kMaxListLength) {
    fail(PyExc_ValueError, label.text() + " has " + std::to_string(length) + " values; expected at most " +
                               std::to_string(kMaxListLength));
  }
  for (Label item = {label.owner, label.noun, label.name, 0}; item.member < length; ++item.member)
    integers.push_back(integer_from(owned(PySequence_GetItem(object, item.member)), item));
}

Arguments::Arguments(const Declaration& op, std::span<PyObject* const> all, std::pmr::memory_resource* arena)
    : Arguments(arena) {
  const std::span<PyObject* const> values = all.subspan(op.inputs.size());
  const Parameter* first_list = nullptr;
  size_t first_length = 0;
  for (size_t position = 0; position < values.size(); ++position) {
    const Parameter& parameter = op.arguments[position];
    const Label label = op.label(parameter);
    const nb::handle value = values[position];
    const bool given = !value.is_none();
    if (parameter.is_list()) {
      const size_t before = iargs.size();
      if (given) append_integers(value, label, iargs);
      const size_t length = iargs.size() - before;
      if (first_list == nullptr) {
        first_list = &parameter;
        first_length = length;
      } else if (length != first_length) {
        fail(PyExc_ValueError, label.text() + " has " + std::to_string(length) + " values, but '" +
                                   first_list->name + "' has " + std::to_string(first_length));
      }
    } else if (!given && !is_needed(op, values, position)) {
      continue;
    } else if (!given && parameter.presence != TP_PARAM_DEFAULTED && !is_overridden(op, all, position)) {
      fail(PyExc_TypeError, label.text() + " is missing");
    } else if (parameter.kind == TP_PARAM_IARG) {
      iargs.push_back(given ? choice_from(value, parameter, label) : parameter.default_iarg);
    } else if (parameter.kind == TP_PARAM_TARG) {
      targs.push_back(given ? float_from(value, label) : parameter.default_targ);
    } else if (parameter.kind == TP_PARAM_BARG) {
      bargs.push_back(given ? static_cast<uint8_t>(bool_from(value, label)) : parameter.default_barg);
    } else {
      dargs.push_back(given ? dtype_from(value, label) : parameter.default_darg);
    }
  }
}

void Arguments::fill(tp_call& call) const {
  call.iargs = iargs.data();
  call.num_iargs = iargs.size();
  call.targs = targs.data();
  call.num_targs = targs.size();
  call.bargs = bargs.data();
  call.num_bargs = bargs.size();
  call.dargs = dargs.data();
  call.num_dargs = dargs.size();
}

}  // namespace tadpole::python
