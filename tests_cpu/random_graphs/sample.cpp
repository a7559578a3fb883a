#include "random_graphs/sample.h"

#include <cstring>
#include <limits>

namespace random_graphs {
namespace {

using tadpole::find_op;
using tadpole::detail::join_text;

NDArray converted(const NDArray& array, DataType type) {
  return find_op("cast").run({array}, {{"dtype", type}})[0];
}

bool have_same_bits(const NDArray& a, const NDArray& b) {
  const auto bytes = static_cast<size_t>(a.size() * a.item_size());
  return bytes == 0 || std::memcmp(a.to({}).contiguous().bytes(), b.to({}).contiguous().bytes(), bytes) == 0;
}

void overwrite(const NDArray& array) {
  const NDArray junk = NDArray::scalar(int64_t{77}).to(array.device()).broadcast_to(array.shape());
  find_op("cast").run_into({junk}, {array}, {{"dtype", array.dtype()}});
}

}  // namespace

DataType random_type(Random& random) {
  return random.one_in(2) ? DataType::kFloat32 : static_cast<DataType>(random.below(tadpole::kDataTypeCount));
}

NDArray random_values(Random& random, DataType type, const Shape& shape) {
  using Limits = std::numeric_limits<double>;
  const NDArray values = NDArray::empty(DataType::kFloat64, shape);
  for (double& value : std::span(values.data<double>(), static_cast<size_t>(values.size()))) {
    const auto choice = static_cast<int>(random.bits() % 128);
    value =
        choice != 0 ? (choice % 16 - 6) * 0.3 : random.pick({Limits::quiet_NaN(), Limits::infinity(), -0.0});
  }
  return converted(values, type);
}

NDArray random_integers(Random& random, DataType type, const Shape& shape, int64_t low, int64_t high) {
  const NDArray values = NDArray::empty(DataType::kInt64, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.data<int64_t>()[i] = random.between(low, high);
  return converted(values, type);
}

NDArray in_random_layout(Random& random, const NDArray& array) {
  if (array.rank() == 0 || array.size() == 0 || random.one_in(3)) return array;
  const auto axis = static_cast<int>(random.below(array.rank()));
  const int64_t length = array.shape()[axis];
  if (random.one_in(3)) {
    Shape order;
    for (int n = 0; n < array.rank(); ++n) order.push_back(n);
    std::swap(order[axis], order[(axis + 1) % array.rank()]);
    return array.permute(order).copy().permute(order);
  }
  const int64_t step = random.pick({-1, 1, 2});
  Shape wider = array.shape();
  wider[axis] = 2 * length + 1;
  NDArray view =
      NDArray::empty(array.dtype(), wider, array.device()).slice(axis, step < 0 ? length : 1, length, step);
  find_op("identity").run_into({array}, {view});
  return view;
}

std::string difference(const Arrays& actual, const Arrays& expected) {
  if (actual.size() != expected.size())
    return join_text(actual.size(), " arrays; expected ", expected.size());
  for (size_t n = 0; n < actual.size(); ++n) {
    const NDArray& a = actual[n];
    const NDArray& b = expected[n];
    if (a.dtype() != b.dtype() || a.shape() != b.shape()) {
      return join_text("array ", n, " is ", a.dtype(), " ", a.shape(), "; expected ", b.dtype(), " ",
                       b.shape());
    }
    if (!have_same_bits(a, b))
      return join_text("array ", n, ", ", a.dtype(), " ", a.shape(), ", has other bits");
  }
  return {};
}

std::string fault_in_run(const tadpole::Graph& graph, const Sample& sample) {
  Arrays inputs_before;
  for (const NDArray& input : sample.inputs) inputs_before.push_back(input.copy());
  const Arrays first = graph.run(sample.inputs);
  const Arrays second = graph.run(sample.inputs);
  // Whatever an output shares memory with, such as a constant, shows the junk: here or in a later run.
  for (size_t n = 0; n < second.size(); ++n) {
    if (!second[n].is_contiguous() || second[n].device() != sample.inputs[0].device()) {
      return join_text("output ", n, " is not in C order on the inputs' device");
    }
    if (const std::string found = difference({second[n]}, {sample.expected.at(n)}); !found.empty()) {
      return join_text("output '", graph.outputs()[n], "': ", found);
    }
    overwrite(second[n]);
  }
  if (const std::string found = difference(first, sample.expected); !found.empty())
    return "first run: " + found;
  if (const std::string found = difference(sample.inputs, inputs_before); !found.empty())
    return "inputs: " + found;
  return {};
}

}  // namespace random_graphs
