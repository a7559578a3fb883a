#pragma once

#include "tadpole/tadpole.h"

namespace tadpole::jni {

/// tp_load_ops, for a library that was linked to libtadpole.so.0 instead of this class loader's Tadpole.
tp_error* load_ops_into_this_copy(const char* path);

}  // namespace tadpole::jni
