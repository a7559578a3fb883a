// An op's parameters, read once from the C API.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bindings/python/native/errors.h"

namespace tadpole::python {

struct Parameter : tp_param {
  int32_t kind;  ///< TP_PARAM_INPUT to TP_PARAM_DARG.
  size_t index;  ///< In the list of that kind.
  std::vector<const char*> choices;
  std::vector<DLDataType> accepts;  ///< In the order of kDataTypes.
  std::optional<size_t> namesake;   ///< Of an input: where the argument of its name is in `arguments`.
  nb::object default_object;  ///< Of a defaulted iarg or barg. Python has one of each bool and small int.

  bool is_list() const { return presence == TP_PARAM_LIST; }
};

struct Declaration {
  explicit Declaration(const tp_op* handle);

  Label label(const Parameter& parameter, Py_ssize_t member = -1) const;

  const tp_op* op;
  const char* name;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<Parameter> arguments;  ///< The iargs, targs, bargs and dargs, one list after another.

  /// The input that may hold bits, if the op has `bit_offset`. It always does, unless the op has `packed`
  /// too.
  std::optional<size_t> bits_input;
  std::optional<size_t> packed_barg;
};

}  // namespace tadpole::python
