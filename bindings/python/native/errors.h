// Raising Python's exceptions, and waiting for the library without the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "tadpole/tadpole.h"

namespace tadpole::python {

namespace nb = nanobind;

/// Throws nb::python_error. `type` is a class such as PyExc_ValueError.
[[noreturn]] void fail(PyObject* type, const std::string& message);

/// Frees the error, and throws the Python exception of its kind.
[[noreturn]] void fail(tp_error* error);

inline void check(tp_error* error) {
  if (error != nullptr) [[unlikely]]
    fail(error);
}

/// Takes a new reference from Python's C API, where null means an exception.
inline nb::object owned(PyObject* object) {
  if (object == nullptr) [[unlikely]]
    throw nb::python_error();
  return nb::steal(object);
}

/// A function of tadpole._frameworks.
nb::object framework(const char* function);

/// Python's repr, cut short, so that a user's text stays text in a message.
std::string quoted(nb::handle value);

/// Names a value in messages, as in "concat: input 'inputs[2]'".
struct Label {
  const char* owner;
  const char* noun;
  const char* name;
  Py_ssize_t member = -1;

  std::string text() const;
};

void retake_gil(PyThreadState* state);

/// Returns what `work` does, which calls the C API and nothing of Python's.
template <typename Work>
tp_error* without_gil(Work work) {
  PyThreadState* state = PyEval_SaveThread();
  tp_error* error = work();
  retake_gil(state);
  return error;
}

}  // namespace tadpole::python
