// What the C API reads of a Graph besides its public methods.
#pragma once

#include "graph/plan/plan.h"
#include "tadpole/graph.h"

namespace tadpole::detail {

struct GraphAccess {
  static const graph::Plan& plan_of(const Graph& graph);
};

}  // namespace tadpole::detail
