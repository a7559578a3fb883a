#include "bindings/c/arguments.h"
#include "bindings/c/call.h"
#include "bindings/c/graph_handle.h"
#include "bindings/c/tensors.h"

struct tp_graph_builder {
  tadpole::GraphBuilder builder;
};

namespace tadpole::c_api {
namespace {

GraphBuilder& builder_of(tp_graph_builder* builder) {
  return non_null(builder, "builder")->builder;
}

std::vector<Dimension> shape_of(const tp_graph_input& input) {
  if (input.ndim < 0 || input.ndim > kMaxRank) {
    fail(ErrorCode::kInvalidArgument, "the rank is ", input.ndim, "; expected 0 to ", kMaxRank);
  }
  std::vector<Dimension> shape;
  for (int32_t axis = 0; axis < input.ndim; ++axis) {
    if (input.symbols != nullptr && input.symbols[axis] != nullptr) {
      shape.emplace_back(std::string(input.symbols[axis]));
    } else {
      shape.emplace_back(non_null(input.shape, "shape")[axis]);
    }
  }
  return shape;
}

std::vector<std::string> names_of(const char* const* names, size_t count, const char* list) {
  std::vector<std::string> copies;
  for (const char* name : list_of(names, count, list)) {
    if (name == nullptr) fail(ErrorCode::kInvalidArgument, list, "[", copies.size(), "] is null");
    copies.emplace_back(name);
  }
  return copies;
}

void add_node(GraphBuilder& builder, const tp_graph_node& node) {
  std::vector<std::string> inputs = names_of(node.inputs, node.num_inputs, "inputs");
  std::vector<std::pair<std::string, std::string>> named;
  if (node.struct_size >= offsetof(tp_graph_node, input_names) + sizeof(void*) &&
      node.input_names != nullptr) {
    for (size_t n = 0; n < inputs.size(); ++n) {
      if (const char* name = node.input_names[n]; name != nullptr || !named.empty())
        named.emplace_back(non_null(name, "a name after the first in input_names"), inputs[n]);
    }
    inputs.resize(inputs.size() - named.size());
  }
  builder.node(node.op, std::move(inputs), names_of(node.outputs, node.num_outputs, "outputs"),
               arguments_of(node.arguments, node.num_arguments), named);
}

}  // namespace
}  // namespace tadpole::c_api

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

tp_error* tp_graph_builder_create(tp_graph_builder** builder) {
  if (builder != nullptr) *builder = nullptr;
  return guarded([&] {
    non_null(builder, "builder");
    *builder = new tp_graph_builder;
  });
}

void tp_graph_builder_free(tp_graph_builder* builder) {
  delete builder;
}

tp_error* tp_graph_add_input(tp_graph_builder* builder, const tp_graph_input* input) {
  return guarded([&] {
    naming("input", sized_struct(input, "input", "tp_graph_input").name,
           [&] { builder_of(builder).input(input->name, from_dlpack(input->dtype), shape_of(*input)); });
  });
}

tp_error* tp_graph_add_constant(tp_graph_builder* builder, const char* name, const DLTensor* value) {
  return guarded([&] {
    naming("constant", name,
           [&] { builder_of(builder).constant(name, from_dlpack(*non_null(value, "value"))); });
  });
}

tp_error* tp_graph_add_node(tp_graph_builder* builder, const tp_graph_node* node) {
  return guarded([&] {
    naming("op", sized_struct(node, "node", "tp_graph_node", offsetof(tp_graph_node, input_names)).op,
           [&] { add_node(builder_of(builder), *node); });
  });
}

tp_error* tp_graph_add_output(tp_graph_builder* builder, const char* name) {
  return guarded([&] { builder_of(builder).output(non_null(name, "name")); });
}

tp_error* tp_graph_build(const tp_graph_builder* builder, tp_graph** graph) {
  return give_graph(graph, [&] { return non_null(builder, "builder")->builder.build(); });
}
