#pragma once

#include "tadpole/tadpole.h"

namespace tadpole::jni {

/// tp_load_ops, for a library that was linked to an installed Tadpole instead of the JAR's copy.
tp_error* load_ops_into_this_copy(const char* path);

}  // namespace tadpole::jni
