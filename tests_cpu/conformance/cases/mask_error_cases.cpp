// Calls of the mask ops that must be refused.
#include "conformance/refusal.h"

namespace conformance {
namespace {

std::vector<Refusal> refusals() {
  const Operand mask{kBool, {2, 3}};
  const Operand data{kFloat32, {2, 3}};
  const Operand turned{kFloat32, {3, 2}};
  const Operand scalar{kFloat32, {}};
  const Operand flag{kBool, {}};
  return {
      {"where", {data, data, data}, {}, {"cond", "float32", "bool"}},
      {"where", {mask, data, turned}, {}, {"[2, 3]", "[3, 2]"}},
      {"where", {{kBool, {2}}, data, data}, {}, {"[2]", "[2, 3]"}},
      {"where", {{kBool, {0}}, data, scalar}, {}, {"[0]", "[2, 3]"}},

      {"select", {{kFloat16, {2, 3}}, data, data}, {}, {"cond", "float16", "bool or any integer type"}},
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

      {"nonzero", {data}, {INT64_MAX}, {"9223372036854775807"}},

      {"Where", {mask, data}, {}, {"input"}},
      {"Where", {mask, data, turned}, {}, {"[2, 3]", "[3, 2]"}},
      {"Where", {{kBool, {3}}, data, data}, {}, {"cond", "[3]"}},
      {"Where", {mask, {kUInt64, {2, 3}}, {kInt8, {2, 3}}}, {}, {"uint64", "int8"}},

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

std::vector<Suite> suites() {
  return {refusal_suite("mask_errors", refusals())};
}

const Registration registration("mask", suites);

}  // namespace
}  // namespace conformance
