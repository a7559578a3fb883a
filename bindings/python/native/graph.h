// What the classes Graph and GraphBuilder share.
#pragma once

#include <functional>
#include <memory>

#include "bindings/python/native/errors.h"
#include "tadpole/tadpole_graph.h"

namespace tadpole::python {

template <typename T, void (*kFree)(T*)>
struct Free {
  void operator()(T* pointer) const { kFree(pointer); }
};

template <typename T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, Free<T, kFree>>;

/// Calls `make` without the GIL, and gives its graph as a _core.Graph.
nb::object make_graph(const std::function<tp_error*(tp_graph**)>& make);

}  // namespace tadpole::python
