// Calls of top_k, argmax, argmin, hardmax and onehot that must be refused.
#include <cmath>

#include "conformance/refusal.h"

namespace conformance {
namespace {

std::vector<Refusal> top_k_refusals() {
  const Operand data{kFloat32, {2, 3}};
  return {
      {"top_k", {data}, {4}, {"k", "4", "3"}},
      {"top_k", {data}, {3, 0}, {"k", "3", "2"}},
      {"top_k", {data}, {-1}, {"k", "-1"}},
      {"top_k", {data}, {(int64_t{1} << 32) + 1}, {"k", "4294967297"}},
      {"top_k", {{kFloat32, {2, 0}}}, {}, {"k", "1", "0"}},
      {"top_k", {{kFloat32, {0, 3}}}, {4}, {"k", "4"}},
      {"top_k", {data}, {1, 2}, {"axis", "2"}},
      {"top_k", {data}, {1, -3}, {"axis", "-3"}},
      {"top_k", {data}, {1, int64_t{1} << 32}, {"axis", "4294967296"}},
      {"top_k", {{kFloat32, {}}}, {}, {}},
      {"top_k", {data, {kInt32, {}, {4}}}, {}, {"k", "4"}},
      {"top_k", {data, {kInt8, {1}, {-1}}}, {}, {"k", "-1"}},
      {"top_k", {data, {kUInt64, {}, {0x1p64L - 1}}}, {}, {"k"}},
      {"top_k", {data, {kInt64, {2}, {1, 1}}}, {}, {"k"}},
      {"top_k", {data, {kInt64, {0}}}, {}, {"k"}},
      {"top_k", {data, {kFloat32, {}, {1}}}, {}, {"k", "float32"}},
      {"top_k", {data, {kBool, {}, {1}}}, {}, {"k", "bool"}},
      {"top_k", {data, {kFloat32, {3}, {}, "mask"}}, {}, {"mask", "float32", "bool or any integer type"}},
      {"top_k", {data, {kBool, {2}, {}, "mask"}}, {}, {"mask has shape [2]", "[2, 3]"}},
      {"top_k", {data, {kBool, {1, 2, 3}, {}, "mask"}}, {}, {"mask has shape [1, 2, 3]", "[2, 3]"}},
      {"top_k", {data, {kBool, {3}, {}, "mask"}}, {-1}, {"k is -1"}},
      {"top_k", {data, {kBool, {3}, {}, "mask"}}, {INT64_MAX}, {"overflows"}},
  };
}

std::vector<Refusal> maximum_refusals() {
  const Operand data{kFloat32, {2, 3}};
  std::vector<Refusal> table;
  for (const char* op : {"argmax", "argmin", "hardmax"}) {
    for (const int64_t axis : Dims{2, -3, int64_t{1} << 32, INT64_MIN})
      table.push_back({op, {data}, {axis}, {"axis", std::to_string(axis)}});
    for (const int64_t axis : {0, -1}) table.push_back({op, {{kFloat32, {}}}, {axis}, {}});
  }
  for (const char* op : {"argmax", "argmin"}) {
    table.push_back({op, {{kFloat32, {2, 0}}}, {1}, {}});
    table.push_back({op, {{kFloat32, {0, 0}}}, {0}, {}});
    table.push_back({op, {{kInt8, {2, 0}}}, {}, {}});
  }
  return table;
}

std::vector<Refusal> onehot_refusals() {
  const Operand indices{kInt64, {2}, {0, 1}};
  const Operand depth{kInt32, {}, {3}};
  const Operand one{kUInt8, {}, {1}};
  const auto result = [](Type type) { return Operand{type, {2, 3}}; };
  return {
      {"onehot", {indices}, {}, {"depth"}},
      {"onehot", {indices}, {-1}, {"depth"}},
      {"onehot", {indices, {kUInt8, {}, {1}, "on"}}, {}, {"depth"}},
      {"onehot", {indices, {kUInt8, {2}, {}, "off"}}, {-1, 3}, {"off"}},
      {"onehot", {indices}, {-1, -2}, {"depth", "-2"}},
      {"onehot", {indices}, {-1, INT64_MAX}, {"9223372036854775807"}},
      {"onehot", {indices}, {2, 3}, {"axis", "2"}},
      {"onehot", {indices}, {-3, 3}, {"axis", "-3"}},
      {"onehot", {{kInt64, {}}}, {1, 3}, {"axis", "1"}},
      {"onehot", {{kInt64, Dims(32, 1)}}, {-1, 3}, {"32"}},
      {"onehot", {{kFloat32, {2}}}, {-1, 3}, {"indices", "float32"}},
      {"onehot", {{kBool, {2}}}, {-1, 3}, {"indices", "bool"}},
      {"onehot", {indices, {kInt8, {}, {-2}}}, {}, {"depth", "-2"}},
      {"onehot", {indices, {kUInt64, {}, {0x1p63L}}}, {}, {}},
      {"onehot", {indices, {kInt64, {2}, {3, 3}}}, {}, {"depth"}},
      {"onehot", {indices, {kInt64, {0}}}, {}, {"depth"}},
      {"onehot", {indices, {kFloat32, {}, {3}}}, {}, {"depth", "float32"}},
      {"onehot", {indices, depth, {kFloat32, {2}}}, {}, {"on"}},
      {"onehot", {indices, depth, one, {kUInt8, {0}}}, {}, {"off"}},
      {"onehot", {indices}, {-1, 3}, {"on", "256"}, {256}, {kUInt8}, result(kUInt8)},
      {"onehot", {indices}, {-1, 3}, {"off", "-1"}, {1, -1}, {kUInt64}, result(kUInt64)},
      {"onehot", {indices}, {-1, 3}, {"on", "0.5"}, {0.5}, {kInt32}, result(kInt32)},
      {"onehot", {indices}, {-1, 3}, {"on"}, {NAN}, {kInt32}, result(kInt32)},
      {"onehot", {indices}, {-1, 3}, {"on"}, {0x1p63}, {kInt64}, result(kInt64)},
      {"onehot", {indices, depth, one}, {}, {"off", "-1"}, {1, -1}, {}, result(kUInt8)},
      {"onehot", {indices, depth, one, {kInt32, {}, {1000}}}, {}, {"off", "1000"}, {}, {}, result(kUInt8)},
  };
}

std::vector<Suite> suites() {
  return {refusal_suite("top_k_errors", top_k_refusals()),
          refusal_suite("argmax_and_hardmax_errors", maximum_refusals()),
          refusal_suite("onehot_errors", onehot_refusals())};
}

const Registration registration("order", suites);

}  // namespace
}  // namespace conformance
