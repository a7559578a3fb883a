// What the benchmark does in native code: calls of the C API, the yardsticks, and llama.cpp's input. See
// tadpole_bench_native.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <deque>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tadpole/tadpole.h"
#include "yardsticks.h"

namespace nb = nanobind;

namespace {

using Array = nb::ndarray<nb::ro>;
using Bytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Floats = nb::ndarray<const float, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Result = std::unique_ptr<tp_result, decltype(&tp_result_free)>;

void check(tp_error* error) {
  const std::unique_ptr<tp_error, decltype(&tp_error_free)> owner(error, tp_error_free);
  if (error != nullptr) throw std::runtime_error(tp_error_message(error));
}

DLTensor describe(const Array& array) {
  return {const_cast<void*>(array.data()),
          {static_cast<DLDeviceType>(array.device_type()), array.device_id()},
          static_cast<int>(array.ndim()),
          {array.dtype().code, array.dtype().bits, 1},
          const_cast<int64_t*>(array.shape_ptr()),
          const_cast<int64_t*>(array.stride_ptr()),
          0};
}

int64_t choice_of(const tp_op* op, const std::string& name, const std::string& word) {
  for (size_t index = 0; index < tp_op_param_count(op, TP_PARAM_IARG); ++index) {
    tp_param param{};
    param.struct_size = sizeof param;
    check(tp_op_param(op, TP_PARAM_IARG, index, &param));
    for (int64_t value = 0; param.name == name && tp_op_choice(op, index, value) != nullptr; ++value)
      if (tp_op_choice(op, index, value) == word) return value;
  }
  throw std::invalid_argument(name + " has no choice '" + word + "'");
}

class CApiCall {
 public:
  CApiCall(const char* op, const nb::dict& inputs, const nb::dict& arguments) {
    check(tp_op_find(op, &op_));
    for (const auto [name, value] : inputs) {
      input_names_.push_back(keep(name));
      inputs_.push_back(describe(arrays_.emplace_back(nb::cast<Array>(value))));
    }
    for (const auto [name, value] : arguments) arguments_.push_back(argument(keep(name), value));
    call_.struct_size = sizeof call_;
    call_.inputs = inputs_.data();
    call_.num_inputs = inputs_.size();
    call_.input_names = input_names_.data();
    call_.arguments = arguments_.data();
    call_.num_arguments = arguments_.size();
  }

  CApiCall(const CApiCall&) = delete;
  CApiCall& operator=(const CApiCall&) = delete;
  ~CApiCall() { tp_deferred_free(call_.deferred); }

  void defer(uintptr_t stream) {
    call_.stream = reinterpret_cast<void*>(stream);  // NOLINT(performance-no-int-to-ptr)
    if (call_.deferred == nullptr) check(tp_deferred_create(inputs_.at(0).device, &call_.deferred));
  }

  double time() const {
    const auto start = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void run_and_copy(const nb::list& outputs) const {
    const Result result = run();
    if (call_.deferred != nullptr) check(tp_deferred_check(call_.deferred, call_.stream));
    if (outputs.size() != tp_result_count(result.get()))
      throw std::invalid_argument("wrong number of outputs");
    for (size_t index = 0; index < outputs.size(); ++index) {
      const auto output = nb::cast<Array>(outputs[index]);
      const DLTensor target = describe(output);
      check(tp_copy_into(tp_result_tensor(result.get(), index), &target, call_.stream));
    }
  }

 private:
  Result run() const {
    tp_result* result = nullptr;
    check(tp_op_run(op_, &call_, &result));
    return {result, tp_result_free};
  }

  const char* keep(nb::handle name) { return names_.emplace_back(nb::str(name).c_str()).c_str(); }

  tp_argument argument(const char* name, nb::handle value) {
    tp_argument made{};
    made.name = name;
    if (nb::isinstance<nb::bool_>(value)) {
      made.kind = TP_ARGUMENT_BOOL;
      made.barg = nb::cast<bool>(value) ? 1 : 0;
    } else if (nb::isinstance<nb::float_>(value)) {
      made.kind = TP_ARGUMENT_FLOAT;
      made.targ = nb::cast<double>(value);
    } else if (nb::isinstance<nb::list>(value)) {
      std::vector<int64_t>& list = lists_.emplace_back();
      for (const nb::handle item : value) list.push_back(nb::cast<int64_t>(item));
      made.kind = TP_ARGUMENT_LIST;
      made.list = list.data();
      made.list_length = list.size();
    } else {
      made.kind = TP_ARGUMENT_INT;
      made.iarg = nb::isinstance<nb::str>(value) ? choice_of(op_, name, nb::str(value).c_str())
                                                 : nb::cast<int64_t>(value);
    }
    return made;
  }

  const tp_op* op_ = nullptr;
  tp_call call_{};
  std::vector<Array> arrays_;
  std::vector<DLTensor> inputs_;
  std::vector<const char*> input_names_;
  std::vector<tp_argument> arguments_;
  std::deque<std::string> names_;  // a deque's elements stay where they are
  std::deque<std::vector<int64_t>> lists_;
};

void copy_bytes(const Bytes& target, const Bytes& source, size_t threads) {
  if (target.size() != source.size()) throw std::invalid_argument("the target and the source differ in size");
  plain_copy(reinterpret_cast<std::byte*>(target.data()), reinterpret_cast<const std::byte*>(source.data()),
             source.size(), threads);
}

uint64_t read_bytes(const Bytes& source, size_t threads, size_t streams) {
  return plain_read(source.data(), source.size(), threads, streams);
}

/// The layout of llama_token_data.
struct Candidate {
  int32_t id;
  float logit;
  float probability;
};

void fill_candidates(const Bytes& target, const Floats& logits) {
  const size_t count = logits.size();
  if (target.size() != count * sizeof(Candidate))
    throw std::invalid_argument("the target has the wrong size");
  auto* candidates = reinterpret_cast<Candidate*>(target.data());
  const float* values = logits.data();
  const nb::gil_scoped_release unlocked;
  for (size_t id = 0; id < count; ++id) candidates[id] = {static_cast<int32_t>(id), values[id], 0};
}

}  // namespace

NB_MODULE(tadpole_bench_native, module) {
  nb::class_<CApiCall>(module, "CApiCall")
      .def(nb::init<const char*, const nb::dict&, const nb::dict&>())
      .def("defer", &CApiCall::defer)
      .def("time", &CApiCall::time)
      .def("run_and_copy", &CApiCall::run_and_copy);
  module.def("plain_copy", copy_bytes);
  module.def("plain_read", read_bytes);
  module.def("fill_candidates", fill_candidates);
}
