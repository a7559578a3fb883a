#include "graph/format/model.h"

#include "ops/framework/execution.h"
#include "ops/framework/named_inputs.h"
#include "ops/framework/registry.h"

namespace tadpole::graph {

const detail::OpDefinition& op_of(const Node& node) {
  return node.op.empty() && node.op_hash != 0 ? detail::lookup_op(node.op_hash) : detail::lookup_op(node.op);
}

void arrange_inputs(Node& node, std::span<const std::string_view> names) {
  const detail::OpDefinition& op = op_of(node);
  std::vector<std::string> arranged;
  detail::naming_op(op, [&] {
    for (const auto source : detail::arrange_inputs(op, node.inputs.size() - names.size(), names))
      arranged.push_back(source ? std::move(node.inputs[*source]) : "");
  });
  node.inputs = std::move(arranged);
}

}  // namespace tadpole::graph
