// A case whose inputs lie in a device's memory, ready to be called.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "conformance/arena.h"
#include "conformance/case.h"
#include "tadpole/tadpole.h"

namespace conformance {

/// Frees `status`, and throws unless the call succeeded, or failed as expected.
void check_status(tp_error* status, const std::string& op, const std::optional<ExpectedError>& expected);

/// Whether the library describes `expected`, in C order.
bool describes(const DLTensor& actual, const Tensor& expected, DLDevice device);

/// Names for a case's tensors, as a graph's node takes them.
class NodeNames {
 public:
  explicit NodeNames(const Case& test);
  NodeNames(const NodeNames&) = delete;
  NodeNames& operator=(const NodeNames&) = delete;

  /// The name of one of Case::inputs.
  const char* operand(size_t index) const { return inputs.at(positions_.at(index)); }

  std::vector<const char*> inputs;  ///< A skipped input has an empty name.
  std::vector<const char*> outputs;

 private:
  std::vector<size_t> positions_;
  std::deque<std::string> texts_;
};

struct Outputs {
  std::vector<Arena> arenas;
  std::vector<DLTensor> tensors;
};

class PlacedCase {
 public:
  /// The arguments must outlive it.
  PlacedCase(const Case& test, Backend& backend, Random& random);

  const tp_op* op() const { return op_; }
  tp_call call() const { return call_with(inputs_); }

  Outputs place_outputs(Order order);

  /// Throws unless the outputs hold the results or, if the case is an error, are untouched.
  void check_and_reset(Outputs& outputs) const;

  void check_inputs_untouched();

 protected:
  static std::string output_name(size_t index) { return "output " + std::to_string(index); }

  /// Each throws unless the result is the case's.
  void check_shapes(const tp_result* result) const;
  void check_values(const tp_result* result) const;

  tp_call call_with(const std::vector<DLTensor>& inputs) const;

  const Case& test_;
  Backend& backend_;
  Random& random_;
  const tp_op* op_;
  std::vector<DLTensor> inputs_;

 private:
  std::vector<Arena> input_arenas_;
  std::vector<const char*> input_names_;
  std::vector<DLDataType> dargs_;
};

}  // namespace conformance
