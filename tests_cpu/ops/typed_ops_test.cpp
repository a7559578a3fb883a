// The functions of tadpole/ops.h. What the ops compute is the conformance suite's job.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "call_support.h"
#include "ops/framework/registry.h"
#include "tadpole/op_boilerplate.h"
#include "tadpole/tadpole.hpp"

namespace tadpole {
namespace {

using support::throws;
using Array = const NDArray&;
using Floats = std::vector<float>;
using List = std::vector<int64_t>;

template <typename T>
struct Named {
  T value;
  const char* name;
};

template <typename T>
using Table = std::vector<Named<T>>;

NDArray matrix() {
  return NDArray::from<float>({2, 3}, {5, 1, 5, 4, 2, 2});
}

/// Holds each typed result against the op run by name.
class Comparer {
 public:
  void same(const NDArray& typed, const std::string& op, const std::vector<NDArray>& inputs,
            const Arguments& arguments = {}, size_t output = 0) {
    EXPECT_EQ(to_string(typed), to_string(find_op(op).run(inputs, arguments).at(output))) << op;
  }

  void same(const TopK& typed, const std::string& op, const std::vector<NDArray>& inputs,
            const Arguments& arguments) {
    same(typed.values, op, inputs, arguments, 0);
    same(typed.indices, op, inputs, arguments, 1);
  }

  void mask_ops() {
    same(where(mask_, x_, y_), "where", {mask_, x_, y_});
    same(select(mask_, x_, y_, 1), "select", {mask_, x_, y_}, {{"axis", 1}});
    same(select(row_mask_, x_, y_), "select", {row_mask_, x_, y_});
    same(nonzero(mask_), "nonzero", {mask_});
    same(nonzero(mask_, 4, 7), "nonzero", {mask_}, {{"size", 4}, {"fill", 7}});
    same(Where(mask_), "Where", {mask_});
    same(Where(row_mask_, x_, y_), "Where", {row_mask_, x_, y_});
    same(boolean_mask(x_, row_mask_), "boolean_mask", {x_, row_mask_});
    same(boolean_mask(x_, mask_, 1), "boolean_mask", {x_, mask_}, {{"axis", 1}});
  }

  void index_ops() {
    const NDArray grid = NDArray::from<int32_t>({2, 3}, {1, 0, 1, 1, 1, 0});
    const NDArray tuples = NDArray::from<int32_t>({2, 1}, {1, 1});
    for (const auto& [function, op] :
         Table<NDArray (*)(Array, Array, int)>{{gather, "gather"}, {gather_elements, "gather_elements"}}) {
      same(function(x_, grid, 1), op, {x_, grid}, {{"axis", 1}});
    }
    same(gather(x_, grid), "gather", {x_, grid});
    same(gather_nd(x_, tuples), "gather_nd", {x_, tuples});
    same(gather_nd(x_, tuples, 1), "gather_nd", {x_, tuples}, {{"batch_dims", 1}});
    for (const auto& [function, op] :
         Table<NDArray (*)(Array, Array, Array, int)>{{scatter_upd, "scatter_upd"},
                                                      {scatter_add, "scatter_add"},
                                                      {scatter_sub, "scatter_sub"},
                                                      {scatter_mul, "scatter_mul"},
                                                      {scatter_min, "scatter_min"},
                                                      {scatter_max, "scatter_max"}}) {
      same(function(x_, indices_, y_, 1), op, {x_, indices_, y_}, {{"axis", 1}});
    }
    using enum ScatterReduction;
    int64_t number = 0;
    for (const ScatterReduction reduction : {kAssign, kAdd, kMul, kMin, kMax}) {
      same(scatter_elements(x_, grid, y_, 1, reduction), "scatter_elements", {x_, grid, y_},
           {{"axis", 1}, {"reduction", number}});
      same(scatter_nd_update(x_, tuples, y_, reduction), "scatter_nd_update", {x_, tuples, y_},
           {{"reduction", number++}});
    }
    same(scatter_elements(x_, grid, y_), "scatter_elements", {x_, grid, y_});
    same(scatter_nd_add(x_, tuples, y_), "scatter_nd_add", {x_, tuples, y_});
  }

  void layout_ops() {
    same(slice(x_, {1, 0}, {-1, 2}), "slice", {x_}, {{"begin", List{1, 0}}, {"size", List{-1, 2}}});
    const Arguments bounds = {{"begin", List{1, 1}}, {"end", List{2, 2}}, {"strides", List{1, 1}}};
    for (const auto& [masks, name] : Table<SliceMasks>{{{.begin = 2}, "begin_mask"},
                                                       {{.ellipsis = 2}, "ellipsis_mask"},
                                                       {{.end = 2}, "end_mask"},
                                                       {{.new_axis = 2}, "new_axis_mask"},
                                                       {{.shrink_axis = 2}, "shrink_axis_mask"}}) {
      Arguments arguments = bounds;
      arguments.emplace_back(name, 2);
      same(strided_slice(x_, {1, 1}, {2, 2}, {1, 1}, masks), "strided_slice", {x_}, arguments);
    }
    const NDArray amounts = NDArray::from<int64_t>({2, 2}, {0, 1, 2, 0});
    using enum PadMode;
    int64_t number = 0;
    for (const PadMode mode : {kConstant, kReflect, kSymmetric, kEdge, kWrap}) {
      same(pad(x_, {{0, 1}, {2, 0}}, mode), "pad", {x_, amounts}, {{"mode", number++}});
    }
    same(pad(x_, {{0, 1}, {2, 0}}, 7), "pad", {x_, amounts}, {{"value", 7}});
    same(pad(x_, {{0, 1}, {2, 0}}, NDArray::scalar(7)), "pad", {x_, amounts}, {{"value", 7}});
    same(reshape(x_, {3, -1}), "reshape", {x_}, {{"shape", List{3, -1}}});
    same(broadcast_to(x_, {2, 2, 3}), "broadcast_to", {x_}, {{"shape", List{2, 2, 3}}});
    same(permute(x_), "permute", {x_});
    same(permute(x_, {0, 1}), "permute", {x_}, {{"axes", List{0, 1}}});
    same(identity(x_), "identity", {x_});
  }

  void ranking_ops() {
    same(top_k(x_, 2), "top_k", {x_}, {{"k", 2}});
    same(top_k(y_, 2, {.sorted = false}), "top_k", {y_}, {{"k", 2}, {"sorted", false}});
    same(top_k(x_, 1, {.axis = 0, .largest = false}), "top_k", {x_}, {{"axis", 0}, {"largest", false}});
    for (const auto& [function, op] : Table<decltype(&argmax)>{{argmax, "argmax"}, {argmin, "argmin"}}) {
      same(function(x_, {}), op, {x_});
      same(function(x_, {.keep_dims = true}), op, {x_}, {{"keep_dims", true}});
      same(function(x_, {.axis = 1, .last_tie = true}), op, {x_}, {{"axis", 1}, {"last_tie", true}});
    }
    same(hardmax(x_, {.axis = 0}), "hardmax", {x_}, {{"axis", 0}});
    same(hardmax(x_, {.all_ties = true}), "hardmax", {x_}, {{"all_ties", true}});
    same(onehot(indices_, 4), "onehot", {indices_}, {{"depth", 4}});
    same(onehot(indices_, 4, {.axis = 0, .on = 5, .off = 6, .wrap_negative = true, .dtype = DataType::kInt8}),
         "onehot", {indices_},
         {{"depth", 4},
          {"axis", 0},
          {"on", 5},
          {"off", 6},
          {"wrap_negative", true},
          {"dtype", DataType::kInt8}});
  }

  void elementwise_ops() {
    for (const auto& [function, op] : Table<NDArray (*)(Array, Array)>{{greater, "greater"},
                                                                       {greater_equal, "greater_equal"},
                                                                       {less, "less"},
                                                                       {less_equal, "less_equal"},
                                                                       {equals, "equals"},
                                                                       {not_equals, "not_equals"},
                                                                       {add, "add"},
                                                                       {subtract, "subtract"},
                                                                       {multiply, "multiply"}}) {
      same(function(x_, y_), op, {x_, y_});
    }
    const NDArray column = row_mask_.reshape({2, 1});
    same(boolean_and(mask_, column), "boolean_and", {mask_, column});
    same(boolean_or(mask_, column), "boolean_or", {mask_, column});
    same(boolean_not(mask_), "boolean_not", {mask_});
    same(cast(x_, DataType::kInt8), "cast", {x_}, {{"dtype", DataType::kInt8}});
  }

  void matrix_ops() {
    same(matmul(x_, y_, {.transpose_a = true}), "matmul", {x_, y_}, {{"transpose_a", 1}});
    same(matmul(x_, y_, {.transpose_b = true}), "matmul", {x_, y_}, {{"transpose_b", 1}});
    same(matmul(x_, y_, {.transpose_b = true, .allow_tf32 = true}), "matmul", {x_, y_},
         {{"transpose_b", 1}, {"allow_tf32", true}});
    same(matmul_top_k(x_, y_, 1, {.allow_tf32 = true}), "matmul_top_k", {x_, y_},
         {{"k", 1}, {"allow_tf32", true}});
    same(matmul_top_k(x_, y_, 1), "matmul_top_k", {x_, y_}, {{"k", 1}});
    same(matmul_top_k(x_, y_, row_mask_, 2), "matmul_top_k", {x_, y_, row_mask_}, {{"k", 2}});
  }

 private:
  NDArray x_ = matrix();
  NDArray y_ = NDArray::from<float>({2, 3}, {3, 1, 7, 9, -2, 6});
  NDArray mask_ = NDArray::from<bool>({3}, {true, false, true});
  NDArray row_mask_ = NDArray::from<bool>({2}, {false, true});
  NDArray indices_ = NDArray::from<int32_t>({3}, {0, -1, 0});
};

TEST(TypedOps, ReleasedFunctionsRunTheirOps) {
  Comparer comparer;
  comparer.mask_ops();
  comparer.index_ops();
  comparer.layout_ops();
  comparer.ranking_ops();
  comparer.elementwise_ops();
  comparer.matrix_ops();
}

TEST(TypedOps, OptionsGoByName) {
  const NDArray x = matrix();
  const NDArray index = NDArray::from<int32_t>({1}, {1});
  EXPECT_EQ(gather(x, index, {.axis = 1}).to_vector<float>(), (Floats{1, 2}));
  const NDArray row = NDArray::from<int64_t>({2}, {1, 2});
  EXPECT_EQ(pad(row, {{1, 0}}, {.mode = PadMode::kWrap}).to_vector<int64_t>(), (List{2, 1, 2}));
  EXPECT_EQ(pad(row, {{1, 0}}, {.value = 7}).to_vector<int64_t>(), (List{7, 1, 2}));
  EXPECT_EQ(pad(row, {{1, 0}}, {.value_input = INT64_MAX}).to_vector<int64_t>(), (List{INT64_MAX, 1, 2}));
  EXPECT_TRUE(throws([&] { pad(row, {{1, 0}}, {.value_input = 0.5}); }, {"pad: ", "0.5", "int64"}));
}

template <typename Options>
constexpr bool kTakesPositions = requires {
  Options{0};
}
|| requires {
  Options{{}, 0};
};
static_assert(kTakesPositions<TopKOptions> && !kTakesPositions<GatherOptions>);

TEST(TypedOps, AListIsAVectorOrBraces) {
  const NDArray x = matrix();
  EXPECT_EQ(concat({x, x}).shape(), (Shape{4, 3}));
  EXPECT_EQ(concat(std::vector(40, x), {.axis = 1}).shape(), (Shape{2, 120}));
  EXPECT_TRUE(throws([] { concat({}); }, {"concat: ", "got 0 inputs"}));
}

TEST(TypedOps, ANumberStandsOnEitherSide) {
  const NDArray x = NDArray::from<float>({3}, {0.1F, 1, 3});
  EXPECT_EQ(greater(x, 0.5F).to_vector<bool>(), (std::vector{false, true, true}));
  EXPECT_EQ(greater(2, x).to_vector<bool>(), (std::vector{true, true, false}));
  EXPECT_EQ(equals(x, 0.1).to_vector<bool>(), (std::vector{true, false, false}));
  EXPECT_EQ(where(less(x, 2), x, 0).to_vector<float>(), (Floats{0.1F, 1, 0}));
  EXPECT_EQ(where(less(x, 2), -1, x).to_vector<float>(), (Floats{-1, -1, 3}));
}

TEST(TypedOps, ANumberTakesTheTensorsTypeUnlessItsKindIsHigher) {
  using enum DataType;
  const auto sum_type = [](DataType type, PlainNumber number) {
    return add(cast(matrix(), type), number).dtype();
  };
  EXPECT_EQ(sum_type(kUInt8, 255), kUInt8);
  EXPECT_EQ(sum_type(kInt8, -128), kInt8);
  EXPECT_EQ(sum_type(kInt8, true), kInt8);
  EXPECT_EQ(sum_type(kUInt64, UINT64_MAX), kUInt64);
  EXPECT_EQ(sum_type(kFloat16, 0.1), kFloat16);
  EXPECT_EQ(sum_type(kFloat16, -HUGE_VAL), kFloat16);
  EXPECT_EQ(sum_type(kBFloat16, NAN), kBFloat16);
  EXPECT_EQ(sum_type(kFloat32, INT64_MAX), kFloat32);
  EXPECT_EQ(sum_type(kBool, true), kBool);
  EXPECT_EQ(sum_type(kBool, 1), kInt64);
  EXPECT_EQ(sum_type(kInt8, 2.0F), kFloat64);
}

TEST(TypedOps, ANumberMustFit) {
  using enum DataType;
  const auto is_refused = [](DataType type, PlainNumber number) {
    return throws([&] { less(cast(matrix(), type), number); }, {"less: the number is ", "cannot hold"});
  };
  EXPECT_TRUE(is_refused(kUInt8, 256));
  EXPECT_TRUE(is_refused(kUInt64, -1));
  EXPECT_TRUE(is_refused(kInt64, UINT64_MAX));
  EXPECT_TRUE(is_refused(kFloat16, 70000));
  EXPECT_TRUE(is_refused(kFloat16, -1e9));
  EXPECT_TRUE(is_refused(kFloat32, 1e-60));
}

TEST(TypedOps, TwoResultsUnpack) {
  const auto [values, indices] = top_k(NDArray::from<float>({4}, {1, 2, 3, 3}), 2);
  EXPECT_EQ(values.to_vector<float>(), (Floats{3, 3}));
  EXPECT_EQ(indices.to_vector<int64_t>(), (List{2, 3}));
}

TEST(TypedOps, ViewsShareMemory) {
  const NDArray x = matrix();
  const auto* last = &x.at<float>({1, 2});
  EXPECT_EQ(&identity(x).at<float>({1, 2}), last);
  EXPECT_EQ(&permute(x).at<float>({2, 1}), last);
  EXPECT_EQ(&reshape(x, {-1}).at<float>({5}), last);
  EXPECT_EQ(&slice(x, {1, 1}, {1, 2}).at<float>({0, 1}), last);
  EXPECT_EQ(&strided_slice(x, {1, -1}, {0, 0}, {1, -2}, {.shrink_axis = 1}).at<float>({0}), last);
}

TEST(TypedOps, AViewOutlivesItsSource) {
  const NDArray column = slice(matrix(), {0, 1}, {-1, 1});
  EXPECT_EQ(column.to_vector<float>(), (Floats{1, 2}));
}

TEST(TypedOps, OtherCallsGiveNewArrays) {
  const NDArray x = matrix();
  EXPECT_NE(cast(x, x.dtype()).bytes(), x.bytes());
  EXPECT_NE(find_op("identity").run({x})[0].bytes(), x.bytes());
  const NDArray flat = reshape(permute(x), {6});
  EXPECT_NE(flat.bytes(), x.bytes());
  EXPECT_EQ(flat.to_vector<float>(), (Floats{5, 4, 1, 2, 5, 2}));
}

TEST(TypedOps, TakeScalarsAndSinglePairs) {
  const NDArray scalar = NDArray::scalar(2.0F);
  for (const NDArray& result :
       {slice(scalar, {}, {}), strided_slice(scalar, {}, {}, {}), pad(scalar, {}), reshape(scalar, {})}) {
    EXPECT_EQ(result.at<float>({}), 2);
  }
  EXPECT_EQ(pad(reshape(scalar, {1}), {{1, 2}}).to_vector<float>(), (Floats{0, 2, 0, 0}));
}

TEST(TypedOps, ErrorsNameTheOp) {
  const NDArray x = matrix();
  EXPECT_TRUE(throws([&] { slice(x, {0}, {0, 1, 1}); }, {"slice: ", "begin has 1", "size has 3"}));
  EXPECT_TRUE(throws([&] { strided_slice(x, {0, 0}, {1}, {}); }, {"strided_slice: ", "2, 1 and 0"}));
  EXPECT_TRUE(throws([&] { pad(x, {{1, 1}}); }, {"pad: ", "[1, 2]", "[2, 2]"}));
  EXPECT_TRUE(throws([&] { cast(x, static_cast<DataType>(99)); }, {"cast: ", "99"}));
  EXPECT_TRUE(throws([] { identity(NDArray::placeholder(DataType::kBool, {2})); }, {"identity: "}));
}

TEST(TypedOps, AnOpThatWasNotBuiltIsAClearError) {
  EXPECT_TRUE(throws([] { detail::lookup_built_in_op("absent"); }, {"absent", "--operations"},
                     ErrorCode::kUnsupported));
}

[[noreturn]] void shadow_identity_and_exit() {
  detail::register_op({"identity", 0, 0, false, 0, 0, [](OpBuilder& op) { op.summary("Mine."); },
                       [](Context&) { return OutputShapes(); }, [](Context&) {}, false});
  const NDArray x = matrix();
  std::_Exit(find_op("identity").summary() == "Mine." && identity(x).bytes() == x.bytes() ? 0 : 1);
}

// In a process of its own, since an op cannot be unregistered.
TEST(TypedOpsDeathTest, AProgramsOwnOpDoesNotShadowThem) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(shadow_identity_and_exit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tadpole
