// A graph as its author wrote it. Its parts have not been checked against each other.
#pragma once

#include <string>
#include <vector>

#include "tadpole/graph.h"

namespace tadpole::graph {

inline constexpr size_t kMaxNodes = 1'000'000;  ///< It limits inputs, constants and outputs too.
inline constexpr size_t kMaxNameBytes = 1024;

struct Constant {
  std::string name;
  NDArray value;  ///< It is on the CPU, in C order.
};

struct Node {
  std::string op;  ///< It is empty if only the hash is known.
  uint64_t op_hash = 0;
  std::vector<std::string> inputs;  ///< An empty name skips that input of the op.
  std::vector<std::string> outputs;
  Arguments arguments;
  int64_t line = 0;  ///< This is the node's line in the JSON form, or else 0.

  /// A builder names the last of `inputs` here. resolve() turns names into positions, so no file holds any.
  std::vector<std::string> input_names{};
};

struct Model {
  std::vector<GraphInput> inputs;
  std::vector<Constant> constants;
  std::vector<Node> nodes;  ///< They may come in any order.
  std::vector<std::string> outputs;
};

const detail::OpDefinition& op_of(const Node& node);

/// Moves the node's last inputs, which have these names, to the positions that its op declares for them.
void arrange_inputs(Node& node, std::span<const std::string_view> names);

}  // namespace tadpole::graph
