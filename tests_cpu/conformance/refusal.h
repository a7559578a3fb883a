// Tables of calls that must be refused.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/case.h"
#include "tadpole/tadpole.h"

namespace conformance {

struct Operand {
  Type type;
  Dims shape;
  std::vector<long double> values = {};  ///< Random if left out.
  std::string name = {};                 ///< As Input::name.
};

struct Refusal {
  std::string op;
  std::vector<Operand> inputs;
  Dims iargs;
  std::vector<std::string> fragments;
  std::vector<double> targs = {};
  std::vector<Type> dargs = {};

  /// Given where the shapes are in order, so that the fault may show only when the op runs.
  std::optional<Operand> output = {};

  std::vector<uint8_t> bargs = {};
  int32_t code = TP_ERROR_INVALID_ARGUMENT;
};

Case refused_case(Random& random, const Refusal& refusal);
Suite refusal_suite(std::string name, std::vector<Refusal> table);

}  // namespace conformance
