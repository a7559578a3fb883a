// Ops that take a comparison's operands, a and b, in place of its mask. They are not in the registry.
#pragma once

#include <string_view>

#include "ops/framework/definition.h"

namespace tadpole::graph {

struct Fusion {
  /// Its inputs are the consumer's, with a and b where the mask was. Its integer arguments are `comparison`
  /// and then the consumer's.
  const detail::OpDefinition* op;
  size_t mask_input;  ///< Among the consumer's inputs.
  int64_t comparison;
};

/// For a built-in comparison whose result goes to a built-in where, nonzero or boolean_mask; otherwise `op`
/// is null.
Fusion find_fusion(const detail::OpDefinition& producer, const detail::OpDefinition& consumer);

}  // namespace tadpole::graph
