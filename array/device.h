#pragma once

#include "tadpole/runtime.h"

namespace tadpole {

/// Throws unless ops can run on `device`.
void require_usable(Device device);

}  // namespace tadpole
