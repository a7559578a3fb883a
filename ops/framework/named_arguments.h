#pragma once

#include <vector>

#include "array/function_ref.h"
#include "ops/framework/definition.h"

namespace tadpole::detail {

/// Arguments given by name, put in the four lists in their declared order.
struct ArgumentLists {
  /// An argument may be skipped where the call has the input of its name, which overrides it.
  ArgumentLists(const OpDefinition& op, const Arguments& arguments, FunctionRef<bool(size_t)> has_input);
  ArgumentLists(const OpDefinition& op, const Arguments& arguments, std::span<const NDArray* const> inputs)
      : ArgumentLists(op, arguments,
                      [&](size_t index) { return index < inputs.size() && inputs[index] != nullptr; }) {}

  Call call(std::span<const NDArray* const> inputs) const { return {inputs, ints, floats, bools, types}; }

  std::vector<int64_t> ints;
  std::vector<double> floats;
  std::vector<uint8_t> bools;
  std::vector<DataType> types;
};

}  // namespace tadpole::detail
