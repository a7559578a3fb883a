// A conformance case with one to three things changed, for malformed_calls_test.cpp.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "conformance/placed_case.h"

namespace conformance {

/// Of an unknown type, or a GPU that no machine has.
DLDevice absent_device(Random& random);

/// Some changes are errors for certain. The others are extreme, and may be either refused or run.
class MalformedCall : PlacedCase {
 public:
  MalformedCall(const Case& test, Backend& backend, Random& random);

  bool is_by_name() const { return is_by_name_; }
  void check_outputs_untouched();

  const tp_op* op;
  tp_call call;
  std::vector<DLTensor> inputs;
  std::vector<DLTensor> outputs;
  const DLTensor* output_list = nullptr;
  size_t output_count = 0;
  const DLTensor* spoiled_input = nullptr;
  std::string description;

  // What is an error for certain. Each of the first three implies the next.
  bool has_bad_input = false;     ///< `spoiled_input`.
  bool has_bad_operands = false;  ///< An input or a named argument.
  bool has_bad_call = false;
  bool has_bad_outputs = false;

 private:
  int64_t* keep(Dims values);
  void reshape(DLTensor& tensor, Dims shape, Dims strides);
  int64_t extreme_integer();

  void stretch();
  void stretch_empty_axes();
  void stretch_input_values();
  void name_arguments();

  void break_a_part();
  bool break_tensor(DLTensor& tensor);
  void break_outputs();
  void break_lists();
  void break_input_names();
  void break_named_argument();

  Outputs placed_outputs_;
  std::deque<Dims> kept_;
  Dims iargs_;
  std::vector<double> targs_;
  std::vector<DLDataType> types_;
  std::vector<tp_argument> arguments_;
  std::vector<const char*> input_names_;
  bool has_input_list_ = false;
  bool is_by_name_ = false;
};

}  // namespace conformance
