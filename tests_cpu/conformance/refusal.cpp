#include "conformance/refusal.h"

#include <memory>
#include <utility>

#include "conformance/declarations.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"

namespace conformance {

Case refused_case(Random& random, const Refusal& refusal) {
  Case test{refusal.op, {}, refusal.iargs, refusal.targs, refusal.bargs, refusal.dargs};
  for (const Operand& input : refusal.inputs) {
    Tensor values = random_values(random, input.type, input.shape);
    for (int64_t i = 0; i < std::ssize(input.values); ++i)
      values.set_bits(i, encode(input.type, input.values[i]));
    test.inputs.push_back(lay_out_unchanged(random, std::move(values)));
    test.inputs.back().name = input.name;
  }
  const Operand output = refusal.output.value_or(Operand{kFloat32, {2, 3}});
  test.outputs.emplace_back(output.type, output.shape);
  test.outputs.resize(tp_op_param_count(op_named(refusal.op), TP_PARAM_OUTPUT), Tensor(kInt64, output.shape));
  test.error = {refusal.code, refusal.fragments, refusal.output.has_value()};
  return test;
}

Suite refusal_suite(std::string name, std::vector<Refusal> table) {
  const int64_t count = std::ssize(table);
  // Every test process copies its suites many times as it starts.
  const auto shared = std::make_shared<const std::vector<Refusal>>(std::move(table));
  return {std::move(name), count, Scale::kSmall,
          [shared](Random& random, int64_t index) { return refused_case(random, shared->at(index)); }};
}

}  // namespace conformance
