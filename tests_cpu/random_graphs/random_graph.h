// Seeded random graphs, with the results of running their nodes one by one.
#pragma once

#include "random_graphs/sample.h"

namespace random_graphs {

struct Options {
  tadpole::Device device{};
  bool is_static = false;  ///< No shape depends on a symbol or on data.
  bool multiplies = true;  ///< Whether to use the matrix products.
  bool is_large = false;   ///< Most samples are large enough for a fused group to run in tiles.
};

struct RandomGraph {
  tadpole::Graph graph;

  /// The second differs from the first in its values, the third in its layouts too, and the rest in their
  /// lengths.
  std::vector<Sample> samples;

  Arrays bad_inputs;  ///< They have an index out of range.
};

RandomGraph make_random_graph(uint64_t seed, const Options& options = {});

/// Runs the samples in a mixed order, and again after a failed run. Empty if all is well.
std::string fault_in(const RandomGraph& test);

}  // namespace random_graphs
