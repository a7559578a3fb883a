// One call of an op, from Python's values to a tp_call and back.
#pragma once

#include "bindings/python/native/arguments.h"
#include "bindings/python/native/arrays.h"
#include "bindings/python/native/operands.h"

namespace tadpole::python {

/// An array's type and shape, without its values.
struct Spec {
  DLDataType type;
  std::vector<int64_t> shape;
};

class Call {
 public:
  /// `values` has one for each input and then each argument, and outlives the call.
  Call(const Declaration& op, std::span<PyObject* const> values);

  /// The first input whose type has __tadpole_call__, or null.
  nb::object tracer() const;

  /// The inputs and the arguments that were given, as two dicts by name.
  nb::tuple by_name() const;

  /// One array, or a tuple for several outputs. `out` may be None.
  nb::object run(nb::handle out, bool keeps_layout);

  std::vector<Spec> infer(std::optional<int64_t> count);

 private:
  std::span<PyObject* const> arguments() const { return std::span(values_).subspan(op_.inputs.size()); }

  void move_plain_values_to_arguments();
  bool has_only_defaults() const;
  void take_arrays(bool allows_specs);
  void take_operand(const Parameter& input, Py_ssize_t member, nb::handle value, bool allows_specs);
  void take_literals();
  tp_call describe(const Arguments& arguments);
  bool has_large_result(const tp_call& call) const;
  nb::object run_into(nb::handle out, const Arguments& arguments);

  const Declaration& op_;
  Exchange exchange_;
  std::pmr::vector<PyObject*> values_{exchange_.arena()};
  std::pmr::vector<Operand> operands_{exchange_.arena()};
  std::pmr::vector<DLTensor> tensors_{exchange_.arena()};  ///< One for each operand.
  std::pmr::vector<size_t> scalars_{exchange_.arena()};    ///< The operands that are NumPy scalars.
  std::pmr::vector<const char*> names_{exchange_.arena()};
  std::pmr::vector<nb::object> specs_{exchange_.arena()};
};

}  // namespace tadpole::python
