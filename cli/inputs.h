#pragma once

#include <string>
#include <vector>

#include "tadpole/op.h"

namespace tadpole::cli {

/// The arrays that the words stand for: .npy files, FILE:NAME in archives and models, and literals. A literal
/// without a type takes one that suits its input and the operands beside it.
/// NAME= before a word says which input it is. Those that the op does not read on the CPU go to `device`.
NamedInputs read_inputs(const Op& op, const std::vector<std::string>& words, const Arguments& arguments,
                        Device device);

/// The same for one word, where a literal without a type takes `dtype`.
NDArray read_input(const std::string& word, DataType dtype);

}  // namespace tadpole::cli
