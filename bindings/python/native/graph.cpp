// The native half of tadpole.Graph.
#include "bindings/python/native/graph.h"

#include <chrono>
#include <cstring>
#include <string_view>

#include "bindings/python/native/arrays.h"
#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/module.h"

namespace tadpole::python {
namespace {

/// A graph file's names need not be UTF-8.
nb::object text_of(std::string_view text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

const char* c_path(const nb::bytes& path) {
  if (std::strlen(path.c_str()) != path.size())
    fail(PyExc_ValueError, "the path " + quoted(path) + " holds a zero byte");
  return path.c_str();
}

/// Gives the name, the type and the shape, with None for what only a run tells.
nb::tuple description_of(const tp_graph_input& value) {
  if (value.ndim < 0) return nb::make_tuple(text_of(value.name), nb::none(), nb::none());
  nb::list shape;
  for (int32_t axis = 0; axis < value.ndim; ++axis) {
    shape.append(value.symbols[axis] != nullptr ? text_of(value.symbols[axis])
                 : value.shape[axis] >= 0       ? nb::cast(value.shape[axis])
                                                : nb::none());
  }
  return nb::make_tuple(text_of(value.name), dtype_name(value.dtype).c_str(), nb::tuple(shape));
}

class Graph {
 public:
  explicit Graph(Owned<tp_graph, tp_graph_free> graph) : graph_(std::move(graph)) {
    for (size_t index = 0; index < tp_graph_input_count(graph_.get()); ++index) {
      const tp_graph_input input = value_at(tp_graph_input_at, index);
      const nb::object name = text_of(input.name);
      const nb::bytes label(name.attr("encode")("utf-8", "backslashreplace"));
      inputs_.push_back({name, label.c_str(), input.dtype});
    }
  }

  void save(const nb::bytes& path) const {
    const char* name = c_path(path);
    check(without_gil([&] { return tp_graph_save(graph_.get(), name); }));
  }

  nb::object to_bytes() const {
    void* bytes = nullptr;
    size_t size = 0;
    check(without_gil([&] { return tp_graph_to_bytes(graph_.get(), &bytes, &size); }));
    const Owned<void, tp_buffer_free> owner(bytes);
    return owned(PyBytes_FromStringAndSize(static_cast<const char*>(bytes), static_cast<Py_ssize_t>(size)));
  }

  nb::object describe(bool as_dot) const {
    char* text = nullptr;
    check(tp_graph_describe(graph_.get(), as_dot ? TP_DESCRIBE_DOT : TP_DESCRIBE_TEXT, &text));
    const Owned<void, tp_buffer_free> owner(text);
    return text_of(text);
  }

  nb::list inputs() const { return descriptions(tp_graph_input_at, inputs_.size()); }
  nb::list outputs() const { return descriptions(tp_graph_output_at, tp_graph_output_count(graph_.get())); }

  nb::tuple run(const nb::dict& given) {
    Exchange exchange;
    const std::pmr::vector<DLTensor> tensors = take_inputs(given, exchange);
    tp_call call{};
    call.struct_size = sizeof(call);
    call.inputs = tensors.data();
    call.num_inputs = tensors.size();
    call.stream = exchange.stream();

    Result result;
    Clock::duration time{};
    exchange.run(exchange.is_large() || !was_quick_, [&] {
      const Clock::time_point start = Clock::now();
      tp_result* outputs = nullptr;
      tp_error* error = tp_graph_run(graph_.get(), &call, &outputs);
      result.reset(outputs);
      time = Clock::now() - start;
      return error;
    });
    was_quick_ = time < kQuickRun;
    return exchange.give_all(std::move(result));
  }

 private:
  using Clock = std::chrono::steady_clock;
  using ValueAt = tp_error* (*)(const tp_graph*, size_t, tp_graph_input*);

  static constexpr auto kQuickRun = std::chrono::microseconds(20);

  struct Input {
    nb::object name;
    std::string utf8_name;
    DLDataType dtype;
  };

  tp_graph_input value_at(ValueAt function, size_t index) const {
    tp_graph_input value{};
    value.struct_size = sizeof(value);
    check(function(graph_.get(), index, &value));
    return value;
  }

  nb::list descriptions(ValueAt function, size_t count) const {
    nb::list all;
    for (size_t index = 0; index < count; ++index) all.append(description_of(value_at(function, index)));
    return all;
  }

  std::pmr::vector<DLTensor> take_inputs(const nb::dict& given, Exchange& exchange) const {
    if (given.size() != inputs_.size()) refuse_names(given);
    std::pmr::vector<DLTensor> tensors(inputs_.size(), exchange.arena());
    std::pmr::vector<std::pair<size_t, Literal>> literals(exchange.arena());
    for (size_t index = 0; index < inputs_.size(); ++index) {
      const nb::object value = nb::borrow(PyDict_GetItemWithError(given.ptr(), inputs_[index].name.ptr()));
      if (!value.is_valid()) refuse_names(given);
      const Label label{"graph", "input", inputs_[index].utf8_name.c_str()};
      if (std::optional<Literal> literal = Literal::read(value, label)) {
        literals.emplace_back(index, std::move(*literal));
      } else {
        tensors[index] = exchange.take(value, label);
      }
    }
    for (const auto& [index, literal] : literals)
      tensors[index] = exchange.on_device(exchange.take(literal, inputs_[index].dtype));
    return tensors;
  }

  [[noreturn]] void refuse_names(const nb::dict& given) const {
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    constexpr size_t kMaxListed = 20;
    nb::set declared;
    std::string takes;
    std::string missing;
    for (const Input& input : inputs_) {
      declared.add(input.name);
      if (declared.size() <= kMaxListed) takes += (takes.empty() ? "" : ", ") + quoted(input.name);
      if (missing.empty() && !given.contains(input.name)) missing = quoted(input.name);
    }
    takes += inputs_.empty() ? "none" : inputs_.size() > kMaxListed ? ", ..." : "";
    for (const nb::handle name : given.keys()) {
      if (!declared.contains(name))
        fail(PyExc_ValueError, "the graph has no input " + quoted(name) + "; it takes " + takes);
    }
    fail(PyExc_ValueError, "input " + missing + " is missing; the graph takes " + takes);
  }

  Owned<tp_graph, tp_graph_free> graph_;
  std::vector<Input> inputs_;

  /// Constants and arguments can make a run long on small inputs, so the last run decides about the GIL too.
  bool was_quick_ = false;
};

nb::object load(const nb::bytes& path) {
  const char* name = c_path(path);
  return make_graph([&](tp_graph** graph) { return tp_graph_load(name, graph); });
}

nb::object from_bytes(const nb::bytes& bytes) {
  const std::string_view data(bytes.c_str(), bytes.size());
  return make_graph([&](tp_graph** graph) { return tp_graph_from_bytes(data.data(), data.size(), graph); });
}

nb::object from_json(const nb::bytes& utf8) {
  const std::string_view text(utf8.c_str(), utf8.size());
  return make_graph([&](tp_graph** graph) { return tp_graph_from_json(text.data(), text.size(), graph); });
}

}  // namespace

nb::object make_graph(const std::function<tp_error*(tp_graph**)>& make) {
  tp_graph* graph = nullptr;
  check(without_gil([&] { return make(&graph); }));
  return nb::cast(Graph(Owned<tp_graph, tp_graph_free>(graph)));
}

void bind_graph(nb::module_& module) {
  nb::class_<Graph>(module, "Graph")
      .def_static("load", load)
      .def_static("from_bytes", from_bytes)
      .def_static("from_json", from_json)
      .def("save", &Graph::save)
      .def("to_bytes", &Graph::to_bytes)
      .def("describe", &Graph::describe)
      .def("inputs", &Graph::inputs)
      .def("outputs", &Graph::outputs)
      .def("run", &Graph::run);
}

}  // namespace tadpole::python
