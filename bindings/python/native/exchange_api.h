// DLPack 1.2's table of C functions, which a type offers as __dlpack_c_exchange_api__. The installed dlpack.h
// may be too old to have it.
#pragma once

#include "tadpole/tadpole.h"

namespace tadpole::python {

/// Each function returns 0, or sets a Python exception. None of them synchronises streams.
struct ExchangeApi {
  uint32_t major;
  uint32_t minor;
  const ExchangeApi* previous;
  void* allocate;
  int (*from_object)(void* object, DLManagedTensorVersioned** managed);
  int (*to_object)(DLManagedTensorVersioned* managed, void** object);
  void* view_object;
  int (*current_stream)(DLDeviceType type, int32_t device, void** stream);
};

}  // namespace tadpole::python
