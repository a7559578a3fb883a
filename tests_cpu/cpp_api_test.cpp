// NDArray, types and Op, as a C++ program uses them.
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "call_support.h"
#include "tadpole/tadpole.hpp"

namespace tadpole {
namespace {

using support::throws;
using Ints = std::vector<int32_t>;

NDArray matrix() {
  return NDArray::from<int32_t>({2, 3}, {1, 2, 3, 4, 5, 6});
}

Ints values_of(const NDArray& array) {
  return array.to_vector<int32_t>();
}

TEST(CppTypes, NamesRoundTrip) {
  for (int i = 0; i < kDataTypeCount; ++i) {
    const auto type = static_cast<DataType>(i);
    EXPECT_EQ(parse_dtype(to_string(type)), type);
  }
  EXPECT_TRUE(throws([] { parse_dtype("float8"); }, {"float8"}));
}

TEST(CppArray, ViewsShareMemoryAndCopiesDoNot) {
  const NDArray base = matrix();
  const NDArray turned = base.permute({1, 0});
  const NDArray copy = turned.copy();
  EXPECT_FALSE(turned.is_contiguous());
  EXPECT_TRUE(copy.is_contiguous());
  EXPECT_EQ(base.contiguous().bytes(), base.bytes());
  base.at<int32_t>({0, -1}) = 30;
  EXPECT_EQ(values_of(turned), (Ints{1, 4, 2, 5, 30, 6}));
  EXPECT_EQ(values_of(copy), (Ints{1, 4, 2, 5, 3, 6}));
}

TEST(CppArray, SlicesAndBroadcasts) {
  EXPECT_EQ(values_of(matrix().slice(1, 0, 2, 2)), (Ints{1, 3, 4, 6}));
  EXPECT_EQ(values_of(matrix().slice(-1, 2, 3, -1)), (Ints{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(to_string(matrix().slice(0, 0, 0).shape()), "[0, 3]");
  EXPECT_EQ(values_of(matrix().slice(1, 1, 1).broadcast_to({2, 2, 2})), (Ints{2, 2, 5, 5, 2, 2, 5, 5}));
}

TEST(CppArray, ReshapeCopiesOnlyWhenItMust) {
  const NDArray base = matrix();
  EXPECT_EQ(to_string(base.reshape({3, -1}).shape()), "[3, 2]");
  EXPECT_EQ(base.reshape({3, -1}).bytes(), base.bytes());
  EXPECT_EQ(base.permute({1, 0}).reshape({3, 1, 2}).bytes(), base.bytes());
  EXPECT_EQ(values_of(base.permute({1, 0}).reshape({6})), (Ints{1, 4, 2, 5, 3, 6}));
}

TEST(CppArray, AViewKeepsItsOwnerAlive) {
  auto owner = std::make_shared<Ints>(Ints{7, 8, 9});
  const std::weak_ptr<Ints> watcher = owner;
  NDArray view = NDArray::wrap(owner->data(), DataType::kInt32, Shape{3}, Shape{}, {}, owner).slice(0, 1, 2);
  owner.reset();
  EXPECT_EQ(values_of(view), (Ints{8, 9}));
  view = NDArray();
  EXPECT_TRUE(watcher.expired());
}

TEST(CppArray, RefusesMisuse) {
  const NDArray base = matrix();
  EXPECT_TRUE(throws([&] { base.data<float>(); }, {"int32", "float32"}));
  EXPECT_THROW(base.at<int32_t>({2, 0}), Error);
  EXPECT_THROW(base.at<int32_t>({0, -4}), Error);
  EXPECT_THROW(base.at<int32_t>({0}), Error);
  EXPECT_THROW(base.permute({0, 0}), Error);
  EXPECT_THROW(base.permute({0}), Error);
  EXPECT_THROW(base.permute({0, 2}), Error);
  EXPECT_THROW(base.slice(2, 0, 1), Error);
  EXPECT_THROW(base.slice(1, 1, 3), Error);
  EXPECT_THROW(base.slice(1, 0, -1), Error);
  EXPECT_THROW(base.slice(1, 0, 2, -1), Error);
  EXPECT_THROW(base.slice(1, 0, 3, INT64_MAX), Error);
  EXPECT_THROW(base.broadcast_to({2, 4}), Error);
  EXPECT_THROW(base.broadcast_to({3}), Error);
  EXPECT_THROW(base.reshape({4, -1}), Error);
  EXPECT_THROW(base.reshape({-1, -1}), Error);
  EXPECT_THROW(base.reshape({0, -1}), Error);
  EXPECT_THROW(base.reshape({-2, -3}), Error);
  EXPECT_THROW(NDArray::from<int32_t>({2, 2}, {1, 2, 3}), Error);
  EXPECT_THROW(NDArray::empty(DataType::kInt32, {-1}), Error);
  EXPECT_THROW(NDArray::empty(DataType::kInt32, {INT64_MAX / 2}), Error);
  EXPECT_THROW(NDArray::wrap(base.bytes(), DataType::kInt32, Shape{2, 3}, Shape{1}), Error);
  EXPECT_THROW(values_of(NDArray::placeholder(DataType::kInt32, {2})), Error);
  EXPECT_THROW(NDArray::placeholder(DataType::kInt32, {2}).at<int32_t>({1}), Error);
}

TEST(CppOp, TakesArgumentsByName) {
  const NDArray mask = NDArray::from<bool>({3}, {true, false, true});
  EXPECT_EQ(values_of(find_op("boolean_mask").run({matrix(), mask}, {{"axis", -1}}).at(0)),
            (Ints{1, 3, 4, 6}));

  const Op nonzero = find_op("nonzero");
  using Rows = std::vector<int64_t>;
  EXPECT_EQ(nonzero.run({mask}, {{"fill", 9}, {"size", 3}}).at(0).to_vector<int64_t>(), (Rows{0, 2, 9}));
  EXPECT_EQ(nonzero.run({mask}, {{"fill", 9}}).at(0).to_vector<int64_t>(), (Rows{0, 2}));
}

TEST(CppOp, RefusesBadArguments) {
  const auto run_with = [](const Arguments& arguments) {
    return [=] { find_op("nonzero").run({matrix()}, arguments); };
  };
  EXPECT_TRUE(throws(run_with({{"sise", 1}}), {"nonzero: ", "sise", "size"}));
  EXPECT_TRUE(throws(run_with({{"size", 1.5}}), {"nonzero: ", "size"}));
  EXPECT_TRUE(throws(run_with({{"size", DataType::kInt8}}), {"nonzero: ", "size"}));
  EXPECT_TRUE(throws(run_with({{"size", 1}, {"size", 2}}), {"nonzero: ", "size"}));
  EXPECT_TRUE(throws([] { find_op("nonzer0"); }, {"nonzero"}, ErrorCode::kUnknownOp));
  EXPECT_TRUE(throws([] { find_op("where").run(std::vector(40, matrix())); }, {"where: ", "40"}));
}

TEST(CppOp, RunsIntoAViewOfItsInput) {
  const NDArray x = matrix();
  const NDArray cond = NDArray::from<bool>({2, 1}, {true, false});
  find_op("where").run_into({cond, x, NDArray::scalar<int8_t>(-1)}, {x.slice(1, 2, 3, -1)});
  EXPECT_EQ(values_of(x), (Ints{3, 2, 1, -1, -1, -1}));
}

TEST(CppOp, InfersFromPlaceholders) {
  const NDArray x = NDArray::placeholder(DataType::kFloat16, {4, 5});
  const Op nonzero = find_op("nonzero");
  const NDArray rows = nonzero.infer({x}, {{"size", 7}}).at(0);
  EXPECT_EQ(to_string(rows.shape()), "[7, 2]");
  EXPECT_EQ(rows.dtype(), DataType::kInt64);
  EXPECT_FALSE(rows.has_values());
  EXPECT_TRUE(throws([&] { nonzero.infer({x}); }, {"nonzero: "}, ErrorCode::kNeedsValues));
  EXPECT_TRUE(throws([&] { nonzero.run({x}, {{"size", 7}}); }, {"nonzero: "}));
}

TEST(CppApi, WrapsConstantMemoryAndTakesVectorsAsShapes) {
  static constexpr std::array<float, 4> kValues = {1, 2, 3, 4};
  const std::vector<int64_t> shape = {2, 2};
  const NDArray wrapped = NDArray::wrap(kValues.data(), DataType::kFloat32, shape, std::vector<int>{1, 2});
  const NDArray copied = NDArray::from<float>(shape, kValues);
  EXPECT_EQ(add(wrapped, copied).to_vector<float>(), (std::vector<float>{2, 5, 5, 8}));
  EXPECT_EQ(NDArray::empty(DataType::kBool, std::vector<size_t>{3}).shape(), Shape{3});
  EXPECT_EQ(NDArray::wrap(nullptr, DataType::kBool, {0}).size(), 0);
  EXPECT_TRUE(support::throws([] { NDArray::empty(DataType::kBool, std::vector<int>(33, 1)); }, {"32"}));
}

TEST(CppApi, AVectorStillChoosesASpanOverAShape) {
  struct Overloads {
    static bool takes_span(const Shape& /*shape*/) { return false; }
    static bool takes_span(std::span<const int64_t> /*values*/) { return true; }
  };
  EXPECT_TRUE(Overloads::takes_span(std::vector<int64_t>{1}));
  EXPECT_EQ(NDArray::from<int32_t>(std::vector<int>{2}, {5, 6}).to_vector<int32_t>(), (std::vector{5, 6}));
}

TEST(CppApi, NarrowTakesAFirstPositionAndACount) {
  const NDArray x = NDArray::from<int64_t>({6}, {0, 1, 2, 3, 4, 5});
  EXPECT_EQ(x.narrow(0, 2, 3).to_vector<int64_t>(), (std::vector<int64_t>{2, 3, 4}));
  EXPECT_TRUE(support::throws([&] { x.narrow(0, 4, 3); }, {"do not fit"}, ErrorCode::kIndexOutOfRange));
}

TEST(CppApi, OpsDoNotHideTheFunctionsForNumbers) {
  EXPECT_EQ(abs(-1.5), 1.5);
  EXPECT_EQ(sqrt(4.0) + exp(0.0) + log(1.0), 3.0);
  EXPECT_EQ(fmod(5.0, 3.0) + remainder(5.0, 3.0), 1.0);
  EXPECT_EQ(sqrt(NDArray::from<float>({1}, {9})).to_vector<float>(), std::vector<float>{3});
}

TEST(UsersText, KeepsPrintableUtf8AndEscapesTheRest) {
  using detail::printable;
  EXPECT_EQ(printable("é 名前 🐸 a\\b"), "é 名前 🐸 a\\b");
  EXPECT_EQ(printable(std::string_view("\x1b[0m\n\0\x7f", 7)), "\\x1b[0m\\x0a\\x00\\x7f");
  EXPECT_EQ(printable("\xc2\x9b|\xe2\x80\xae|\xe2\x81\xa6|\xe2\x80\x8f"), "\\u009b|\\u202e|\\u2066|\\u200f");
  EXPECT_EQ(printable("\xff|\xc0\x80|\xed\xa0\x80|\xc3"), "\\xff|\\xc0\\x80|\\xed\\xa0\\x80|\\xc3");
  EXPECT_EQ(printable(std::string(1024, 'a')), std::string(1024, 'a'));
  EXPECT_EQ(printable(std::string(1023, 'a') + "é"), std::string(1023, 'a') + "... (1025 bytes)");
}

TEST(UsersText, IsEscapedAndCutInEveryMessage) {
  // NOLINTNEXTLINE(bugprone-string-constructor): the length is the point
  const std::string name = "é\x1b" + std::string(20'000'000, 'x');
  const NDArray x = NDArray::scalar(1.0F);
  const Op pad = find_op("pad");
  const std::vector<std::function<void()>> calls = {
      [&] { find_op(name); },
      [&] { parse_dtype(name); },
      [&] {
        pad.run({x}, {{name, 1}});
      },
      [&] {
        pad.run({x}, {}, {{name, x}});
      },
      [&] { choice_value(pad.parameters(ParameterKind::kInt)[0], name); },
      [&] { load_ops(name); },
      [&] { load_npy(name); },
      [&] { save_npy(name, x); },
      [&] { Graph::load(name); },
      [&] { GraphBuilder().input(name, DataType::kBool, {}).output(name).build(); },
      [&] { GraphBuilder().constant("x", x).node(name, {"x"}, {"y"}).output("y").build(); },
      [&] { GraphBuilder().constant("x", x).node("identity", {name}, {"y"}).output("y").build(); },
      [&] {
        GraphBuilder().constant("x", x).node("identity", {"x"}, {"y"}, {{name, 1}}).output("y").build();
      },
  };
  for (size_t n = 0; n < calls.size(); ++n) {
    try {
      calls[n]();
      ADD_FAILURE() << "call " << n << " passed";
    } catch (const Error& error) {
      const std::string_view message = error.what();
      EXPECT_LT(message.size(), 4000) << n;
      EXPECT_EQ(message.find('\x1b'), std::string_view::npos) << n;
      EXPECT_NE(message.find("é\\x1bxx"), std::string_view::npos) << n;
    }
  }
}

}  // namespace
}  // namespace tadpole
