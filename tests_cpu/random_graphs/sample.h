// Inputs for a graph, and checking a run against the results that they must give.
#pragma once

#include <string>
#include <vector>

#include "conformance/random.h"
#include "tadpole/graph.h"

namespace random_graphs {

using conformance::Random;
using tadpole::DataType;
using tadpole::NDArray;
using tadpole::Shape;
using Arrays = std::vector<NDArray>;

struct Sample {
  Arrays inputs;
  Arrays expected;
};

DataType random_type(Random& random);

/// Small numbers with many ties, and now and then NaN, infinity or -0.0.
NDArray random_values(Random& random, DataType type, const Shape& shape);

/// Whole numbers from `low` to `high`.
NDArray random_integers(Random& random, DataType type, const Shape& shape, int64_t low, int64_t high);

/// The same values on the same device: transposed, reversed, with gaps, or as they are.
NDArray in_random_layout(Random& random, const NDArray& array);

/// Empty if the arrays have the same types, shapes and bits.
std::string difference(const Arrays& actual, const Arrays& expected);

/// Runs the graph twice. Empty if the results are right, alias nothing, and leave the inputs as they were.
std::string fault_in_run(const tadpole::Graph& graph, const Sample& sample);

}  // namespace random_graphs
