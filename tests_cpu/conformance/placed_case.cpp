#include "conformance/placed_case.h"

#include <algorithm>
#include <memory>

#include "conformance/declarations.h"

namespace conformance {

void check_status(tp_error* status, const std::string& op, const std::optional<ExpectedError>& expected) {
  const std::unique_ptr<tp_error, decltype(&tp_error_free)> owner(status, tp_error_free);
  const std::string message = tp_error_message(status);
  const int32_t code = expected ? expected->code : TP_OK;
  if (tp_error_code(status) != code) {
    throw Mismatch("expected code " + std::to_string(code) + ", got " +
                   std::to_string(tp_error_code(status)) + " " + message);
  }
  if (!expected) return;
  if (!message.starts_with(op + ": ")) throw Mismatch("the message does not begin with the op: " + message);
  const auto missing = std::ranges::find_if(expected->fragments, [&](const std::string& fragment) {
    return message.find(fragment, op.size()) == std::string::npos;
  });
  if (missing != expected->fragments.end())
    throw Mismatch("the message lacks '" + *missing + "': " + message);
}

bool describes(const DLTensor& actual, const Tensor& expected, DLDevice device) {
  const DLDataType type = to_dlpack(expected.type());
  if (actual.dtype.code != type.code || actual.dtype.bits != type.bits || actual.dtype.lanes != 1)
    return false;
  if (actual.device.device_type != device.device_type || actual.device.device_id != device.device_id)
    return false;
  if (Dims(actual.shape, actual.shape + actual.ndim) != expected.shape()) return false;
  if (actual.ndim == 0) return true;
  return actual.strides != nullptr &&
         (expected.size() == 0 ||
          Dims(actual.strides, actual.strides + actual.ndim) == c_order_strides(expected.shape()));
}

NodeNames::NodeNames(const Case& test) : positions_(input_positions(test)) {
  for (const size_t position : positions_) {
    inputs.resize(position, "");
    inputs.push_back(texts_.emplace_back("in" + std::to_string(position)).c_str());
  }
  for (size_t i = 0; i < test.outputs.size(); ++i)
    outputs.push_back(texts_.emplace_back("out" + std::to_string(i)).c_str());
}

PlacedCase::PlacedCase(const Case& test, Backend& backend, Random& random)
    : test_(test), backend_(backend), random_(random), op_(op_named(test.op)) {
  input_arenas_.reserve(test.inputs.size());
  for (const Input& input : test.inputs) {
    Backend& holder = backend.holder_of(test, inputs_.size(), random);
    inputs_.push_back(
        input_arenas_.emplace_back(holder, std::vector<Slot>{{&input.values, input.layout}}).tensor(0));
    input_names_.push_back(input.name.empty() ? nullptr : input.name.c_str());
  }
  for (const Type type : test.dargs) dargs_.push_back(to_dlpack(type));
}

Outputs PlacedCase::place_outputs(Order order) {
  Outputs outputs;
  outputs.arenas.reserve(test_.outputs.size());
  for (const Tensor& output : test_.outputs) {
    const Slot slot{&output, make_layout(random_, output.shape(), order), true};
    outputs.tensors.push_back(outputs.arenas.emplace_back(backend_, std::vector{slot}).tensor(0));
  }
  return outputs;
}

void PlacedCase::check_and_reset(Outputs& outputs) const {
  for (size_t i = 0; i < outputs.arenas.size(); ++i) {
    if (test_.error) {
      outputs.arenas[i].check_untouched(output_name(i));
    } else {
      outputs.arenas[i].check_written(output_name(i), Tolerance(test_));
    }
    outputs.arenas[i].reset();
  }
}

void PlacedCase::check_inputs_untouched() {
  for (Arena& arena : input_arenas_) arena.check_untouched("an input");
}

void PlacedCase::check_shapes(const tp_result* result) const {
  const size_t count = tp_result_count(result);
  if (count != test_.outputs.size()) throw Mismatch(std::to_string(count) + " results");
  for (size_t i = 0; i < count; ++i) {
    const DLTensor& tensor = *tp_result_tensor(result, i);
    if (describes(tensor, test_.outputs[i], backend_.device())) continue;
    throw Mismatch(output_name(i) + " has shape " +
                   to_string(Dims(tensor.shape, tensor.shape + tensor.ndim)) + ", and is not a C-order " +
                   to_string(test_.outputs[i].type()) + to_string(test_.outputs[i].shape()));
  }
}

void PlacedCase::check_values(const tp_result* result) const {
  for (size_t i = 0; i < test_.outputs.size(); ++i) {
    const DLTensor& tensor = *tp_result_tensor(result, i);
    check_dense(backend_, static_cast<const uint8_t*>(tensor.data) + tensor.byte_offset, test_.outputs[i],
                output_name(i), Tolerance(test_));
  }
}

tp_call PlacedCase::call_with(const std::vector<DLTensor>& inputs) const {
  const bool has_names = !input_names_.empty() && input_names_.back() != nullptr;
  return {sizeof(tp_call),
          inputs.data(),
          inputs.size(),
          test_.iargs.data(),
          test_.iargs.size(),
          test_.targs.data(),
          test_.targs.size(),
          test_.bargs.data(),
          test_.bargs.size(),
          dargs_.data(),
          dargs_.size(),
          backend_.stream(),
          nullptr,
          nullptr,
          0,
          has_names ? input_names_.data() : nullptr,
          0};
}

}  // namespace conformance
