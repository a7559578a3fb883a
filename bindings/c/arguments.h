// Arguments given by name.
#pragma once

#include "tadpole/op.h"
#include "tadpole/tadpole.h"

namespace tadpole::c_api {

Arguments arguments_of(const tp_argument* arguments, size_t count);

}  // namespace tadpole::c_api
