#pragma once

#include <string>
#include <vector>

#include "tadpole/op.h"

namespace tadpole::cli {

/// The arrays that the words stand for: .npy files, FILE:NAME in safetensors files, and literals. A literal
/// without a type takes one that suits its input and the operands beside it.
std::vector<NDArray> read_inputs(const Op& op, const std::vector<std::string>& words);

}  // namespace tadpole::cli
