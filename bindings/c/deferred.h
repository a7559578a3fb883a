#pragma once

#include "tadpole/stream.h"
#include "tadpole/tadpole.h"

struct tp_deferred {
  tadpole::DeferredErrors errors;
};
