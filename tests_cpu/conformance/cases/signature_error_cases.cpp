// Calls with too few or too many inputs or arguments, and operands that the elementwise ops cannot pair.
#include "conformance/refusal.h"

namespace conformance {
namespace {

constexpr int kAnyNumber = -1;

/// How many of each an op takes.
struct Signature {
  std::vector<const char*> ops;
  int fewest_inputs;
  int inputs;
  int iargs = 0;
  int targs = 0;
  int bargs = 0;
  int dargs = 0;
};

std::vector<const char*> binary_ops() {
  return {"add",  "subtract",   "multiply", "greater",   "greater_equal",
          "less", "less_equal", "equals",   "not_equals"};
}

std::vector<Signature> signatures() {
  return {
      {{"where", "scatter_nd_add"}, 3, 3},
      {{"select", "scatter_upd", "scatter_add", "scatter_sub", "scatter_mul", "scatter_min", "scatter_max",
        "scatter_nd_update"},
       3,
       3,
       1},
      {{"nonzero"}, 1, 1, 2},
      {{"Where"}, 1, 3},
      {{"boolean_mask", "gather", "gather_elements", "gather_nd"}, 2, 2, 1},
      {{"scatter_elements"}, 3, 3, 2},
      {{"slice"}, 1, 3, kAnyNumber},
      {{"strided_slice"}, 1, 4, kAnyNumber},
      {{"pad"}, 2, 3, 1, 1},
      {{"top_k"}, 1, 2, 2, 0, 2},
      {{"argmax", "argmin"}, 1, 1, 1, 0, 2},
      {{"hardmax"}, 1, 1, 1, 0, 1},
      {{"onehot"}, 1, 4, 2, 2, 1, 1},
      {binary_ops(), 2, 2},
      {{"boolean_and", "boolean_or"}, 2, 2},
      {{"boolean_not", "identity"}, 1, 1},
      {{"cast"}, 1, 1, 0, 0, 0, 1},
      {{"reshape", "permute"}, 1, 1, kAnyNumber},
  };
}

std::vector<Refusal> count_refusals() {
  std::vector<Refusal> table;
  const auto inputs = [](int count) { return std::vector<Operand>(count, {kUInt8, {2, 3}}); };
  for (const Signature& takes : signatures()) {
    for (const char* op : takes.ops) {
      const auto add = [&](int input_count, const char* noun) -> Refusal& {
        return table.emplace_back(
            Refusal{op, inputs(input_count), {}, {noun}, {}, std::vector(takes.dargs, kInt32)});
      };
      add(takes.fewest_inputs - 1, "input");
      add(takes.inputs + 1, "input");
      if (takes.iargs != kAnyNumber) add(takes.inputs, "integer argument").iargs.resize(takes.iargs + 1);
      add(takes.inputs, "float argument").targs.resize(takes.targs + 1);
      add(takes.inputs, "bool argument").bargs.resize(takes.bargs + 1);
      add(takes.inputs, "type argument").dargs.resize(takes.dargs + 1, kInt32);
    }
  }
  return table;
}

std::vector<Refusal> elementwise_refusals() {
  const Operand mask{kBool, {2, 3}};
  const Operand data{kFloat32, {2, 3}};
  std::vector<Refusal> table{
      {"subtract", {mask, mask}, {}, {"bool"}},
      {"boolean_not", {data}, {}, {"float32", "bool"}},
      {"cast", {data}, {}, {"type"}},
  };
  for (const char* op : binary_ops()) {
    table.push_back({op, {data, {kFloat32, {3, 2}}}, {}, {"[2, 3]", "[3, 2]"}});
    table.push_back({op, {{kFloat32, {0}}, data}, {}, {"[0]", "[2, 3]"}});
    table.push_back({op, {{kUInt64, {2, 3}}, {kInt8, {}}}, {}, {"uint64", "int8"}});
    table.push_back({op, {{kInt64, {0}}, {kUInt64, {0}}}, {}, {"uint64", "int64"}});
  }
  for (const char* op : {"boolean_and", "boolean_or"}) {
    table.push_back({op, {mask, {kBool, {2}}}, {}, {"[2, 3]", "[2]"}});
    table.push_back({op, {data, mask}, {}, {"float32", "bool"}});
    table.push_back({op, {mask, {kInt8, {2, 3}}}, {}, {"int8", "bool"}});
  }
  return table;
}

}  // namespace

std::vector<Suite> signature_error_suites() {
  return {refusal_suite("wrong_counts", count_refusals()),
          refusal_suite("binary_and_cast_errors", elementwise_refusals())};
}

}  // namespace conformance
