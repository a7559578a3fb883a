#include "conformance/placed_case.h"

#include <algorithm>
#include <memory>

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

PlacedCase::PlacedCase(const Case& test, Backend& backend, Random& random)
    : test_(test), backend_(backend), random_(random) {
  check_status(tp_op_find(test.op.c_str(), &op_), test.op, {});
  input_arenas_.reserve(test.inputs.size());
  for (const Input& input : test.inputs) {
    Backend& holder = backend.holder_of(test, inputs_.size(), random);
    inputs_.push_back(
        input_arenas_.emplace_back(holder, std::vector<Slot>{{&input.values, input.layout}}).tensor(0));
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
      outputs.arenas[i].check_written(output_name(i));
    }
    outputs.arenas[i].reset();
  }
}

void PlacedCase::check_inputs_untouched() {
  for (Arena& arena : input_arenas_) arena.check_untouched("an input");
}

tp_call PlacedCase::call_with(const std::vector<DLTensor>& inputs) const {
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
          0};
}

}  // namespace conformance
