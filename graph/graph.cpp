// The public classes, over a Program and a Model.
#include "tadpole/graph.h"

#include "graph/access.h"
#include "graph/format/storage.h"
#include "graph/plan/describe.h"
#include "graph/run/program.h"

namespace tadpole {

// The public header cannot name namespace `graph`: it would clash with a user's variable.
struct detail::GraphModel : graph::Model {};
struct detail::GraphProgram : graph::Program {
  using Program::Program;
};

Graph::Graph(detail::GraphModel model) : program_(std::make_shared<detail::GraphProgram>(std::move(model))) {}

Graph Graph::load(const std::string& path) {
  detail::GraphModel model{graph::load_model(path)};
  return graph::naming([&] { return path; }, [&] { return Graph(std::move(model)); });
}

Graph Graph::from_bytes(std::span<const std::byte> bytes) {
  return Graph(detail::GraphModel{graph::model_from_bytes(bytes)});
}

Graph Graph::from_json(std::string_view text) {
  return Graph(detail::GraphModel{graph::parse_graph_json(text, nullptr)});
}

const detail::GraphProgram& Graph::program() const {
  if (!program_) fail(ErrorCode::kInvalidArgument, "the graph has been moved from");
  return *program_;
}

const graph::Plan& detail::GraphAccess::plan_of(const Graph& graph) {
  return graph.program().plan();
}

void Graph::save(const std::string& path) const {
  graph::save_model(program().model(), path);
}

std::vector<std::byte> Graph::to_bytes() const {
  return graph::model_bytes(program().model());
}

const std::vector<GraphInput>& Graph::inputs() const {
  return program().model().inputs;
}

const std::vector<std::string>& Graph::outputs() const {
  return program().model().outputs;
}

std::vector<NDArray> Graph::run(const std::vector<NDArray>& inputs, std::vector<NodeProfile>* profile) const {
  return program().run(inputs, profile);
}

std::string Graph::describe() const {
  return graph::describe(program().plan());
}

std::string Graph::to_dot() const {
  return graph::to_dot(program().plan());
}

GraphBuilder::GraphBuilder() = default;
GraphBuilder::GraphBuilder(GraphBuilder&& other) noexcept = default;
GraphBuilder& GraphBuilder::operator=(GraphBuilder&& other) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

detail::GraphModel& GraphBuilder::model() {
  if (!model_) model_ = std::make_unique<detail::GraphModel>();
  return *model_;
}

GraphBuilder& GraphBuilder::input(std::string name, DataType dtype, std::vector<Dimension> shape) {
  model().inputs.push_back({std::move(name), dtype, std::move(shape)});
  return *this;
}

GraphBuilder& GraphBuilder::constant(std::string name, const NDArray& value) {
  model().constants.push_back({std::move(name), on_cuda(value) ? value.to(Device{}) : value.copy()});
  return *this;
}

GraphBuilder& GraphBuilder::node(std::string op, std::vector<std::string> inputs,
                                 std::vector<std::string> outputs, Arguments arguments) {
  return node(std::move(op), std::move(inputs), std::move(outputs), std::move(arguments), {});
}

GraphBuilder& GraphBuilder::node(std::string op, std::vector<std::string> inputs,
                                 std::vector<std::string> outputs, Arguments arguments,
                                 const std::vector<std::pair<std::string, std::string>>& named) {
  graph::Node added{.op = std::move(op),
                    .inputs = std::move(inputs),
                    .outputs = std::move(outputs),
                    .arguments = std::move(arguments)};
  for (const auto& [name, value] : named) {
    added.input_names.push_back(name);
    added.inputs.push_back(value);
  }
  model().nodes.push_back(std::move(added));
  return *this;
}

GraphBuilder& GraphBuilder::output(std::string name) {
  model().outputs.push_back(std::move(name));
  return *this;
}

Graph GraphBuilder::build() const {
  return Graph(model_ ? *model_ : detail::GraphModel());
}

}  // namespace tadpole
