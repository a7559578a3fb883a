// The text of `tadpole ops`, `tadpole help OP` and `tadpole info`.
#pragma once

#include <string>

#include "tadpole/op.h"

namespace tadpole::cli {

std::string describe_ops();
std::string describe_op(const Op& op);
std::string describe_runtime();

}  // namespace tadpole::cli
