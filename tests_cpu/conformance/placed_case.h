// A case whose inputs lie in a device's memory, ready to be called.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/arena.h"
#include "conformance/case.h"
#include "tadpole/tadpole.h"

namespace conformance {

/// Frees `status`, and throws unless the call succeeded, or failed as expected.
void check_status(tp_error* status, const std::string& op, const std::optional<ExpectedError>& expected);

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

  tp_call call_with(const std::vector<DLTensor>& inputs) const;

  const Case& test_;
  Backend& backend_;
  Random& random_;
  const tp_op* op_ = nullptr;
  std::vector<DLTensor> inputs_;

 private:
  std::vector<Arena> input_arenas_;
  std::vector<DLDataType> dargs_;
};

}  // namespace conformance
