#include "tadpole/config.h"
#include "tadpole/runtime.h"

namespace tadpole {

const char* version() {
  return TADPOLE_VERSION;
}

}  // namespace tadpole
