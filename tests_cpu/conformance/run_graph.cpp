#include <memory>

#include "conformance/declarations.h"
#include "conformance/placed_case.h"
#include "conformance/runner.h"
#include "tadpole/tadpole_graph.h"

namespace conformance {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// A call that the library refused.
class GraphError : public Mismatch {
 public:
  explicit GraphError(const tp_error* error)
      : Mismatch(std::string("as a graph: ") + tp_error_message(error)), code(tp_error_code(error)) {}

  int32_t code;
};

void require_success(tp_error* status) {
  const Owned<tp_error> owner(status, tp_error_free);
  if (status != nullptr) throw GraphError(status);
}

Owned<tp_graph> stored_and_loaded(const tp_graph* graph) {
  void* bytes = nullptr;
  size_t size = 0;
  require_success(tp_graph_to_bytes(graph, &bytes, &size));
  const Owned<void> file(bytes, tp_buffer_free);
  tp_graph* loaded = nullptr;
  require_success(tp_graph_from_bytes(bytes, size, &loaded));
  return {loaded, tp_graph_free};
}

/// One case as a graph of one node.
class GraphRun : PlacedCase {
 public:
  using PlacedCase::PlacedCase;

  void run() {
    const Owned<tp_graph> built = build();
    const Owned<tp_graph> loaded = stored_and_loaded(built.get());
    for (const tp_graph* graph : {built.get(), loaded.get()}) check_run(graph);
  }

 private:
  Owned<tp_graph> build() {
    tp_graph_builder* builder = nullptr;
    require_success(tp_graph_builder_create(&builder));
    const Owned<tp_graph_builder> owner(builder, tp_graph_builder_free);

    const NodeNames names(test_);
    for (size_t i = 0; i < test_.inputs.size(); ++i) add_operand(builder, i, names.operand(i));
    const std::vector<tp_argument> arguments = named_arguments(op_, call());
    const tp_graph_node node{sizeof(node),        test_.op.c_str(),     names.inputs.data(),
                             names.inputs.size(), names.outputs.data(), names.outputs.size(),
                             arguments.data(),    arguments.size(),     nullptr};
    require_success(tp_graph_add_node(builder, &node));
    for (const char* name : names.outputs) require_success(tp_graph_add_output(builder, name));
    tp_graph* graph = nullptr;
    require_success(tp_graph_build(builder, &graph));
    return {graph, tp_graph_free};
  }

  /// As a constant, or as an input whose lengths are fixed or symbols.
  void add_operand(tp_graph_builder* builder, size_t index, const std::string& name) {
    const Input& input = test_.inputs[index];
    // A graph's inputs choose its device, so a GPU needs one.
    const bool must_be_input = index == 0 && backend_.device().device_type != kDLCPU;
    if (!must_be_input && random_.one_in(3)) {
      Arena constant(*cpu_, {{&input.values, input.layout}});
      const DLTensor tensor = constant.tensor(0);
      return require_success(tp_graph_add_constant(builder, name.c_str(), &tensor));
    }
    const DLTensor& tensor = given_.emplace_back(inputs_[index]);
    Dims shape = input.values.shape();
    std::vector<const char*> symbols(shape.size());
    const std::string symbol = name + "_length";
    if (!shape.empty() && random_.one_in(2)) {
      const int64_t axis = random_.below(std::ssize(shape));
      shape[axis] = -1;
      symbols[axis] = symbol.c_str();
    }
    const tp_graph_input declared{sizeof(declared), name.c_str(), tensor.dtype,
                                  tensor.ndim,      shape.data(), symbols.data()};
    require_success(tp_graph_add_input(builder, &declared));
  }

  void check_run(const tp_graph* graph) {
    tp_call run{};
    run.struct_size = sizeof(run);
    run.inputs = given_.data();
    run.num_inputs = given_.size();
    run.stream = backend_.stream();
    tp_result* result = nullptr;
    require_success(tp_graph_run(graph, &run, &result));
    const Owned<tp_result> owner(result, tp_result_free);
    if (test_.error) throw Mismatch("a graph accepted it");
    check_shapes(result);
    check_values(result);
    check_inputs_untouched();
  }

  std::unique_ptr<Backend> cpu_ = make_cpu_backend();
  std::vector<DLTensor> given_;
};

}  // namespace

void run_case_as_graph(const Case& test, Backend& backend, Random& random) {
  try {
    GraphRun(test, backend, random).run();
  } catch (const GraphError& error) {
    if (!test.error || error.code != test.error->code) throw;
  }
}

}  // namespace conformance
