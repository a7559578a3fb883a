#include "bindings/python/native/errors.h"

#include <cxxabi.h>
#include <unistd.h>

#include <memory>

namespace tadpole::python {
namespace {

nb::object class_of(const tp_error* error) {
  switch (tp_error_code(error)) {
    case TP_ERROR_INVALID_ARGUMENT:
      return nb::borrow(tp_error_is_type_error(error) != 0 ? PyExc_TypeError : PyExc_ValueError);
    case TP_ERROR_UNKNOWN_OP:
    case TP_ERROR_NEEDS_VALUES:
      return nb::borrow(PyExc_ValueError);
    case TP_ERROR_INDEX_OUT_OF_RANGE:
      return nb::borrow(PyExc_IndexError);
    case TP_ERROR_OUT_OF_MEMORY:
      return nb::borrow(PyExc_MemoryError);
    // The cause may be the value or the machine, and this is both a ValueError and an OSError.
    case TP_ERROR_UNSUPPORTED:
      return nb::module_::import_("io").attr("UnsupportedOperation");
    default:
      return nb::borrow(PyExc_OSError);
  }
}

}  // namespace

void fail(PyObject* type, const std::string& message) {
  // A path in a message need not be UTF-8.
  const nb::object text =
      owned(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(type, text.ptr());
  throw nb::python_error();
}

void fail(tp_error* error) {
  const std::unique_ptr<tp_error, void (*)(tp_error*)> owner(error, tp_error_free);
  fail(class_of(error).ptr(), tp_error_message(error));
}

std::string quoted(nb::handle value) {
  constexpr size_t kMaxCharacters = 80;
  const nb::str text = nb::repr(value);
  if (nb::len(text) <= kMaxCharacters) return text.c_str();
  return nb::borrow<nb::str>(owned(PyUnicode_Substring(text.ptr(), 0, kMaxCharacters))).c_str() +
         std::string("...");
}

std::string Label::text() const {
  std::string whole = name;
  if (member >= 0) whole.append("[").append(std::to_string(member)).append("]");
  return std::string(owner) + ": " + noun + " " + quoted(nb::str(whole.c_str()));
}

void retake_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    // Python is ending a daemon thread at exit. The destructors above must not run without the GIL, so the
    // thread waits for the process to end, as it does by itself from Python 3.14 on.
    for (;;) pause();
  }
}

}  // namespace tadpole::python
