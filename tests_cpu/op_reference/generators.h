// The files that are generated from the ops' declarations.
#pragma once

#include <string>
#include <vector>

#include "tadpole/op.h"

namespace tadpole {

/// docs/ops.md.
std::string op_reference(const std::vector<Op>& ops);

/// include/tadpole/generated_ops.h.
std::string typed_functions(const std::vector<Op>& ops);

}  // namespace tadpole
