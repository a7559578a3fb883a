// A graph as its author wrote it. Nothing in it has been checked against anything else.
#pragma once

#include <string>
#include <vector>

#include "tadpole/graph.h"

namespace tadpole::graph {

inline constexpr size_t kMaxNodes = 1'000'000;  ///< The limit on inputs, on constants and on outputs too.
inline constexpr size_t kMaxNameBytes = 1024;

struct Constant {
  std::string name;
  NDArray value;  ///< On the CPU, in C order.
};

struct Node {
  std::string op;  ///< Empty if only the hash is known.
  uint64_t op_hash = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Arguments arguments;
  int64_t line = 0;  ///< In the JSON form; otherwise 0.
};

struct Model {
  std::vector<GraphInput> inputs;
  std::vector<Constant> constants;
  std::vector<Node> nodes;  ///< In any order.
  std::vector<std::string> outputs;
};

}  // namespace tadpole::graph
