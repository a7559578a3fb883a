// The parts of tadpole._core.
#pragma once

#include "bindings/python/native/errors.h"

namespace tadpole::python {

void bind_declarations(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_graph_builder(nb::module_& module);
void bind_op(nb::module_& module);
void bind_results(nb::module_& module);

}  // namespace tadpole::python
