// Calls that are easy to get wrong, with their results written out. Each runs in every type that it suits, in
// several layouts, and on every SIMD target.
#include <gtest/gtest.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "conformance/arena.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "cpu_settings.h"
#include "tadpole/op.h"

namespace conformance {
namespace {

using Values = std::vector<long double>;

constexpr auto kNumberTypes = std::span(kAllTypes).subspan(1);
constexpr std::array kFloatTypes{kFloat16, kBFloat16, kFloat32, kFloat64};
constexpr long double kNan = NAN;
constexpr long double kInfinity = INFINITY;

Tensor tensor(Type type, const Dims& shape, const Values& values) {
  Tensor result(type, shape);
  for (int64_t i = 0; i < result.size(); ++i) result.set_bits(i, encode(type, values.at(i)));
  return result;
}

Tensor row(Type type, const Values& values) {
  return tensor(type, {std::ssize(values)}, values);
}

Tensor filled(Type type, const Dims& shape, long double value) {
  return tensor(type, {}, {value}).broadcast_to(shape);
}

Tensor counting(Type type, const Dims& shape) {
  Values values(element_count(shape));
  std::iota(values.begin(), values.end(), 0);
  return tensor(type, shape, values);
}

struct Call {
  const char* op;
  std::vector<Tensor> inputs;
  Dims iargs = {};
  std::vector<uint8_t> bargs = {};
  std::vector<double> targs = {};
};

class KnownPitfalls : public support::UnderEverySetting {
 protected:
  testing::AssertionResult gives(const Call& call, std::vector<Tensor> outputs,
                                 std::optional<ExpectedError> error = {}) {
    Case test{call.op, {}, call.iargs, call.targs, call.bargs, {}, std::move(outputs), std::move(error)};
    if (test.op == "pad") test.shape_inputs = {1};
    for (const Order order : {Order::kC, Order::kFortran, Order::kStepped}) {
      test.inputs.clear();
      for (const Tensor& input : call.inputs) test.inputs.push_back(lay_out(random_, input, order));
      try {
        run_case(test, Scale::kSmall, *backend_, support::settings_for(Scale::kSmall), random_);
      } catch (const Mismatch& mismatch) {
        return testing::AssertionFailure() << to_string(test) << "\n" << mismatch.what();
      }
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult picks(const Tensor& x, bool largest, const Values& values, const Values& indices) {
    return gives({"top_k", {x}, {std::ssize(values)}, {1, largest}},
                 {row(x.type(), values), row(kInt64, indices)});
  }

  testing::AssertionResult finds(const char* op, const Tensor& x, long double index, bool last_tie = false) {
    return gives({op, {x}, {}, {0, last_tie}}, {tensor(kInt64, {}, {index})});
  }

 private:
  Random random_{1};
  std::unique_ptr<Backend> backend_ = make_cpu_backend();
};

TEST_F(KnownPitfalls, TopKKeepsTiesInIndexOrder) {
  for (const Type type : kNumberTypes) {
    EXPECT_TRUE(picks(row(type, {1, 2, 3, 3}), true, {3, 3}, {2, 3}));
    EXPECT_TRUE(picks(row(type, {3, 2, 2, 2}), true, {3, 2}, {0, 1}));
    EXPECT_TRUE(picks(filled(type, {5000}, 7), true, {7, 7, 7}, {0, 1, 2}));
    EXPECT_TRUE(picks(filled(type, {5000}, 7), false, {7, 7, 7}, {0, 1, 2}));
  }
  for (const Type type : kFloatTypes) {
    EXPECT_TRUE(picks(row(type, {-0.0, 0.0, -1}), true, {-0.0, 0.0}, {0, 1}));
    EXPECT_TRUE(picks(row(type, {kInfinity, -kNan, 1, kNan}), true, {-kNan, kNan, kInfinity}, {1, 3, 0}));
  }
}

TEST_F(KnownPitfalls, TheSmallestAreNotFoundByNegating) {
  EXPECT_TRUE(picks(row(kUInt8, {0, 200, 0}), false, {0, 0}, {0, 2}));
  for (const Type type : kIntegerTypes) {
    const long double lowest = decode(type, encode(type, -kInfinity));
    const long double highest = decode(type, encode(type, kInfinity));
    const Tensor x = row(type, {lowest, highest, lowest, highest - 1});
    EXPECT_TRUE(picks(x, false, {lowest, lowest, highest - 1}, {0, 2, 3}));
    EXPECT_TRUE(finds("argmin", row(type, {1, highest, lowest}), 2));
    EXPECT_TRUE(finds("argmax", row(type, {highest - 1, highest}), 1));
  }
}

#ifdef __x86_64__
TEST_F(KnownPitfalls, DenormalsRankEvenIfTheHostTreatsThemAsZero) {
  for (const Type type : {kFloat32, kFloat64}) {
    Tensor x(type, {5000});
    x.set_bits(700, 1);
    x.set_bits(1900, 2);
    Tensor values(type, {2});
    values.set_bits(0, 2);
    values.set_bits(1, 1);
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_DENORMALS_ZERO_ON);
    EXPECT_TRUE(finds("argmax", x, 1900));
    EXPECT_TRUE(gives({"top_k", {x}, {2}}, {values, row(kInt64, {1900, 700})}));
    _mm_setcsr(mode);
  }
}
#endif

TEST_F(KnownPitfalls, ArgmaxOfEqualValuesIsTheFirst) {
  for (const char* op : {"argmax", "argmin"}) {
    for (const int64_t length : {10, 1000}) {
      for (const Type type : kAllTypes) {
        EXPECT_TRUE(finds(op, filled(type, {length}, 1), 0));
        EXPECT_TRUE(finds(op, filled(type, {length}, 1), length - 1, true));
      }
      for (const long double value : {kNan, kInfinity, -kInfinity})
        EXPECT_TRUE(finds(op, filled(kFloat32, {length}, value), 0));
    }
    for (const Type type : kFloatTypes)
      EXPECT_TRUE(finds(op, row(type, {-kInfinity, kInfinity, kNan, -kNan}), 2));
  }
}

TEST_F(KnownPitfalls, AGatherWithAFillDoesNotCountFromTheEnd) {
  const Tensor ids = row(kInt64, {100, 101, 102});
  const Tensor at = row(kInt64, {0, -1, 3});
  const Tensor fill = tensor(kInt64, {}, {-7});
  const Tensor expected = row(kInt64, {100, -7, -7});
  for (const char* op : {"gather", "take", "index_select", "gather_elements"}) {
    EXPECT_TRUE(gives({op, {ids, at, fill}}, {expected}));
    EXPECT_TRUE(gives({op, {Tensor(kInt64, {0}), at, fill}}, {filled(kInt64, {3}, -7)}));
  }
  EXPECT_TRUE(gives({"gather_nd", {ids, at.reshaped({3, 1}), fill}}, {expected}));
}

TEST_F(KnownPitfalls, AnItemThatTheMaskForbadeDoesNotComeBackThroughAGather) {
  using tadpole::NDArray;
  const auto run = [](const char* op, const std::vector<NDArray>& inputs) {
    return tadpole::find_op(op).run(inputs).back();
  };
  const NDArray query = NDArray::from<float>({1, 1}, {1});
  const NDArray items = NDArray::from<float>({3, 1}, {5, 6, 7});
  const NDArray mask = NDArray::from<uint8_t>({3}, {1, 0, 0});
  const NDArray found = tadpole::find_op("matmul_top_k").run({query, items, mask}, {{"k", 2}}).back();
  EXPECT_EQ(found.to_vector<int64_t>(), (Dims{0, -1}));
  const NDArray ids = NDArray::from<int64_t>({3}, {100, 101, 102});
  EXPECT_EQ(run("gather", {ids, found, NDArray::scalar(-1)}).to_vector<int64_t>(), (Dims{100, -1}));
}

TEST_F(KnownPitfalls, AHistoryPaddedWithMinusOneLeavesTheLastTokenAlone) {
  const Tensor logits = tensor(kFloat32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor history = tensor(kInt32, {2, 2}, {0, -1, -1, -1});
  const Tensor never = tensor(kFloat32, {}, {-kInfinity});
  EXPECT_TRUE(gives({"scatter_elements", {logits, history, never}, {1}, {1}},
                    {tensor(kFloat32, {2, 3}, {-kInfinity, 2, 3, 4, 5, 6})}));
  EXPECT_TRUE(gives({"gather_elements", {logits, history, Tensor(kFloat32, {})}, {1}},
                    {tensor(kFloat32, {2, 2}, {1, 0, 0, 0})}));
}

TEST_F(KnownPitfalls, AScatterOfOneElementCountsTheIndicesInside) {
  for (const Type type : kNumberTypes) {
    EXPECT_TRUE(gives(
        {"scatter_add", {Tensor(type, {3}), row(kInt64, {2, 0, 2, -1}), tensor(type, {}, {1})}, {}, {1}},
        {row(type, {1, 0, 2})}));
  }
}

TEST_F(KnownPitfalls, AMeanCountsTheOldValueRoundsDownAndNeverOverflows) {
  const auto averages = [&](Type type, long double old, const Values& updates, long double mean) {
    const Tensor at(kInt64, {std::ssize(updates)});
    return gives({"scatter_elements", {row(type, {old, 9}), at, row(type, updates)}, {0, 5}},
                 {row(type, {mean, 9})});
  };
  EXPECT_TRUE(averages(kInt8, -1, {-2}, -2));
  for (const Type type : kIntegerTypes) {
    const long double lowest = decode(type, encode(type, -kInfinity));
    const long double highest = decode(type, encode(type, kInfinity));
    EXPECT_TRUE(averages(type, 1, {2, 5}, 2));
    EXPECT_TRUE(averages(type, highest, {highest, highest - 1}, highest - 1));
    EXPECT_TRUE(averages(type, lowest, {lowest, lowest + 2}, lowest));
  }
  for (const Type type : kFloatTypes) {
    const long double highest = decode(type, infinity_bits(type) - 1);
    EXPECT_TRUE(averages(type, 1, {2, 4, 3}, 2.5));
    EXPECT_TRUE(averages(type, 1, Values(4999, 1), 1));
    EXPECT_TRUE(averages(type, highest, {highest}, highest));
    EXPECT_TRUE(averages(type, highest, {highest, -kInfinity}, -kInfinity));
  }
}

TEST_F(KnownPitfalls, GatherFromATransposedViewChangesOnlyItsWindow) {
  using tadpole::NDArray;
  std::vector<int32_t> numbers(size_t{40} * 17);
  std::iota(numbers.begin(), numbers.end(), 0);
  const NDArray x = NDArray::from<int32_t>({40, 17}, numbers).permute({1, 0});  // x[i, j] is 17 * j + i
  const auto gather_into_window = [](const char* op, const NDArray& source, const NDArray& indices) {
    const NDArray buffer = NDArray::scalar<int32_t>(-1).broadcast_to({5, 6}).copy();
    tadpole::find_op(op).run_into({source, indices}, {buffer.slice(0, 1, 3).slice(1, 2, 3)});
    return buffer.to_vector<int32_t>();
  };
  const std::vector<int32_t> expected{-1, -1, -1, -1, -1, -1,  //
                                      -1, -1, 16, 33, 50, -1,  //
                                      -1, -1, 0,  17, 34, -1,  //
                                      -1, -1, 5,  22, 39, -1,  //
                                      -1, -1, -1, -1, -1, -1};
  const NDArray rows = NDArray::from<int64_t>({3, 1}, {16, 0, 5});
  const NDArray pairs =
      NDArray::from<int64_t>({3, 3, 2}, {16, 0, 16, 1, 16, 2, 0, 0, 0, 1, 0, 2, 5, 0, 5, 1, 5, 2});
  for (const Setting& setting : support::settings_for(Scale::kSmall)) {
    setting.apply();
    EXPECT_EQ(gather_into_window("gather", x.slice(1, 0, 3), rows.reshape({3})), expected);
    EXPECT_EQ(gather_into_window("gather_elements", x, rows.broadcast_to({3, 3})), expected);
    EXPECT_EQ(gather_into_window("gather_nd", x, pairs), expected);
  }
}

TEST_F(KnownPitfalls, EachPadModeMirrorsAboutItsOwnPlace) {
  const std::vector<Values> first_rows{
      {0, 0, 0, 0}, {4, 5, 6, 7}, {0, 1, 2, 3}, {0, 1, 2, 3}, {8, 9, 10, 11}};
  const std::vector<Values> wider_than_the_axis{{0, 0, 0, 0, 0, 1, 2, 0},
                                                {0, 1, 2, 1, 0, 1, 2, 1},
                                                {2, 2, 1, 0, 0, 1, 2, 2},
                                                {0, 0, 0, 0, 0, 1, 2, 2},
                                                {2, 0, 1, 2, 0, 1, 2, 0}};
  for (const Type type : kNumberTypes) {
    for (int64_t mode = 0; mode < 5; ++mode) {
      Values expected = first_rows[mode];
      for (int value = 0; value < 12; ++value) expected.push_back(value);
      EXPECT_TRUE(gives({"pad", {counting(type, {3, 4}), tensor(kInt32, {2, 2}, {1, 0, 0, 0})}, {mode}},
                        {tensor(type, {4, 4}, expected)}));
      EXPECT_TRUE(gives({"pad", {counting(type, {3}), tensor(kInt32, {1, 2}, {4, 1})}, {mode}},
                        {row(type, wider_than_the_axis[mode])}));
    }
  }
}

TEST_F(KnownPitfalls, ACallThatChangesNothingStillCopies) {
  const Tensor none(kInt64, {0});
  for (const Type type : kAllTypes) {
    const Tensor x = counting(type, {5});
    for (int64_t mode = 0; mode < 5; ++mode)
      EXPECT_TRUE(gives({"pad", {x, Tensor(kInt64, {1, 2})}, {mode}}, {x}));
    EXPECT_TRUE(gives({"slice", {x}, {0, -1}}, {x}));
    EXPECT_TRUE(gives({"strided_slice", {x}}, {x}));
    EXPECT_TRUE(gives({"scatter_add", {x, none, Tensor(type, {0})}}, {x}));
  }
}

TEST_F(KnownPitfalls, APadValueNeitherWrapsNorRounds) {
  const Tensor one_before = tensor(kInt64, {1, 2}, {1, 0});
  const std::vector<std::pair<Type, double>> misfits{{kUInt8, 1000},   {kUInt8, 256}, {kUInt32, -1},
                                                     {kInt8, -129},    {kInt16, 1.5}, {kInt32, INFINITY},
                                                     {kUInt64, 0x1p64}};
  for (const auto& [type, value] : misfits) {
    EXPECT_TRUE(gives({"pad", {row(type, {1}), one_before}, {}, {}, {value}}, {Tensor(type, {2})},
                      ExpectedError{TP_ERROR_INVALID_ARGUMENT, {"value", to_string(type)}, true}));
  }
  EXPECT_TRUE(gives({"pad", {row(kUInt8, {1}), one_before}, {}, {}, {255}}, {row(kUInt8, {255, 1})}));
  const long double past_double = 0x1p53L + 1;
  EXPECT_TRUE(gives({"pad", {row(kInt64, {1}), one_before, row(kUInt64, {past_double})}},
                    {row(kInt64, {past_double, 1})}));
}

TEST_F(KnownPitfalls, AStepAgainstTheRangeGivesNothing) {
  const std::vector<std::pair<Dims, Values>> slices{
      {{0, 5, -1}, {}},  {{5, 0, 1}, {}},        {{3, 3, -1}, {}},
      {{0, 1, -2}, {}},  {{1, 0, 2}, {}},        {{5, 0, -2}, {5, 3, 1}},
      {{1, -1, -1}, {}}, {{1, -99, -1}, {1, 0}}, {{99, 3, -1}, {5, 4}}};
  for (const auto& [range, expected] : slices) {
    EXPECT_TRUE(
        gives({"strided_slice", {counting(kFloat32, {6})}, {0, 0, 0, 0, 0, range[0], range[1], range[2]}},
              {row(kFloat32, expected)}));
  }
}

TEST_F(KnownPitfalls, HalvesAccumulateInFloat32) {
  // bfloat16 has no 5000, and rounds it to 4992.
  for (const auto& [type, sum] : {std::pair{kFloat16, 5000}, std::pair{kBFloat16, 4992}}) {
    const Tensor zero(type, {1});
    const Tensor ones = filled(type, {5000}, 1);
    const Tensor indices(kInt64, {5000});
    EXPECT_TRUE(gives({"scatter_add", {zero, indices, ones}}, {filled(type, {1}, sum)}));
    EXPECT_TRUE(gives({"scatter_sub", {zero, indices, ones}}, {filled(type, {1}, -sum)}));
    EXPECT_TRUE(gives({"scatter_elements", {zero, indices, ones}, {0, 1}}, {filled(type, {1}, sum)}));
    EXPECT_TRUE(
        gives({"scatter_nd_add", {zero, indices.reshaped({5000, 1}), ones}}, {filled(type, {1}, sum)}));
    EXPECT_TRUE(gives({"scatter_add", {Tensor(type, {1, 33}), indices, filled(type, {5000, 33}, 1)}},
                      {filled(type, {1, 33}, sum)}));
  }
  // The product passes float16's largest value on its way.
  EXPECT_TRUE(
      gives({"scatter_mul", {row(kFloat16, {1024}), Tensor(kInt64, {2}), row(kFloat16, {1024, 0x1p-10})}},
            {row(kFloat16, {1024})}));
}

TEST_F(KnownPitfalls, ANegativeAxisMatchesThePositiveOne) {
  const Tensor x = tensor(kFloat32, {1, 2, 3}, {1, 5, 2, 4, 3, 2});
  for (const int64_t axis : {-2, 1}) {
    EXPECT_TRUE(gives({"hardmax", {x}, {axis}}, {tensor(kFloat32, {1, 2, 3}, {0, 1, 1, 1, 0, 0})}));
    EXPECT_TRUE(gives({"argmax", {x}, {axis}}, {tensor(kInt64, {1, 3}, {1, 0, 0})}));
    EXPECT_TRUE(gives({"top_k", {x}, {1, axis}},
                      {tensor(kFloat32, {1, 1, 3}, {4, 5, 2}), tensor(kInt64, {1, 1, 3}, {1, 0, 0})}));
    // onehot's axis counts in the result, which has one axis more.
    EXPECT_TRUE(gives({"onehot", {tensor(kInt32, {1, 3}, {1, 0, 0})}, {axis, 2}},
                      {tensor(kFloat32, {1, 2, 3}, {0, 1, 1, 1, 0, 0})}));
  }
}

}  // namespace
}  // namespace conformance
