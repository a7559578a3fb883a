// Calls of the mask ops that must be refused.
#include <utility>

#include "conformance/case.h"
#include "conformance/generate.h"
#include "tadpole/tadpole.h"

namespace conformance {
namespace {

struct Operand {
  Type type;
  Dims shape;
};

struct Refusal {
  const char* op;
  std::vector<Operand> inputs;
  Dims iargs;
  std::vector<std::string> fragments;
};

std::vector<Refusal> refusals() {
  const Operand mask{kBool, {2, 3}};
  const Operand data{kFloat32, {2, 3}};
  const Operand turned{kFloat32, {3, 2}};
  const Operand scalar{kFloat32, {}};
  const Operand flag{kBool, {}};
  return {
      {"where", {}, {}, {"3", "input"}},
      {"where", {mask, data}, {}, {"3", "2", "input"}},
      {"where", {mask, data, data, data}, {}, {"3", "4", "input"}},
      {"where", {mask, data, data}, {0}, {"argument"}},
      {"where", {data, data, data}, {}, {"cond", "float32", "bool"}},
      {"where", {{kInt8, {2, 3}}, data, data}, {}, {"cond", "int8", "bool"}},
      {"where", {mask, data, turned}, {}, {"[2, 3]", "[3, 2]"}},
      {"where", {{kBool, {2}}, data, data}, {}, {"[2]", "[2, 3]"}},
      {"where", {{kBool, {0}}, data, scalar}, {}, {"[0]", "[2, 3]"}},

      {"select", {mask, data}, {}, {"3", "2", "input"}},
      {"select", {mask, data, data}, {0, 0}, {"argument"}},
      {"select", {{kInt32, {2, 3}}, data, data}, {}, {"cond", "int32", "bool"}},
      {"select", {mask, data, turned}, {}, {"[2, 3]", "[3, 2]"}},
      {"select", {mask, data, scalar}, {}, {"[2, 3]", "[]"}},
      {"select", {{kBool, {3}}, data, data}, {}, {"cond", "[3]", "[2, 3]"}},
      {"select", {{kBool, {2}}, data, data}, {1}, {"cond", "[2]", "[2, 3]"}},
      {"select", {{kBool, {3, 2}}, data, data}, {}, {"cond", "[3, 2]"}},
      {"select", {{kBool, {0}}, data, data}, {}, {"cond", "[0]"}},
      {"select", {{kBool, {2}}, scalar, scalar}, {}, {"cond", "[2]"}},
      {"select", {mask, data, data}, {2}, {"axis", "2"}},
      {"select", {flag, data, data}, {-3}, {"axis", "-3"}},
      {"select", {flag, scalar, scalar}, {1}, {"axis", "1"}},
      {"select", {mask, data, data}, {int64_t{1} << 32}, {"axis", "4294967296"}},
      {"select", {mask, data, data}, {INT64_MIN}, {"axis", "-9223372036854775808"}},

      {"nonzero", {}, {}, {"1", "input"}},
      {"nonzero", {data, data}, {}, {"1", "2", "input"}},
      {"nonzero", {data}, {1, 2, 3}, {"argument"}},
      {"nonzero", {data}, {INT64_MAX}, {"9223372036854775807"}},

      {"Where", {}, {}, {"input"}},
      {"Where", {mask, data}, {}, {"input"}},
      {"Where", {mask, data, data, data}, {}, {"4", "input"}},
      {"Where", {mask}, {4}, {"argument"}},
      {"Where", {mask, data, data}, {0}, {"argument"}},
      {"Where", {mask, data, turned}, {}, {"[2, 3]", "[3, 2]"}},
      {"Where", {{kBool, {3}}, data, data}, {}, {"cond", "[3]"}},
      {"Where", {mask, {kUInt64, {2, 3}}, {kInt8, {2, 3}}}, {}, {"uint64", "int8"}},

      {"boolean_mask", {data}, {}, {"2", "1", "input"}},
      {"boolean_mask", {data, mask, mask}, {}, {"2", "3", "input"}},
      {"boolean_mask", {data, mask}, {0, 0}, {"argument"}},
      {"boolean_mask", {data, data}, {}, {"mask", "float32", "bool"}},
      {"boolean_mask", {data, {kBool, {3}}}, {}, {"[3]", "[2, 3]"}},
      {"boolean_mask", {data, {kBool, {1}}}, {}, {"[1]", "[2, 3]"}},
      {"boolean_mask", {data, {kBool, {6}}}, {}, {"[6]", "[2, 3]"}},
      {"boolean_mask", {data, {kBool, {3, 1}}}, {1}, {"[3, 1]", "[2, 3]"}},
      {"boolean_mask", {scalar, {kBool, {1}}}, {}, {"[1]", "[]"}},
      {"boolean_mask", {data, mask}, {2}, {"axis", "2"}},
      {"boolean_mask", {data, mask}, {-3}, {"axis", "-3"}},
      {"boolean_mask", {{kFloat32, Dims(32, 1)}, flag}, {}, {"32"}},
  };
}

Case refused_case(Random& random, const Refusal& refusal) {
  Case test{refusal.op, {}, refusal.iargs};
  for (const Operand& input : refusal.inputs) {
    test.inputs.push_back(lay_out(random, random_values(random, input.type, input.shape)));
  }
  test.outputs.emplace_back(kFloat32, Dims{2, 3});
  test.error = {TP_ERROR_INVALID_ARGUMENT, refusal.fragments};
  return test;
}

/// No mask op has a float, bool or type argument.
Case surplus_argument(Random& random, int64_t index) {
  constexpr std::array<std::pair<const char*, size_t>, 5> kInputCounts{
      {{"where", 3}, {"select", 3}, {"nonzero", 1}, {"Where", 1}, {"boolean_mask", 2}}};
  const auto [op, input_count] = kInputCounts.at(index / 3);
  Case test =
      refused_case(random, {op, std::vector<Operand>(input_count, {kBool, {2, 3}}), {}, {"argument"}});
  if (index % 3 == 0) test.targs = {0.5};
  if (index % 3 == 1) test.bargs = {1};
  if (index % 3 == 2) test.dargs = {kInt32};
  return test;
}

}  // namespace

std::vector<Suite> mask_error_suites() {
  const std::vector<Refusal> table = refusals();
  return {
      {"mask_errors", std::ssize(table), Scale::kSmall,
       [table](Random& random, int64_t index) { return refused_case(random, table.at(index)); }},
      {"mask_surplus_arguments", 15, Scale::kSmall, surplus_argument},
  };
}

}  // namespace conformance
