// Reading an op's arguments from Python values.
#pragma once

#include <memory_resource>

#include "bindings/python/native/declaration.h"

namespace tadpole::python {

int64_t integer_from(nb::handle value, const Label& label);

/// An integer, or one of the parameter's words.
int64_t choice_from(nb::handle value, const Parameter& parameter, const Label& label);

double float_from(nb::handle value, const Label& label);
bool bool_from(nb::handle value, const Label& label);

/// Appends a sequence of integers, or one integer.
void append_integers(nb::handle value, const Label& label, std::pmr::vector<int64_t>& integers);

/// Whether the value is an int that a double would round.
bool exceeds_double(nb::handle value);

/// The four lists of a tp_call.
struct Arguments {
  explicit Arguments(std::pmr::memory_resource* arena)
      : iargs(arena), targs(arena), bargs(arena), dargs(arena) {}

  /// `all` has a value for each input and then each argument that the op declares; None leaves it out.
  Arguments(const Declaration& op, std::span<PyObject* const> all, std::pmr::memory_resource* arena);

  void fill(tp_call& call) const;

  std::pmr::vector<int64_t> iargs;
  std::pmr::vector<double> targs;
  std::pmr::vector<uint8_t> bargs;
  std::pmr::vector<DLDataType> dargs;
};

}  // namespace tadpole::python
