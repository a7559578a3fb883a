// filter_logits, sample and penalize: results worked out by hand, and calls that must be refused.
#include <cmath>
#include <utility>

#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

constexpr long double kInf = HUGE_VALL;
constexpr long double kNaN = NAN;

struct Worked {
  std::string op;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
};

Tensor tensor_of(const Operand& operand) {
  Tensor tensor(operand.type, operand.shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const long double value = operand.values.at(i % operand.values.size());
    tensor.set_bits(i, encode(operand.type, value));
    if (std::isnan(value)) tensor.mark_any_nan(i, true);
  }
  return tensor;
}

Operand setting(const char* name, long double value, Type type = kFloat32) {
  return {type, {}, {value}, name};
}

/// Values that are too few for their shape repeat.
std::vector<Worked> worked() {
  const long double half = std::log(0.5L);
  const Operand peaked{kBFloat16, {3}, {0, 3, 1}};
  const Operand peak{kBFloat16, {3}, {-kInf, 3, -kInf}};
  const Operand top_two = setting("top_k", 2, kInt32);
  return {
      {"filter_logits",
       {{kFloat32, {4}, {half, 2 * half, 3 * half, 3 * half}}, setting("top_p", 0.6)},
       {{kFloat32, {4}, {half, 2 * half, -kInf, -kInf}}}},
      {"filter_logits", {peaked, setting("top_p", 1e-4)}, {peak}},
      {"filter_logits", {peaked, setting("min_p", 1)}, {peak}},
      {"filter_logits", {peaked, setting("temperature", 0)}, {peak}},
      {"filter_logits", {{kFloat32, {4}, {5, 4, 4, 4}}, top_two}, {{kFloat32, {4}, {5, 4, -kInf, -kInf}}}},
      {"filter_logits",
       {{kFloat32, {33, 4}, {5, 4, 4, 4}}, top_two},
       {{kFloat32, {33, 4}, {5, 4, -kInf, -kInf}}}},
      // Ties at the cut of top_p go to the lower index, and top_p counts within what top_k kept.
      {"filter_logits",
       {{kFloat32, {4}, {1}}, setting("top_p", 0.5)},
       {{kFloat32, {4}, {1, 1, -kInf, -kInf}}}},
      {"filter_logits",
       {{kFloat32, {4}, {1}}, top_two, setting("top_p", 0.4)},
       {{kFloat32, {4}, {1, -kInf, -kInf, -kInf}}}},
      {"filter_logits",
       {{kFloat16, {4}, {60000, -60000, 3, -kInf}}, setting("temperature", 0.5)},
       {{kFloat16, {4}, {65504, -65504, 6, -kInf}}}},
      {"filter_logits",
       {{kFloat32, {3, 2}, {1, kNaN, kInf, 1, 1, 2}}},
       {{kFloat32, {3, 2}, {-kInf, -kInf, -kInf, -kInf, 1, 2}}}},
      {"sample",
       {{kFloat32, {4, 4}, {-kInf, 7, -kInf, 7}}, {kFloat64, {4}, {0, 0.49, 0.5, 1 - 0x1p-53L}}},
       {{kInt64, {4}, {1, 1, 3, 3}}, {kFloat32, {4}, {half}}}},
      {"sample",
       {{kFloat32, {3}, {1, 4, 4}}, {kFloat32, {}, {0.9}}, setting("temperature", 0)},
       {{kInt64, {}, {1}}, {kFloat32, {}, {0}}}},
      // A NaN that the mask forbids does no harm.
      {"sample",
       {{kFloat32, {3, 2}, {kNaN, 1}}, {kFloat32, {3}, {0.5}}, {kBool, {3, 2}, {0, 1, 1, 1, 0, 0}, "mask"}},
       {{kInt64, {3}, {1, -1, -1}}, {kFloat32, {3}, {0, kNaN, kNaN}}}},
      {"penalize",
       {{kFloat32, {3}, {4, -4, 1}}, {kInt64, {4}, {0, 0, 1, -1}}, setting("repetition", 2)},
       {{kFloat32, {3}, {2, -8, 1}}}},
      {"penalize",
       {{kFloat32, {3}, {4, -4, 1}},
        {kInt64, {4}, {0, 0, 1, -1}},
        setting("repetition", 2),
        setting("frequency", 0.5),
        setting("presence", 0.25)},
       {{kFloat32, {3}, {0.75, -8.75, 1}}}},
  };
}

Case worked_case(Random& random, const Worked& call) {
  Case test{call.op, {}};
  for (const Operand& input : call.inputs) {
    test.inputs.push_back(lay_out_unchanged(random, tensor_of(input)));
    test.inputs.back().name = input.name;
  }
  for (const Operand& output : call.outputs) test.outputs.push_back(tensor_of(output));
  return test;
}

std::vector<Refusal> refusals() {
  const Operand logits{kFloat32, {2, 70}};
  const Operand uniform{kFloat32, {2}, {0.5, 0.5}};
  const Operand history{kInt32, {2, 1}, {0, 1}};
  const Operand tokens{kInt64, {2}};
  const auto packed = [&](Operand mask, Dims offset, std::vector<std::string> fragments) {
    mask.name = "mask";
    return Refusal{"sample", {logits, uniform, mask}, std::move(offset), std::move(fragments), {}, {}, {},
                   {1}};
  };
  std::vector<Refusal> table{
      {"filter_logits", {{kFloat32, {}}}, {}, {"logits", "[]"}},
      {"filter_logits", {logits, {kFloat32, {3}, {1, 1, 1}, "top_p"}}, {}, {"top_p", "[3]", "[2]"}},
      {"filter_logits", {logits, {kInt32, {2, 1}, {1, 1}, "top_k"}}, {}, {"top_k", "[2, 1]", "[2]"}},
      {"filter_logits", {logits, {kBool, {69}, {}, "mask"}}, {}, {"mask", "[69]", "[2, 70]"}},
      {"filter_logits", {logits}, {3}, {"bit_offset", "packed"}},
      {"sample", {logits, {kFloat32, {3}, {0, 0, 0}}}, {}, {"uniform", "[3]", "[2]"}},
      packed({kInt32, {2}}, {}, {"mask", "64", "70"}),
      packed({kInt32, {3}}, {27}, {"mask", "96", "27"}),
      packed({kInt32, {3}}, {-1}, {"bit_offset", "-1"}),
      {"penalize", {{kFloat32, {}}, history}, {}, {"logits", "[]"}},
      {"penalize", {logits, {kInt32, {3, 1}, {0, 0, 0}}}, {}, {"history", "[3, 1]", "[2]"}},
      {"penalize", {{kFloat32, {4}}, {kInt32, {}, {0}}}, {}, {"history", "[]"}},
      {"penalize", {logits, history, {kFloat32, {3}, {}, "presence"}}, {}, {"presence", "[3]", "[2]"}},
  };

  const auto second_row = [](const char* name, long double value) {
    return Operand{kFloat32, {2}, {0.5, value}, name};
  };
  for (const long double value : {1.0L, -0.25L, kNaN})
    table.push_back({"sample", {logits, second_row("", value)}, {}, {"uniform", "row 1"}, {}, {}, tokens});
  const std::vector<std::pair<const char*, long double>> bad_stages{
      {"temperature", -1}, {"temperature", kInf}, {"temperature", kNaN}, {"top_p", 0},   {"top_p", 1.5},
      {"top_p", kNaN},     {"min_p", -0.5},       {"min_p", 1.5},        {"min_p", kNaN}};
  for (const auto& [name, value] : bad_stages) {
    table.push_back(
        {"filter_logits", {logits, second_row(name, value)}, {}, {name, "row 1"}, {}, {}, logits});
    table.push_back({"sample", {logits, uniform, setting(name, value)}, {}, {name, "row 0"}, {}, {}, tokens});
  }
  const std::vector<std::pair<const char*, long double>> bad_penalties{
      {"repetition", 0}, {"repetition", -2}, {"repetition", kNaN}, {"frequency", kNaN}, {"presence", kNaN}};
  for (const auto& [name, value] : bad_penalties) {
    table.push_back(
        {"penalize", {logits, history, second_row(name, value)}, {}, {name, "row 1"}, {}, {}, logits});
  }
  const auto bad_id = [&](Type type, long double id, const char* text) {
    table.push_back(
        {"penalize", {logits, {type, {2, 2}, {0, 1, id, 2}}}, {}, {"history[1, 0]", text}, {}, {}, logits});
    table.back().code = TP_ERROR_INDEX_OUT_OF_RANGE;
  };
  bad_id(kInt8, 70, "is 70");
  bad_id(kInt64, 0x1p32L, "is 4294967296");
  bad_id(kUInt64, 0x1p64L - 1, "is 18446744073709551615");
  return table;
}

std::vector<Suite> suites() {
  const auto work = [table = worked()](Random& random, int64_t index) {
    return worked_case(random, table.at(index));
  };
  const auto refuse = [table = refusals()](Random& random, int64_t index) {
    Case test = refused_case(random, table.at(index));
    if (test.op == "sample") test.outputs[1] = Tensor(kFloat32, test.outputs[1].shape());
    return test;
  };
  return {{"sampling_worked", std::ssize(worked()), Scale::kSmall, work},
          {"sampling_errors", std::ssize(refusals()), Scale::kSmall, refuse}};
}

const Registration registration("sampling", suites);

}  // namespace
}  // namespace conformance
