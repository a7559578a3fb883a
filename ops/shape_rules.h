// Shape rules that several ops share.
#pragma once

#include <initializer_list>

#include "tadpole/ndarray.h"

namespace tadpole::ops {

struct NamedInput {
  const char* name;
  const NDArray& array;
};

/// The shape that all the inputs broadcast to, or an error that names each.
Shape broadcast_shape(std::initializer_list<NamedInput> inputs);

}  // namespace tadpole::ops
