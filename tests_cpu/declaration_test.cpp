// Named choices, skipped and named inputs, and lists of inputs, from C++ and from C.
#include <array>

#include "call_support.h"
#include "tadpole/op_boilerplate.h"
#include "tadpole/tadpole.hpp"

namespace tadpole {
namespace {

using namespace support;
using Integers = std::vector<int64_t>;

NDArray number(int64_t value) {
  return NDArray::scalar(value);
}

/// Gives each of its three inputs, or -1 for one that the call leaves out.
#define ECHO_OP(NAME, OPT_IN)                                                                               \
  DECLARE_TYPES(NAME) {                                                                                     \
    op.summary("Echoes its inputs.")                                                                        \
        .input("a", INTEGER_TYPES, "One.")                                                                  \
        .optional_input("b", INTEGER_TYPES, "Two.")                                                         \
        .optional_input("c", INTEGER_TYPES, "Three.")                                                       \
        .choice_arg("mood", "Mood", {"calm", "very_glad"}, "Unused.")                                       \
        .output("out", "int64 [3].");                                                                       \
    if (OPT_IN) op.allows_skipped_inputs();                                                                 \
  }                                                                                                         \
  DECLARE_SHAPE_FN(NAME) {                                                                                  \
    return {{INPUT_VARIABLE(0).dtype(), {3}}};                                                              \
  }                                                                                                         \
  CUSTOM_OP_IMPL(NAME, 1, 1, false, 0, 0) {                                                                 \
    for (size_t n = 0; n < 3; ++n)                                                                          \
      OUTPUT_VARIABLE(0).data<int64_t>()[n] = block.has_input(n) ? *INPUT_VARIABLE(n).data<int64_t>() : -1; \
  }

ECHO_OP(test_echo, true)
ECHO_OP(test_old_echo, false)

DECLARE_TYPES(test_seconds) {
  op.summary("The second element of each part, times a factor.")
      .input("factor", INTEGER_TYPES, "int64.")
      .input_list("parts", INTEGER_TYPES, "int64 vectors.")
      .output("out", "One element for each part.");
}
DECLARE_SHAPE_FN(test_seconds) {
  return {{DataType::kInt64, {static_cast<int64_t>(block.num_inputs()) - 1}}};
}
CUSTOM_OP_IMPL(test_seconds, -1, 1, false, 0, 0) {
  for (size_t n = 1; n < block.num_inputs(); ++n) {
    OUTPUT_VARIABLE(0).data<int64_t>()[n - 1] =
        *INPUT_VARIABLE(0).data<int64_t>() * INPUT_VARIABLE(n).data<int64_t>()[1];
  }
}

#define FAULTY_OP(NAME, INPUTS, DECLARATION)     \
  DECLARE_TYPES(NAME) {                          \
    (DECLARATION).output("out", "Never made.");  \
  }                                              \
  DECLARE_SHAPE_FN(NAME) {                       \
    return {{INPUT_VARIABLE(0).dtype(), {}}};    \
  }                                              \
  CUSTOM_OP_IMPL(NAME, INPUTS, 1, false, 0, 0) { \
    OUTPUT_VARIABLE(0);                          \
  }

FAULTY_OP(test_counted_list, 1, op.input_list("all", ALL_TYPES, ""))
FAULTY_OP(test_late_list, -1, op.optional_input("first", ALL_TYPES, "").input_list("all", ALL_TYPES, ""))
FAULTY_OP(test_numeric_word, 1, op.input("x", ALL_TYPES, "").choice_arg("n", "N", {"one", "2"}, ""))

Integers echoed(const char* op, const std::vector<NDArray>& inputs, const NamedInputs& named) {
  return find_op(op).run(inputs, {}, named)[0].to_vector<int64_t>();
}

TEST(NamedInputs, GoToTheirPlacesInAnyOrder) {
  EXPECT_EQ(echoed("test_echo", {number(1)}, {{"c", number(3)}}), (Integers{1, -1, 3}));
  EXPECT_EQ(echoed("test_echo", {}, {{"b", number(2)}, {"a", number(1)}}), (Integers{1, 2, -1}));
  EXPECT_EQ(echoed("test_old_echo", {number(1)}, {{"c", number(3)}, {"b", number(2)}}), (Integers{1, 2, 3}));
}

TEST(NamedInputs, AnOwnOpMeetsASkippedOneOnlyIfItOptsIn) {
  EXPECT_TRUE(throws(
      [] {
        echoed("test_old_echo", {number(1)}, {{"c", number(3)}});
      },
      {"test_old_echo: input 'b' is skipped", "allows_skipped_inputs"}));
}

TEST(NamedInputs, WrongNamesAreRefused) {
  EXPECT_TRUE(throws(
      [] {
        echoed("test_echo", {number(1)}, {{"d", number(3)}});
      },
      {"unknown input 'd'", "a, b, c"}));
  EXPECT_TRUE(throws([] { echoed("test_echo", {number(1)}, {{"a", number(3)}}); }, {"'a' is given twice"}));
  EXPECT_TRUE(throws([] { echoed("test_echo", {}, {{"b", number(3)}}); }, {"input 'a' is missing"}));
  EXPECT_TRUE(throws(
      [] {
        echoed("slice", {number(1).reshape({1})}, {{"size", number(1)}});
      },
      {"'begin' is missing"}));
}

TEST(NamedInputs, ABuiltInOpFallsBackOnItsArguments) {
  const NDArray out = find_op("onehot").run({number(1)}, {{"depth", 3}, {"dtype", DataType::kInt64}},
                                            {{"off", number(7)}})[0];
  EXPECT_EQ(out.to_vector<int64_t>(), (Integers{7, 1, 7}));
}

TEST(NamedInputs, InC) {
  Integers values = {1, 3};
  const std::array inputs = {cpu_tensor(&values[0], kInt64, {}), cpu_tensor(&values[1], kInt64, {})};
  Integers results(3);
  std::array<int64_t, 1> shape = {3};
  const DLTensor out = cpu_tensor(results.data(), kInt64, shape);
  const auto run = [&](std::array<const char*, 2> names, size_t struct_size = sizeof(tp_call)) {
    tp_call call = call_of(inputs);
    call.input_names = names.data();
    call.struct_size = struct_size;
    return tp_op_run_into(op_named("test_echo"), &call, &out, 1);
  };
  EXPECT_TRUE(succeeds(run({nullptr, "c"})));
  EXPECT_EQ(results, (Integers{1, -1, 3}));
  EXPECT_TRUE(succeeds(run({"b", "a"})));
  EXPECT_EQ(results, (Integers{3, 1, -1}));
  EXPECT_TRUE(is_invalid(run({"a", nullptr}), {"input_names", "null"}));
  EXPECT_TRUE(succeeds(run({"no", "such"}, offsetof(tp_call, input_names))))
      << "an older struct has no names";
  EXPECT_EQ(results, (Integers{1, 3, -1}));
}

TEST(InputList, TakesAnyNumberAndCopiesStridedOnes) {
  for (const int64_t count : {1, 15, 16, 17, 1000}) {
    std::vector<NDArray> inputs = {number(2)};
    Integers expected;
    for (int64_t n = 0; n < count; ++n) {
      inputs.push_back(NDArray::from<int64_t>({3}, {0, -1, n}).slice(0, 0, 2, 2));
      expected.push_back(2 * n);
    }
    EXPECT_EQ(echoed("test_seconds", inputs, {}), expected);
  }
  const NDArray part = NDArray::from<int64_t>({2}, {0, 5});
  EXPECT_EQ(echoed("test_seconds", {}, {{"parts", part}, {"factor", number(3)}, {"parts", part}}),
            (Integers{15, 15}));
}

TEST(InputList, HasALimitAndNamesItsMembers) {
  EXPECT_TRUE(throws([] { echoed("test_seconds", {number(1)}, {}); }, {"got 1 input; expected 2 to 65537"}));
  EXPECT_TRUE(throws([] { echoed("concat", std::vector<NDArray>(65537), {}); }, {"expected 1 to 65536"}));
  EXPECT_TRUE(throws(
      [] {
        echoed("test_seconds", {number(1), number(1), NDArray()}, {});
      },
      {"'parts[1]' is float32"}));
}

TEST(Declarations, FaultyListsAndChoicesAreReported) {
  EXPECT_TRUE(throws([] { find_op("test_counted_list"); }, {"it must say -1"}));
  EXPECT_TRUE(throws([] { find_op("test_late_list"); }, {"all before it must be required"}));
  EXPECT_TRUE(throws([] { find_op("test_numeric_word"); }, {"distinct words in lower case"}));
}

TEST(Choices, HaveWordsAndARange) {
  const Parameter& mood = find_op("test_echo").parameters(ParameterKind::kInt)[0];
  EXPECT_EQ(choice_value(mood, "very_glad"), 1);
  EXPECT_TRUE(
      throws([&] { choice_value(mood, "sad"); }, {"mood is 'sad'; expected 0 (calm) or 1 (very_glad)"}));
  for (const int64_t value : {-1, 2}) {
    EXPECT_TRUE(throws(
        [&] {
          find_op("test_echo").run({number(1)}, {{"mood", value}});
        },
        {"expected 0 (calm) or 1"}));
  }
}

TEST(Choices, InC) {
  const tp_op* pad = op_named("pad");
  EXPECT_STREQ(tp_op_choice(pad, 0, 1), "reflect");
  for (const char* none : {tp_op_choice(pad, 0, 5), tp_op_choice(pad, 0, -1), tp_op_choice(pad, 1, 0),
                           tp_op_choice(nullptr, 0, 0)})
    EXPECT_EQ(none, nullptr);
  tp_param param{};
  param.struct_size = offsetof(tp_param, choice_type);
  EXPECT_TRUE(succeeds(tp_op_param(pad, TP_PARAM_IARG, 0, &param)));
  EXPECT_EQ(param.choice_type, nullptr) << "an older struct ends before it";
  param.struct_size = sizeof(param);
  EXPECT_TRUE(succeeds(tp_op_param(pad, TP_PARAM_IARG, 0, &param)));
  EXPECT_STREQ(param.choice_type, "PadMode");
}

TEST(NumberType, InC) {
  const auto type_of = [](int32_t kind, DLDataType beside) {
    DLDataType type{};
    EXPECT_TRUE(succeeds(tp_number_type(kind, beside, &type)));
    return std::pair<int, int>(type.code, type.bits);
  };
  EXPECT_EQ(type_of(TP_ARGUMENT_INT, kFloat16), (std::pair<int, int>(kDLFloat, 16)));
  EXPECT_EQ(type_of(TP_ARGUMENT_INT, kBool), (std::pair<int, int>(kDLInt, 64)));
  EXPECT_EQ(type_of(TP_ARGUMENT_FLOAT, kInt8), (std::pair<int, int>(kDLFloat, 64)));
  DLDataType type{};
  EXPECT_TRUE(is_invalid(tp_number_type(TP_ARGUMENT_LIST, kInt8, &type), {"kind is 4"}));
}

}  // namespace
}  // namespace tadpole
