#pragma once

#include <vector>

#include "ops/framework/definition.h"

namespace tadpole::detail {

/// Arguments given by name, put in the four lists in their declared order.
struct ArgumentLists {
  ArgumentLists(const OpDefinition& op, const Arguments& arguments);

  Call call(std::span<const NDArray* const> inputs) const { return {inputs, ints, floats, bools, types}; }

  std::vector<int64_t> ints;
  std::vector<double> floats;
  std::vector<uint8_t> bools;
  std::vector<DataType> types;
};

}  // namespace tadpole::detail
