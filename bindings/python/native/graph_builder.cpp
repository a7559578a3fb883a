// The C API's graph builder, and Python's values in the forms that it takes.
#include <algorithm>
#include <cstring>
#include <string_view>

#include "bindings/python/native/arguments.h"
#include "bindings/python/native/arrays.h"
#include "bindings/python/native/dtypes.h"
#include "bindings/python/native/graph.h"
#include "bindings/python/native/module.h"
#include "bindings/python/native/operands.h"

namespace tadpole::python {
namespace {

/// It lives as long as `name`.
const char* c_name(nb::handle name) {
  if (!nb::isinstance<nb::str>(name)) fail(PyExc_TypeError, "the name " + quoted(name) + " is not a str");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  if (std::strlen(text) != static_cast<size_t>(size))
    fail(PyExc_ValueError, "the name " + quoted(name) + " holds a zero byte");
  return text;
}

/// The lengths and symbols of a shape, as tp_graph_input has them.
struct Dimensions {
  Dimensions(nb::handle shape, const Label& label) : items(shape) {
    for (const nb::handle item : items) {
      const bool is_symbol = nb::isinstance<nb::str>(item);
      if (!is_symbol && (PyIndex_Check(item.ptr()) == 0 || nb::isinstance<nb::bool_>(item))) {
        fail(PyExc_TypeError, label.text() + " has the length " + quoted(item) +
                                  "; expected an int, or a name such as \"n\" for one that changes");
      }
      lengths.push_back(is_symbol ? -1 : integer_from(item, label));
      symbols.push_back(is_symbol ? c_name(item) : nullptr);
    }
  }

  int32_t rank() const { return static_cast<int32_t>(lengths.size()); }

  nb::tuple items;
  std::vector<int64_t> lengths;
  std::vector<const char*> symbols;
};

size_t bytes_of(const DLTensor& tensor) {
  size_t bytes = tensor.dtype.bits / 8U;
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
    if (__builtin_mul_overflow(bytes, tensor.shape[axis], &bytes)) throw std::bad_alloc();
  }
  return bytes;
}

DLTensor dense_tensor(const char* data, DLDataType dtype, int32_t rank, int64_t* shape) {
  return {const_cast<char*>(data), {kDLCPU, 0}, rank, dtype, shape, nullptr, 0};
}

/// Gives the type, the shape, and the elements in C order.
nb::tuple contents_of(const DLTensor& from, Exchange& exchange) {
  const nb::object bytes = owned(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(bytes_of(from))));
  const DLTensor to = dense_tensor(PyBytes_AsString(bytes.ptr()), from.dtype, from.ndim, from.shape);
  exchange.run(exchange.is_large(), [&] { return tp_copy_into(&from, &to, exchange.stream()); });
  nb::list shape;
  for (int32_t axis = 0; axis < from.ndim; ++axis) shape.append(from.shape[axis]);
  return nb::make_tuple(dtype_name(from.dtype).c_str(), nb::tuple(shape), bytes);
}

nb::tuple array_contents(nb::handle array, nb::handle name) {
  Exchange exchange;
  return contents_of(exchange.take(array, {"graph", "constant", c_name(name)}), exchange);
}

Declaration declaration_of(const char* name) {
  const tp_op* op = nullptr;
  check(tp_op_find(name, &op));
  return Declaration(op);
}

const Parameter& find(const Declaration& op, const std::vector<Parameter>& parameters, nb::handle name) {
  const auto found = std::ranges::find(parameters, std::string_view(c_name(name)), &Parameter::name);
  if (found == parameters.end()) fail(PyExc_TypeError, op.name + (": there is no parameter " + quoted(name)));
  return *found;
}

/// Each of `given` is an input's name, then a value or None, then None or the type of a value of the graph.
/// Gives the contents of each value as an eager call would take it, and None for the others.
nb::list operand_contents(const char* op_name, const nb::tuple& given, bool packed) {
  const Declaration op = declaration_of(op_name);
  Exchange exchange;
  std::vector<Operand> operands;
  std::vector<std::optional<DLTensor>> tensors;
  Py_ssize_t member = 0;
  for (const nb::handle each : given) {
    const Parameter& input = find(op, op.inputs, nb::object(each[0]));
    const Label label = op.label(input, input.is_list() ? member++ : -1);
    const nb::object value = each[1];
    const nb::object dtype = each[2];
    Operand& operand = operands.emplace_back(input);
    std::optional<DLTensor>& tensor = tensors.emplace_back();
    if (!dtype.is_none()) {
      operand.type = dtype_from(dtype, label);
    } else if (operand.literal = Literal::read(value, label); !operand.literal) {
      operand.type = tensor.emplace(exchange.take(value, label)).dtype;
    }
  }
  refuse_literal_bits(op, operands, packed);
  nb::list contents;
  for (size_t n = 0; n < operands.size(); ++n) {
    if (const auto& literal = operands[n].literal)
      tensors[n] = exchange.take(*literal, literal_type(operands[n], operands));
    const std::optional<DLTensor>& tensor = tensors[n];
    contents.append(tensor ? nb::object(contents_of(*tensor, exchange)) : nb::none());
  }
  return contents;
}

nb::object settled(const Parameter& parameter, nb::handle value, const Label& label) {
  if (parameter.is_list()) {
    std::pmr::vector<int64_t> integers;
    append_integers(value, label, integers);
    nb::list items;
    for (const int64_t integer : integers) items.append(integer);
    return nb::tuple(items);
  }
  if (parameter.kind == TP_PARAM_IARG) return nb::int_(choice_from(value, parameter, label));
  if (parameter.kind == TP_PARAM_TARG) return nb::float_(float_from(value, label));
  if (parameter.kind == TP_PARAM_BARG) return nb::bool_(bool_from(value, label));
  return nb::str(dtype_name(dtype_from(value, label)).c_str());
}

/// Reads arguments as an eager call does, into the values that GraphBuilder::node takes.
nb::dict settle_arguments(const char* op_name, const nb::dict& given) {
  const Declaration op = declaration_of(op_name);
  nb::dict arguments;
  for (const auto& [name, value] : given) {
    const Parameter& parameter = find(op, op.arguments, name);
    arguments[name] = settled(parameter, value, op.label(parameter));
  }
  return arguments;
}

class GraphBuilder {
 public:
  GraphBuilder() {
    tp_graph_builder* builder = nullptr;
    check(tp_graph_builder_create(&builder));
    builder_.reset(builder);
  }

  void input(nb::handle name, nb::handle dtype, nb::handle shape) {
    const Label label{"graph", "input", c_name(name)};
    const Dimensions dimensions(shape, label);
    const tp_graph_input input = {sizeof(input),
                                  label.name,
                                  dtype_from(dtype, label),
                                  dimensions.rank(),
                                  dimensions.lengths.data(),
                                  dimensions.symbols.data()};
    check(tp_graph_add_input(builder_.get(), &input));
  }

  void constant(nb::handle name, nb::handle dtype, nb::handle shape, const nb::bytes& data) {
    const Label label{"graph", "constant", c_name(name)};
    Dimensions dimensions(shape, label);
    const DLTensor value =
        dense_tensor(data.c_str(), dtype_from(dtype, label), dimensions.rank(), dimensions.lengths.data());
    if (bytes_of(value) != data.size())
      fail(PyExc_ValueError, label.text() + " has the wrong number of bytes");
    check(tp_graph_add_constant(builder_.get(), label.name, &value));
  }

  void node(nb::handle op, const nb::tuple& parameters, const nb::tuple& inputs, const nb::dict& arguments,
            const nb::tuple& outputs) {
    if (parameters.size() != inputs.size()) fail(PyExc_ValueError, "expected one parameter for each input");
    const std::vector<const char*> parameter_names = c_names(parameters);
    const std::vector<const char*> input_names = c_names(inputs);
    const std::vector<const char*> output_names = c_names(outputs);
    std::vector<tp_argument> named;
    std::vector<std::vector<int64_t>> lists;
    for (const auto& [name, value] : arguments)
      named.push_back(argument_of({c_name(op), "argument", c_name(name)}, value, lists.emplace_back()));
    const tp_graph_node node = {.struct_size = sizeof(node),
                                .op = c_name(op),
                                .inputs = input_names.data(),
                                .num_inputs = input_names.size(),
                                .outputs = output_names.data(),
                                .num_outputs = output_names.size(),
                                .arguments = named.data(),
                                .num_arguments = named.size(),
                                .input_names = parameter_names.data()};
    check(tp_graph_add_node(builder_.get(), &node));
  }

  void output(nb::handle name) { check(tp_graph_add_output(builder_.get(), c_name(name))); }

  nb::object build() const {
    return make_graph([&](tp_graph** graph) { return tp_graph_build(builder_.get(), graph); });
  }

 private:
  static std::vector<const char*> c_names(const nb::tuple& names) {
    std::vector<const char*> all;
    for (const nb::handle name : names) all.push_back(c_name(name));
    return all;
  }

  static tp_argument argument_of(const Label& label, nb::handle value, std::vector<int64_t>& list) {
    tp_argument argument{};
    argument.name = label.name;
    if (nb::isinstance<nb::bool_>(value)) {
      argument.kind = TP_ARGUMENT_BOOL;
      argument.barg = value.is(Py_True) ? 1 : 0;
    } else if (nb::isinstance<nb::float_>(value)) {
      argument.kind = TP_ARGUMENT_FLOAT;
      argument.targ = nb::cast<double>(value);
    } else if (nb::isinstance<nb::str>(value)) {
      argument.kind = TP_ARGUMENT_TYPE;
      argument.darg = dtype_from(value, label);
    } else if (nb::isinstance<nb::tuple>(value)) {
      for (const nb::handle item : value) list.push_back(integer_from(item, label));
      argument.kind = TP_ARGUMENT_LIST;
      argument.list = list.data();
      argument.list_length = list.size();
    } else {
      argument.kind = TP_ARGUMENT_INT;
      argument.iarg = integer_from(value, label);
    }
    return argument;
  }

  Owned<tp_graph_builder, tp_graph_builder_free> builder_;
};

}  // namespace

void bind_graph_builder(nb::module_& module) {
  nb::class_<GraphBuilder>(module, "GraphBuilder")
      .def(nb::init<>())
      .def("input", &GraphBuilder::input, nb::arg(), nb::arg().none(), nb::arg())
      .def("constant", &GraphBuilder::constant)
      .def("node", &GraphBuilder::node)
      .def("output", &GraphBuilder::output)
      .def("build", &GraphBuilder::build);
  module.def("array_contents", array_contents, nb::arg().none(), nb::arg());
  module.def("operand_contents", operand_contents);
  module.def("settle_arguments", settle_arguments);
}

}  // namespace tadpole::python
