// The whole C++ API, but for the macros that declare an op (op_boilerplate.h).
#pragma once

#include "tadpole/error.h"
#include "tadpole/graph.h"
#include "tadpole/io.h"
#include "tadpole/ndarray.h"
#include "tadpole/number.h"
#include "tadpole/op.h"
#include "tadpole/ops.h"
#include "tadpole/runtime.h"
#include "tadpole/stream.h"
