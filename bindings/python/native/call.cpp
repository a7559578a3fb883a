#include "bindings/python/native/call.h"

#include <algorithm>
#include <utility>

#include "bindings/python/native/numpy.h"

namespace tadpole::python {
namespace {

bool is_tracer(PyObject* value) {
  static PyObject* const kName = PyUnicode_InternFromString("__tadpole_call__");
  return value != Py_None && !PyArray_CheckExact(value) && type_has(value, kName);
}

/// Whether the value is a tracer, or has one within `depth` levels of lists.
PyObject* find_tracer(PyObject* value, int depth) {
  if (PyLong_CheckExact(value) || PyFloat_CheckExact(value)) return nullptr;
  if (is_tracer(value)) return value;
  if (depth == 0 || !is_list(value)) return nullptr;
  PyObject* previous = nullptr;  // A few bytes can repeat a long row many times.
  for (PyObject* member : std::span(PySequence_Fast_ITEMS(value), PySequence_Fast_GET_SIZE(value))) {
    if (member == std::exchange(previous, member)) continue;
    if (PyObject* found = find_tracer(member, depth - 1)) return found;
  }
  return nullptr;
}

/// Anything but an array is read as a sequence of integers. So is NumPy's empty array, whatever its type.
bool suits_list_argument(PyObject* value) {
  static PyObject* const kDlpack = PyUnicode_InternFromString("__dlpack__");
  if (value == Py_None || is_list(value)) return true;
  if (PyArray_Check(value)) {
    auto* array = reinterpret_cast<PyArrayObject*>(value);
    return PyArray_ISOBJECT(array) || (PyArray_NDIM(array) == 1 && PyArray_DIM(array, 0) == 0);
  }
  return !type_has(value, kDlpack) && !is_tracer(value) && !nb::isinstance<Spec>(value);
}

bool same_shape(const DLTensor& a, const DLTensor& b) {
  return std::equal(a.shape, a.shape + a.ndim, b.shape, b.shape + b.ndim);
}

}  // namespace

Call::Call(const Declaration& op, std::span<PyObject* const> values) : op_(op) {
  values_.assign(values.begin(), values.end());
  move_plain_values_to_arguments();
}

void Call::move_plain_values_to_arguments() {
  // An op takes all of its lists as inputs, or all as arguments.
  const auto lists_move = [&] {
    return std::ranges::all_of(op_.inputs, [&](const Parameter& input) {
      return !input.namesake || !op_.arguments[*input.namesake].is_list() ||
             suits_list_argument(values_[input.index]);
    });
  };
  for (const Parameter& input : op_.inputs) {
    if (!input.namesake) continue;
    const Parameter& argument = op_.arguments[*input.namesake];
    PyObject*& value = values_[input.index];
    PyObject*& place = values_[op_.inputs.size() + *input.namesake];
    if (value == Py_None || place != Py_None) continue;
    // As an input, an integer keeps every bit.
    if (argument.kind == TP_PARAM_TARG && *input.numbers_like != '\0' && exceeds_double(value)) continue;
    if (argument.is_list() ? lists_move() : is_plain_number(value) || PyUnicode_Check(value))
      std::swap(value, place);
  }
}

nb::object Call::tracer() const {
  for (const Parameter& input : op_.inputs) {
    // A traced length may stand in a list such as a shape, or in a list of lists such as paddings.
    PyObject* found = find_tracer(values_[input.index], input.is_list() ? 3 : 2);
    if (found == nullptr && input.namesake) found = find_tracer(arguments()[*input.namesake], 1);
    if (found != nullptr) return nb::borrow(found);
  }
  return {};
}

nb::tuple Call::by_name() const {
  const auto given = [](const std::vector<Parameter>& parameters, std::span<PyObject* const> values) {
    nb::dict named;
    for (size_t position = 0; position < parameters.size(); ++position) {
      if (values[position] != Py_None) named[parameters[position].name] = nb::handle(values[position]);
    }
    return named;
  };
  return nb::make_tuple(given(op_.inputs, values_), given(op_.arguments, arguments()));
}

void Call::take_arrays(bool allows_specs) {
  operands_.reserve(op_.inputs.size());
  tensors_.reserve(op_.inputs.size());
  for (const Parameter& input : op_.inputs) {
    const nb::handle value = values_[input.index];
    if (value.is_none()) {
      if (input.presence != TP_PARAM_OPTIONAL) fail(PyExc_TypeError, op_.label(input).text() + " is missing");
    } else if (!input.is_list()) {
      take_operand(input, -1, value, allows_specs);
    } else if (is_list(value.ptr())) {
      Py_ssize_t member = 0;
      // A copy, since Python code that runs on the way may change a list.
      for (const nb::handle item : nb::tuple(value)) take_operand(input, member++, item, allows_specs);
    } else {
      fail(PyExc_TypeError, op_.label(input).text() + " is of type " + quoted(value.type().attr("__name__")) +
                                "; expected a list or tuple of arrays");
    }
  }
}

void Call::take_operand(const Parameter& input, Py_ssize_t member, nb::handle value, bool allows_specs) {
  const Label label = op_.label(input, member);
  Operand& operand = operands_.emplace_back(input);
  DLTensor& tensor = tensors_.emplace_back();
  if (allows_specs && nb::isinstance<Spec>(value)) {
    const Spec& spec = nb::cast<const Spec&>(value);
    specs_.push_back(nb::borrow(value));
    tensor.device = {kDLCPU, 0};
    tensor.ndim = static_cast<int>(spec.shape.size());
    tensor.dtype = spec.type;
    tensor.shape = const_cast<int64_t*>(spec.shape.data());
  } else if (PyArray_CheckExact(value.ptr())) {
    tensor = exchange_.take(value, label);
  } else if (operand.literal = Literal::read(value, label); !operand.literal) {
    if (PyArray_IsScalar(value.ptr(), Generic)) scalars_.push_back(tensors_.size() - 1);
    tensor = exchange_.take(value, label);
  }
  operand.type = tensor.dtype;
}

void Call::take_literals() {
  const auto place = [&](size_t position) {
    if (operands_[position].input->read_on_cpu == 0)
      tensors_[position] = exchange_.on_device(tensors_[position]);
  };
  for (size_t position = 0; position < operands_.size(); ++position) {
    const Operand& operand = operands_[position];
    if (!operand.literal) continue;
    tensors_[position] = exchange_.take(*operand.literal, literal_type(operand, operands_));
    place(position);
  }
  std::ranges::for_each(scalars_, place);
}

tp_call Call::describe(const Arguments& arguments) {
  const size_t flag = op_.packed_barg.value_or(SIZE_MAX);
  refuse_literal_bits(op_, operands_, flag < arguments.bargs.size() && arguments.bargs[flag] != 0);
  take_literals();
  tp_call call{};
  call.struct_size = sizeof(call);
  call.inputs = tensors_.data();
  call.num_inputs = tensors_.size();
  call.stream = exchange_.stream();
  arguments.fill(call);
  if (!operands_.empty() && operands_.back().input->index >= operands_.size()) {
    // Only names can skip an input.
    for (const Operand& operand : operands_)
      names_.push_back(operand.input->index == names_.size() ? nullptr : operand.input->name);
    call.input_names = names_.data();
  }
  return call;
}

/// Small inputs can make a large result, as they do for onehot or by broadcasting.
bool Call::has_large_result(const tp_call& call) const {
  // Inference would be much of a small call's time, so it runs only if this bound on the result is large.
  double bound = 1;
  for (const int64_t argument : std::span(call.iargs, call.num_iargs)) {
    // No result is so long, so such a number stands for an open end.
    constexpr double kEndless = 0x1p56;
    const double length = std::abs(static_cast<double>(argument));
    if (length > 1 && length < kEndless) bound *= length;
  }
  for (size_t position = 0; position < tensors_.size(); ++position) {
    const Parameter& input = *operands_[position].input;
    const DLTensor& tensor = tensors_[position];
    if (input.broadcasts != 0 && position != 0 && same_shape(tensor, tensors_[0])) continue;
    bound *= input.read_on_cpu != 0 ? kLargeCall : extent_of(tensor);
  }
  if (bound < kLargeCall) return false;
  tp_result* shapes = nullptr;
  check(tp_op_infer(op_.op, &call, &shapes));
  const Result owner(shapes);
  double elements = 0;
  for (size_t index = 0; index < op_.outputs.size(); ++index)
    elements += extent_of(*tp_result_tensor(shapes, index));
  return elements >= kLargeCall;
}

/// The generated functions pass every default, and reading those would be much of a small call.
bool Call::has_only_defaults() const {
  return std::ranges::equal(op_.arguments, arguments(), [](const Parameter& argument, PyObject* value) {
    return argument.default_object.ptr() == value;
  });
}

nb::object Call::run(nb::handle out, bool keeps_layout) {
  const Arguments lists =
      has_only_defaults() ? Arguments(exchange_.arena()) : Arguments(op_, values_, exchange_.arena());
  take_arrays(false);
  if (!out.is_none()) return run_into(out, lists);
  tp_call call = describe(lists);
  if (keeps_layout && exchange_.gives_any_layout()) call.flags = TP_CALL_KEEP_LAYOUT;
  Result result;
  exchange_.run(exchange_.is_large() || has_large_result(call), [&] {
    tp_result* made = nullptr;
    tp_error* error = tp_op_run(op_.op, &call, &made);
    result.reset(made);
    return error;
  });
  if (op_.outputs.size() == 1) return exchange_.give_one(std::move(result));
  return exchange_.give_all(std::move(result));
}

nb::object Call::run_into(nb::handle out, const Arguments& arguments) {
  const size_t count = op_.outputs.size();
  const nb::tuple arrays = count != 1 && is_list(out.ptr()) ? nb::tuple(out) : nb::make_tuple(out);
  if (arrays.size() != count) {
    fail(is_list(out.ptr()) ? PyExc_ValueError : PyExc_TypeError,
         op_.name + (": out must be a tuple of " + std::to_string(count) + " arrays, one for each output"));
  }
  std::pmr::vector<DLTensor> outputs(exchange_.arena());
  outputs.reserve(count);
  for (const Parameter& output : op_.outputs)
    outputs.push_back(exchange_.take_output(arrays[output.index], op_.label(output)));
  const tp_call call = describe(arguments);
  exchange_.run(exchange_.is_large(), [&] { return tp_op_run_into(op_.op, &call, outputs.data(), count); });
  return count == 1 ? nb::borrow(out) : nb::borrow(nb::handle(arrays));
}

std::vector<Spec> Call::infer(std::optional<int64_t> count) {
  const Arguments lists(op_, values_, exchange_.arena());
  take_arrays(true);
  const tp_call call = describe(lists);
  tp_result* shapes = nullptr;
  check(count ? tp_op_infer_with_count(op_.op, &call, *count, &shapes) : tp_op_infer(op_.op, &call, &shapes));
  const Result owner(shapes);
  std::vector<Spec> specs;
  while (const DLTensor* tensor = tp_result_tensor(shapes, specs.size()))
    specs.push_back({tensor->dtype, {tensor->shape, tensor->shape + tensor->ndim}});
  return specs;
}

}  // namespace tadpole::python
