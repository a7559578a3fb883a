#pragma once

#include <vector>

#include "bindings/c/errors.h"
#include "tadpole/graph.h"
#include "tadpole/tadpole_graph.h"

struct tp_graph {
  /// The dimensions of an input or an output, as tp_graph_input has them.
  struct Dimensions {
    std::vector<int64_t> lengths;
    std::vector<const char*> symbols;
  };

  explicit tp_graph(tadpole::Graph built);

  tadpole::Graph graph;
  std::vector<Dimensions> input_dimensions;
  std::vector<Dimensions> output_dimensions;
};

namespace tadpole::c_api {

template <typename Make>
tp_error* give_graph(tp_graph** graph, Make make) {
  if (graph != nullptr) *graph = nullptr;
  return guarded([&] {
    non_null(graph, "graph");
    *graph = new tp_graph(make());
  });
}

}  // namespace tadpole::c_api
