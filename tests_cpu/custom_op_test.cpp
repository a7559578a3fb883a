// Ops that a program declares for itself, including faulty ones.
#include <gtest/gtest.h>

#include <array>
#include <new>
#include <stdexcept>
#include <vector>

#include "call_support.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole {
namespace {

using namespace support;

template <typename X, typename Y>
void scale_and_shift(const NDArray& x, const NDArray& y, double scale, int64_t shift) {
  for (int64_t i = 0; i < x.size(); ++i)
    y.data<Y>()[i] = static_cast<Y>(x.data<X>()[i] * scale + static_cast<double>(shift));
}

using WideFloats = TypeList<float, double>;

// Takes only C order, and is wrong if its output overlaps its input: the framework must see to both.
CUSTOM_OP_IMPL(test_affine, 1, 1, false, 0, 1) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& y = OUTPUT_VARIABLE(0);
  const double scale = B_ARG("negate") ? -T_ARG(0) : T_ARG("scale");
  BUILD_DOUBLE_SELECTOR(x.dtype(), y.dtype(), scale_and_shift, (x, y, scale, INT_ARG(0)), WideFloats{},
                        WideFloats{});
}
DECLARE_SHAPE_FN(test_affine) {
  REQUIRE_TRUE(T_ARG("scale") != 0, "scale is ", T_ARG("scale"), " for shape ", INPUT_VARIABLE(0).shape());
  return {{D_ARG("dtype"), INPUT_VARIABLE(0).shape()}};
}
DECLARE_TYPES(test_affine) {
  op.summary("x * scale + shift.")
      .input("x", WideFloats{}, "The values.")
      .output("y", "The results.")
      .arg(ParameterKind::kInt, "shift", Presence::kRequired, "What to add.")
      .float_arg("scale", 2.5, "What to multiply by.")
      .bool_arg("negate", false, "Whether to negate the scale.")
      .type_arg("dtype", DataType::kFloat32, "The type of y.");
}
DECLARE_SYN(test_axpb, test_affine);

CUSTOM_OP_IMPL(test_lists, 0, 2, false, 0, 0) {
  std::ranges::copy(block.int_list("first"), OUTPUT_VARIABLE(0).data<int64_t>());
  std::ranges::copy(block.int_list("second"), OUTPUT_VARIABLE(1).data<int64_t>());
}
DECLARE_SHAPE_FN(test_lists) {
  const OutputShape list{DataType::kInt64, {std::ssize(block.int_list(0))}};
  return {list, list};
}
DECLARE_TYPES(test_lists) {
  op.summary("Its two lists.")
      .output("a", "The first list.")
      .output("b", "The second list.")
      .arg(ParameterKind::kInt, "first", Presence::kList, "Some numbers.")
      .arg(ParameterKind::kInt, "second", Presence::kList, "As many again.");
}

template <typename T>
void ignore_type() {}

CUSTOM_OP_IMPL(test_throws, 0, 1, false, 0, 1) {
  switch (INT_ARG("what")) {
    case 0:
      throw std::runtime_error("broken on purpose");
    case 1:
      throw std::bad_alloc();
    case 2:
      throw 42;
    case 3:
      fail(ErrorCode::kIndexOutOfRange, "index ", 7);
    case 4:
      BUILD_SINGLE_SELECTOR(DataType::kInt8, ignore_type, (), FLOAT_TYPES);
      break;
    case 5:
      INPUT_VARIABLE(0);
      break;
    default:
      INT_ARG("undeclared");
  }
}
DECLARE_SHAPE_FN(test_throws) {
  if (INT_ARG("what") < 0) return {};
  return {{DataType::kBool, {}}};
}
DECLARE_TYPES(test_throws) {
  op.summary("Fails.")
      .output("y", "Never set.")
      .arg(ParameterKind::kInt, "what", Presence::kRequired, "How.");
}

/// What CUSTOM_OP_IMPL does, with the counts and the declaration free to disagree.
bool declare(const char* name, std::array<int, 4> counts, void (*declaration)(OpBuilder&)) noexcept {
  const auto [inputs, outputs, targs, iargs] = counts;
  return detail::register_op({name, inputs, outputs, false, targs, iargs, declaration,
                              [](Context&) {
                                return OutputShapes{{DataType::kBool, {0}}};
                              },
                              [](Context&) {}, false});
}

void one_in_one_out(OpBuilder& op) {
  op.summary("Nothing.").input("x", ALL_TYPES, "Ignored.").output("y", "Empty.");
}

[[maybe_unused]] const std::array kFaultyDeclarations{
    declare("test_twice", {1, 1, 0, 0}, one_in_one_out),
    declare("test_twice", {1, 1, 0, 0}, one_in_one_out),
    declare("test_input_count", {2, 1, 0, 0}, one_in_one_out),
    declare("test_output_count", {1, 2, 0, 0}, one_in_one_out),
    declare("test_targ_count", {1, 1, 1, 0}, one_in_one_out),
    declare("test_iarg_count", {1, 1, 0, 1}, one_in_one_out),
    declare("test_declaration_throws", {1, 1, 0, 0}, [](OpBuilder&) { throw std::runtime_error("no"); }),
};
DECLARE_SYN(test_dangling, test_no_such_op);

using Floats = std::vector<float>;

TEST(CustomOp, RunsByNameSynonymAndHash) {
  const NDArray x = NDArray::from<double>({2}, {2, 4});
  for (const Op& op : {find_op("test_affine"), find_op("test_axpb"), find_op(op_hash("test_axpb"))}) {
    EXPECT_EQ(op.name(), "test_affine");
    EXPECT_EQ(op.run({x}, {{"shift", 1}}).at(0).to_vector<float>(), (Floats{6, 11}));
  }
  EXPECT_STREQ(tp_op_synonym(op_named("test_affine"), 0), "test_axpb");
  EXPECT_EQ(tp_op_synonym(op_named("test_affine"), 1), nullptr);
}

TEST(CustomOp, TakesAllFourKindsOfArgument) {
  const Arguments arguments{{"dtype", DataType::kFloat64}, {"negate", true}, {"scale", 3}, {"shift", 1}};
  EXPECT_EQ(find_op("test_affine").run({NDArray::scalar(2.0F)}, arguments).at(0).at<double>({}), -5);

  float x = 2;
  double y = 0;
  const std::array inputs{cpu_tensor(&x, kFloat32, {})};
  const DLTensor output = cpu_tensor(&y, {kDLFloat, 64, 1}, {});
  const int64_t shift = 1;
  const double scale = 3;
  const uint8_t negate = 2;
  tp_call call{
      sizeof(tp_call), inputs.data(), 1,       &shift, 1,       &scale, 1, &negate, 1, &output.dtype, 1,
      nullptr,         nullptr,       nullptr, 0,      nullptr, 0};
  EXPECT_TRUE(succeeds(tp_op_run_into(op_named("test_affine"), &call, &output, 1)));
  EXPECT_EQ(y, -5);

  call.dargs = nullptr;
  EXPECT_TRUE(is_invalid(tp_op_run_into(op_named("test_affine"), &call, &output, 1), {"dargs", "null"}));
  const DLDataType complex{kDLComplex, 64, 1};
  call.dargs = &complex;
  EXPECT_TRUE(
      is_invalid(tp_op_run_into(op_named("test_affine"), &call, &output, 1), {"test_affine: ", "type"}));
}

TEST(CustomOp, DescribesItsDefaults) {
  tp_param param{};
  param.struct_size = sizeof(param);
  ASSERT_TRUE(succeeds(tp_op_param(op_named("test_affine"), TP_PARAM_TARG, 0, &param)));
  EXPECT_EQ(param.default_targ, 2.5);
  ASSERT_TRUE(succeeds(tp_op_param(op_named("test_affine"), TP_PARAM_DARG, 0, &param)));
  EXPECT_EQ(param.default_darg.code, kDLFloat);
  EXPECT_EQ(param.default_darg.bits, 32);
  ASSERT_TRUE(succeeds(tp_op_param(op_named("test_lists"), TP_PARAM_IARG, 1, &param)));
  EXPECT_EQ(param.presence, TP_PARAM_LIST);
}

TEST(CustomOp, IsSparedStridesAndOverlap) {
  const Op op = find_op("test_affine");
  const Arguments add_ten{{"shift", 10}, {"scale", 1.0}};
  const NDArray data = NDArray::from<float>({6}, {0, 1, 2, 3, 4, 5});
  op.run_into({data.slice(0, 0, 5)}, {data.slice(0, 1, 5)}, add_ten);
  EXPECT_EQ(data.to_vector<float>(), (Floats{0, 10, 11, 12, 13, 14}));
  op.run_into({data.slice(0, 5, 3, -1)}, {data.slice(0, 0, 3, 2)}, add_ten);
  EXPECT_EQ(data.to_vector<float>(), (Floats{24, 10, 23, 12, 22, 14}));
}

TEST(CustomOp, HasItsCallsChecked) {
  const Op op = find_op("test_affine");
  const NDArray x = NDArray::scalar(1.0F);
  EXPECT_TRUE(throws([&] { op.run({x}); }, {"test_affine: ", "shift"}));
  EXPECT_TRUE(throws(
      [&] {
        op.run({NDArray::scalar(1)}, {{"shift", 0}});
      },
      {"test_affine: ", "int32", "float32"}));
  EXPECT_TRUE(throws(
      [&] {
        op.run({x}, {{"shift", 0}, {"scale", 0.0}});
      },
      {"test_affine: scale is 0 for shape []"}));
}

TEST(CustomOp, ListsShareTheIntegerArguments) {
  using List = std::vector<int64_t>;
  const Op op = find_op("test_lists");
  const std::vector<NDArray> results = op.run({}, {{"second", List{3, 4}}, {"first", List{1, 2}}});
  EXPECT_EQ(results.at(0).to_vector<int64_t>(), (List{1, 2}));
  EXPECT_EQ(results.at(1).to_vector<int64_t>(), (List{3, 4}));
  EXPECT_TRUE(throws([&] { op.run({}, {{"first", List{1, 2, 3}}, {"second", List{4}}}); }, {"test_lists: "}));
  EXPECT_TRUE(throws(
      [&] {
        op.run_into({}, {results[0], results[0]}, {{"first", List{1, 2}}, {"second", List{3, 4}}});
      },
      {"test_lists: ", "overlap"}));

  const List odd{1, 2, 3};
  const tp_call call = call_of({}, odd);
  tp_result* result = nullptr;
  EXPECT_TRUE(is_invalid(tp_op_run(op_named("test_lists"), &call, &result), {"test_lists: ", "3"}));
}

tp_error* run_thrower(int64_t what) {
  const tp_call call = call_of({}, {&what, 1});
  tp_result* result = nullptr;
  tp_error* error = tp_op_run(op_named("test_throws"), &call, &result);
  EXPECT_EQ(result, nullptr);
  return error;
}

TEST(CustomOp, ItsExceptionsBecomeErrors) {
  EXPECT_TRUE(fails_with(run_thrower(0), TP_ERROR_INTERNAL, {"test_throws: ", "broken on purpose"}));
  EXPECT_TRUE(fails_with(run_thrower(1), TP_ERROR_OUT_OF_MEMORY, {"test_throws: "}));
  EXPECT_TRUE(fails_with(run_thrower(2), TP_ERROR_INTERNAL, {"test_throws: "}));
  EXPECT_TRUE(fails_with(run_thrower(3), TP_ERROR_INDEX_OUT_OF_RANGE, {"test_throws: index 7"}));
  EXPECT_TRUE(is_invalid(run_thrower(4), {"test_throws: ", "int8"}));
}

TEST(CustomOp, ItsMistakesBecomeErrors) {
  EXPECT_TRUE(fails_with(run_thrower(5), TP_ERROR_INTERNAL, {"test_throws: ", "input"}));
  EXPECT_TRUE(fails_with(run_thrower(6), TP_ERROR_INTERNAL, {"test_throws: ", "undeclared"}));
  EXPECT_TRUE(fails_with(run_thrower(-1), TP_ERROR_INTERNAL, {"test_throws: ", "shape"}));
}

TEST(CustomOp, AFaultyDeclarationIsReportedAtLookup) {
  for (const char* name : {"test_twice", "test_input_count", "test_output_count", "test_targ_count",
                           "test_iarg_count", "test_declaration_throws"}) {
    const tp_op* op = nullptr;
    EXPECT_TRUE(fails_with(tp_op_find(name, &op), TP_ERROR_INVALID_ARGUMENT, {name}));
    EXPECT_TRUE(fails_with(tp_op_find_hash(op_hash(name), &op), TP_ERROR_INVALID_ARGUMENT, {name}));
    EXPECT_EQ(op, nullptr);
  }
  EXPECT_THROW(find_op("test_dangling"), Error);
}

}  // namespace
}  // namespace tadpole
