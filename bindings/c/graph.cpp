#include "bindings/c/buffers.h"
#include "bindings/c/call.h"
#include "bindings/c/graph_handle.h"
#include "bindings/c/tensors.h"
#include "graph/access.h"
#include "ops/framework/execution.h"

namespace tadpole::c_api {
namespace {

const Graph& graph_of(const tp_graph* graph) {
  return non_null(graph, "graph")->graph;
}

/// Gives null unless the type and the shape hold for every run.
const graph::InferredType* output_type(const Graph& graph, size_t index) {
  const graph::Plan& plan = detail::GraphAccess::plan_of(graph);
  const std::optional<graph::InferredType>& type = plan.values[plan.outputs[index]].type;
  return type && type->is_certain ? &*type : nullptr;
}

/// Each symbol is one of the graph's own strings, so it ends in a zero byte.
template <typename Symbol>
tp_graph::Dimensions dimensions_of(const std::vector<std::variant<int64_t, Symbol>>& shape) {
  tp_graph::Dimensions dimensions;
  for (const auto& dimension : shape) {
    const auto* symbol = std::get_if<Symbol>(&dimension);
    dimensions.lengths.push_back(symbol != nullptr ? -1 : std::get<int64_t>(dimension));
    dimensions.symbols.push_back(symbol != nullptr && !symbol->empty() ? symbol->data() : nullptr);
  }
  return dimensions;
}

void describe(tp_graph_input& value, const std::string& name, DataType dtype,
              const tp_graph::Dimensions& dimensions) {
  value = {.struct_size = value.struct_size,
           .name = name.c_str(),
           .dtype = to_dlpack(dtype),
           .ndim = static_cast<int32_t>(dimensions.lengths.size()),
           .shape = dimensions.lengths.data(),
           .symbols = dimensions.symbols.data()};
}

void require_index(size_t index, size_t count, const char* things) {
  if (index >= count)
    fail(ErrorCode::kInvalidArgument, "index is ", index, ", but the graph has ", count, things);
}

std::vector<NDArray> inputs_of(const Graph& graph, const tp_call& call) {
  const std::vector<GraphInput>& declared = graph.inputs();
  if (call.num_inputs != declared.size()) {
    fail(ErrorCode::kInvalidArgument, "the graph takes ", declared.size(), " input(s), but got ",
         call.num_inputs);
  }
  std::vector<NDArray> inputs;
  inputs.reserve(declared.size());
  for (const DLTensor& tensor : list_of(call.inputs, call.num_inputs, "inputs")) {
    try {
      inputs.push_back(from_dlpack(tensor));
    } catch (...) {
      detail::rethrow_prefixed(
          detail::join_text("input '", detail::printable(declared[inputs.size()].name), "'"));
    }
  }
  return inputs;
}

}  // namespace
}  // namespace tadpole::c_api

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

tp_graph::tp_graph(Graph built) : graph(std::move(built)) {
  for (const GraphInput& input : graph.inputs()) input_dimensions.push_back(dimensions_of(input.shape));
  for (size_t index = 0; index < graph.outputs().size(); ++index) {
    const auto* type = output_type(graph, index);
    output_dimensions.push_back(type != nullptr ? dimensions_of(type->shape) : Dimensions());
  }
}

tp_error* tp_graph_load(const char* path, tp_graph** graph) {
  return give_graph(graph, [&] { return Graph::load(non_null(path, "path")); });
}

tp_error* tp_graph_from_bytes(const void* bytes, size_t size, tp_graph** graph) {
  return give_graph(
      graph, [&] { return Graph::from_bytes(list_of(static_cast<const std::byte*>(bytes), size, "bytes")); });
}

tp_error* tp_graph_from_json(const char* text, size_t size, tp_graph** graph) {
  return give_graph(graph, [&] { return Graph::from_json({non_null(text, "text"), size}); });
}

void tp_graph_free(tp_graph* graph) {
  delete graph;
}

tp_error* tp_graph_save(const tp_graph* graph, const char* path) {
  return guarded([&] { graph_of(graph).save(non_null(path, "path")); });
}

tp_error* tp_graph_to_bytes(const tp_graph* graph, void** bytes, size_t* size) {
  if (bytes != nullptr) *bytes = nullptr;
  if (size != nullptr) *size = 0;
  return guarded([&] {
    non_null(bytes, "bytes");
    non_null(size, "size");
    const std::vector<std::byte> contents = graph_of(graph).to_bytes();
    *bytes = buffer_of(contents.data(), contents.size());
    *size = contents.size();
  });
}

size_t tp_graph_input_count(const tp_graph* graph) {
  return graph != nullptr ? graph->graph.inputs().size() : 0;
}

tp_error* tp_graph_input_at(const tp_graph* graph, size_t index, tp_graph_input* input) {
  return guarded([&] {
    const std::vector<GraphInput>& inputs = graph_of(graph).inputs();
    sized_struct(input, "input", "tp_graph_input");
    require_index(index, inputs.size(), " input(s)");
    describe(*input, inputs[index].name, inputs[index].dtype, graph->input_dimensions[index]);
  });
}

size_t tp_graph_output_count(const tp_graph* graph) {
  return graph != nullptr ? graph->graph.outputs().size() : 0;
}

const char* tp_graph_output_name(const tp_graph* graph, size_t index) {
  return index < tp_graph_output_count(graph) ? graph->graph.outputs()[index].c_str() : nullptr;
}

tp_error* tp_graph_output_at(const tp_graph* graph, size_t index, tp_graph_input* output) {
  return guarded([&] {
    const std::vector<std::string>& names = graph_of(graph).outputs();
    const size_t struct_size = sized_struct(output, "output", "tp_graph_input").struct_size;
    require_index(index, names.size(), " output(s)");
    if (const auto* type = output_type(graph->graph, index)) {
      describe(*output, names[index], type->dtype, graph->output_dimensions[index]);
    } else {
      *output = {struct_size, names[index].c_str(), {}, -1, nullptr, nullptr};
    }
  });
}

tp_error* tp_graph_describe(const tp_graph* graph, int32_t format, char** text) {
  if (text != nullptr) *text = nullptr;
  return guarded([&] {
    non_null(text, "text");
    if (format != TP_DESCRIBE_TEXT && format != TP_DESCRIBE_DOT) {
      fail(ErrorCode::kInvalidArgument, "format is ", format,
           "; expected TP_DESCRIBE_TEXT or TP_DESCRIBE_DOT");
    }
    *text = buffer_of(format == TP_DESCRIBE_DOT ? graph_of(graph).to_dot() : graph_of(graph).describe());
  });
}

tp_error* tp_graph_run(const tp_graph* graph, const tp_call* call, tp_result** result) {
  if (result != nullptr) *result = nullptr;
  return guarded([&] {
    non_null(result, "result");
    require_call(call);
    if (has_listed_arguments(call) || named_argument_count(call) != 0) {
      fail(ErrorCode::kInvalidArgument, "the call has arguments, but a graph takes only inputs");
    }
    if (input_names_of(call) != nullptr) {
      fail(ErrorCode::kInvalidArgument, "the call has input_names, but a graph takes its inputs in order");
    }
    if (keeps_layout(call)) {
      fail(ErrorCode::kInvalidArgument,
           "the call has TP_CALL_KEEP_LAYOUT, but a graph's outputs are in C order");
    }
    const auto [stream, deferred] = stream_of(call);
    const StreamScope scope(stream, deferred);
    // A run that has ended keeps its scratch for the next, so the call must not fail after it.
    std::vector<NDArray> outputs;
    *result = make_result(graph_of(graph).outputs().size(), [&]() -> std::span<const NDArray> {
      return outputs = graph_of(graph).run(inputs_of(graph_of(graph), *call));
    });
  });
}
