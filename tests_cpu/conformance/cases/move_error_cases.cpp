// Calls of the gathers, scatters, slices, pad and the views that must be refused for their shapes or
// arguments.
#include <cmath>

#include "conformance/refusal.h"

namespace conformance {
namespace {

constexpr int64_t kTwoTo32 = int64_t{1} << 32;

/// Indices that are in range wherever they are used.
Operand zeros(const Dims& shape) {
  return {kInt64, shape, std::vector<long double>(element_count(shape), 0)};
}

Operand floats(const Dims& shape) {
  return {kFloat32, shape};
}

Operand list(const std::vector<long double>& values) {
  return {kInt64, {std::ssize(values)}, values};
}

std::vector<Refusal> gather_refusals() {
  const Operand data = floats({2, 3});
  std::vector<Refusal> table{
      {"gather", {floats(Dims(20, 1)), zeros(Dims(14, 1))}, {}, {"32"}},
      {"gather_elements", {data, zeros({2})}, {}, {"indices"}},
      {"gather_elements", {data, zeros({2, 3, 1})}, {}, {"indices"}},
      {"gather_elements", {data, zeros({2, 4})}, {0}, {"indices", "4"}},
      {"gather_elements", {data, zeros({3, 0})}, {1}, {"indices", "3"}},
      {"gather_nd", {data, zeros({})}, {}, {"indices"}},
      {"gather_nd", {data, zeros({4, 3})}, {}, {"indices", "3"}},
      {"gather_nd", {data, zeros({4, 0})}, {}, {"indices", "0"}},
      {"gather_nd", {data, zeros({2, 2})}, {1}, {"indices", "2"}},
      {"gather_nd", {data, zeros({5, 1})}, {1}, {"indices", "5"}},
      {"gather_nd", {data, zeros({1, 1})}, {1}, {"indices"}},
      {"gather_nd", {data, zeros({2, 1})}, {-1}, {"batch_dims", "-1"}},
      {"gather_nd", {data, zeros({2, 3, 1})}, {2}, {"batch_dims", "2"}},
      {"gather_nd", {floats({1, 3}), zeros({1})}, {1}, {"batch_dims", "1"}},
      {"gather_nd", {data, zeros({2, 1})}, {kTwoTo32}, {"batch_dims", "4294967296"}},
      {"gather_nd", {floats(Dims(20, 1)), zeros(Dims(15, 1))}, {}, {"32"}},
  };
  for (const std::string op : {"gather", "gather_elements", "gather_nd"}) {
    for (const Type type : {kFloat32, kBool})
      table.push_back({op, {data, {type, {2, 2}}}, {}, {"indices", to_string(type)}});
    table.push_back({op, {floats({}), zeros(op == "gather_nd" ? Dims{1} : Dims{})}, {}, {}});
    const Operand at = zeros({2, 2});
    const Operand bytes{kUInt8, {2, 3}};
    const Operand output{kUInt8, op == "gather" ? Dims{2, 2, 3} : op == "gather_nd" ? Dims{2} : Dims{2, 2}};
    for (const Dims& shape : {Dims{2}, Dims{0}})
      table.push_back({op, {data, at, floats(shape)}, {}, {"fill", to_string(shape), "one element"}});
    for (const Operand& fill : std::vector<Operand>{
             {kInt64, {}, {-1}}, {kInt32, {1}, {256}}, {kFloat32, {}, {0.5}}, {kFloat64, {}, {NAN}}})
      table.push_back({op, {bytes, at, fill}, {}, {"fill", "uint8 cannot hold"}, {}, {}, output});
    if (op == "gather_nd") continue;
    for (const int64_t axis : Dims{2, -3, kTwoTo32, INT64_MIN})
      table.push_back({op, {data, zeros({2, 2})}, {axis}, {"axis", std::to_string(axis)}});
  }
  return table;
}

std::vector<Refusal> scatter_refusals() {
  const Operand data = floats({2, 3});
  const Operand flags{kBool, {2, 3}};
  std::vector<Refusal> table{
      {"scatter_sub", {flags, zeros({2}), flags}, {}, {"bool"}},
      {"scatter_elements", {flags, zeros({2, 3}), flags}, {0, 5}, {"bool", "mean"}},
      {"scatter_nd_update", {flags, zeros({2, 1}), flags}, {5}, {"bool", "mean"}},
      {"scatter_elements", {data, zeros({2}), floats({2})}, {}, {"indices"}},
      {"scatter_elements", {data, zeros({2, 4}), floats({2, 4})}, {0}, {"indices", "4"}},
      {"scatter_elements", {data, zeros({2, 3}), floats({1, 3})}, {}, {"updates"}},
      {"scatter_elements", {data, zeros({2, 3}), floats({2, 2})}, {}, {"updates"}},
      {"scatter_elements", {data, zeros({2, 3}), floats({6})}, {}, {"updates"}},
      {"scatter_elements", {data, zeros({2, 3}), data}, {2}, {"axis", "2"}},
      {"scatter_elements", {data, zeros({2, 3}), data}, {-3}, {"axis", "-3"}},
  };
  for (const int64_t reduction : Dims{-1, 6, 256, kTwoTo32}) {
    const std::vector<std::string> words{"reduction", std::to_string(reduction)};
    table.push_back({"scatter_elements", {data, zeros({2, 3}), data}, {0, reduction}, words});
    table.push_back({"scatter_nd_update", {data, zeros({2, 1}), data}, {reduction}, words});
  }
  const auto refuse_types = [&](const char* op, const Dims& indices) {
    table.push_back({op, {data, zeros(indices), {kFloat64, {2, 3}}}, {}, {"updates", "float64", "float32"}});
    table.push_back({op, {data, zeros(indices), {kInt32, {2, 3}}}, {}, {"updates", "int32", "float32"}});
    table.push_back({op, {data, floats(indices), data}, {}, {"indices", "float32"}});
    table.push_back({op, {floats({}), zeros({}), floats({})}, {}, {}});
  };
  refuse_types("scatter_elements", {2, 3});
  for (const char* op :
       {"scatter_upd", "scatter_add", "scatter_sub", "scatter_mul", "scatter_min", "scatter_max"}) {
    refuse_types(op, {2});
    for (const Dims& shape : std::vector<Dims>{{3, 3}, {2}, {6}, {0}, {1, 2, 3}})
      table.push_back({op, {data, zeros({2}), floats(shape)}, {}, {"updates", to_string(shape), "[2, 3]"}});
    for (const int64_t axis : Dims{2, -3, kTwoTo32})
      table.push_back({op, {data, zeros({2}), data}, {axis}, {"axis", std::to_string(axis)}});
  }
  for (const char* op : {"scatter_nd_update", "scatter_nd_add"}) {
    refuse_types(op, {2, 1});
    table.push_back({op, {data, zeros({}), data}, {}, {"indices"}});
    table.push_back({op, {data, zeros({4, 3}), floats({4})}, {}, {"indices", "3"}});
    table.push_back({op, {data, zeros({1, 0}), floats({1, 2, 3})}, {}, {"indices", "0"}});
    table.push_back({op, {data, zeros({4, 1}), floats({4})}, {}, {"updates", "[4]", "[4, 3]"}});
    table.push_back({op, {data, zeros({4, 2}), floats({4, 1})}, {}, {"updates", "[4, 1]", "[4]"}});
  }
  return table;
}

std::vector<Refusal> slice_refusals() {
  const Operand data = floats({2, 3});
  const Operand ones = list({1, 1});
  return {
      {"slice", {data}, {}, {}},
      {"slice", {data}, {0, 1}, {}},
      {"slice", {data}, {0, 0, 1}, {}},
      {"slice", {data}, {0, 0, 0, 1, 1, 1}, {}},
      {"slice", {data}, {0, 0, 1, -2}, {"-2"}},
      {"slice", {data, ones}, {}, {"size"}},
      {"slice", {data, ones, ones}, {0, 0, 1, 1}, {}},
      {"slice", {data, list({0}), ones}, {}, {"begin"}},
      {"slice", {data, ones, list({1, 1, 1})}, {}, {"size"}},
      {"slice", {data, ones, {kUInt64, {2}, {1, 0x1p64L - 1}}}, {}, {"size"}},
      {"slice", {data, floats({2}), ones}, {}, {"begin", "float32"}},

      {"strided_slice", {data}, {0, 0, 0, 0, 0, 0, 1}, {}},
      {"strided_slice", {data}, {0, 0, 0, 0, 0, 0, 1, 0}, {"stride", "0"}},
      {"strided_slice", {data}, {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, {}},
      {"strided_slice", {data, ones, ones, list({1, 0})}, {}, {"stride", "0"}},
      {"strided_slice", {data, ones, ones, ones}, {0, 3}, {"ellipsis"}},
      {"strided_slice", {data, ones, ones, ones}, {0, 0, 0, 0, 0, 0, 1, 1}, {}},
      {"strided_slice", {data, ones}, {}, {"end"}},
      {"strided_slice", {data, ones, list({1}), ones}, {}, {"end"}},
      {"strided_slice", {data, ones, ones, list({1})}, {}, {"strides"}},
      {"strided_slice", {data, ones, floats({2}), ones}, {}, {"end", "float32"}},
      {"strided_slice", {floats(Dims(32, 1))}, {0, 0, 0, 1, 0, 0, 0, 1}, {"32"}},
  };
}

std::vector<Refusal> slice_range_refusals() {
  const Operand data = floats({2, 3});
  const Operand ones = list({1, 1});
  std::vector<Refusal> table{
      {"slice", {data}, {0, -1, 1, 1}, {"-1"}},
      {"slice", {data}, {0, 4, 1, 0}, {"4"}},
      {"slice", {data}, {0, 4, 1, -1}, {"4"}},
      {"slice", {data}, {0, 2, 1, 2}, {"2"}},
      {"slice", {data}, {0, 1, 1, INT64_MAX}, {"9223372036854775807"}},
      {"slice", {data}, {0, INT64_MAX, 1, 1}, {"9223372036854775807"}},
      {"slice", {data, ones, list({1, 7})}, {}, {"7"}},
  };
  for (const int64_t index : Dims{2, -3, INT64_MAX, INT64_MIN})
    table.push_back(
        {"strided_slice", {data}, {0, 0, 0, 0, 1, index, 0, 1}, {"begin", std::to_string(index)}});
  for (Refusal& refusal : table) refusal.code = TP_ERROR_INDEX_OUT_OF_RANGE;
  return table;
}

std::vector<Refusal> pad_refusals() {
  const Operand data = floats({2, 3});
  const Operand none = zeros({2, 2});
  const auto amounts = [](const std::vector<long double>& values) { return Operand{kInt64, {2, 2}, values}; };
  const auto typed = [](Type type) { return Operand{type, {2, 3}}; };
  constexpr long double kLargest = 0x1p63L - 1;
  std::vector<Refusal> table{
      {"pad", {data, zeros({4})}, {}, {"paddings", "[4]"}},
      {"pad", {data, zeros({1, 2})}, {}, {"paddings", "[1, 2]"}},
      {"pad", {data, zeros({2, 3})}, {}, {"paddings", "[2, 3]"}},
      {"pad", {data, floats({2, 2})}, {}, {"paddings", "float32"}},
      {"pad", {data, {kUInt64, {2, 2}, {0, 0, 0, 0x1p64L - 1}}}, {}, {"paddings"}},
      {"pad", {data, amounts({0, 0, -4, 0})}, {}, {"4"}},
      {"pad", {data, amounts({0, 0, -2, -2})}, {}, {"2"}},
      {"pad", {data, amounts({0, 0, -5, 1})}, {}, {"5"}},
      {"pad", {data, amounts({0, 0, -kLargest - 1, -kLargest - 1})}, {}, {}},
      {"pad", {data, amounts({0, 0, kLargest, kLargest})}, {}, {}},
      {"pad", {data, amounts({0x1p40L, 0, 0x1p40L, 0})}, {}, {}},
      {"pad", {data, none, floats({2})}, {}, {"value"}},
      {"pad", {data, none, floats({0})}, {}, {"value"}},
      {"pad", {typed(kUInt8), none}, {}, {"value", "1000"}, {1000}, {}, typed(kUInt8)},
      {"pad", {typed(kUInt64), none}, {}, {"value", "-1"}, {-1}, {}, typed(kUInt64)},
      {"pad", {typed(kInt32), none}, {}, {"value", "0.5"}, {0.5}, {}, typed(kInt32)},
      {"pad", {typed(kInt32), none}, {}, {"value"}, {NAN}, {}, typed(kInt32)},
      {"pad", {typed(kInt64), none}, {}, {"value"}, {0x1p63}, {}, typed(kInt64)},
      {"pad", {typed(kInt8), none, {kUInt8, {}, {128}}}, {}, {"value", "128"}, {}, {}, typed(kInt8)},
      {"pad", {typed(kInt64), none, {kUInt64, {}, {0x1p63L}}}, {}, {"value"}, {}, {}, typed(kInt64)},
  };
  for (const int64_t mode : Dims{-1, 5, kTwoTo32})
    table.push_back({"pad", {data, none}, {mode}, {"mode", std::to_string(mode)}});
  for (const int64_t mode : {1, 2, 3, 4}) {
    table.push_back({"pad", {floats({2, 0}), amounts({0, 0, 0, 1})}, {mode}, {}});
    table.push_back({"pad", {data, amounts({0, 0, -3, 1})}, {mode}, {}});
    table.push_back({"pad", {data, amounts({0, 0, -4, 1})}, {mode}, {"crops"}});
  }
  return table;
}

std::vector<Refusal> view_refusals() {
  const Operand data = floats({2, 3});
  return {
      {"reshape", {data}, {}, {}},
      {"reshape", {data}, {7}, {"7"}},
      {"reshape", {data}, {0, 6}, {"0"}},
      {"reshape", {data}, {4, -1}, {"4"}},
      {"reshape", {data}, {-1, -1}, {"-1"}},
      {"reshape", {data}, {-2, -3}, {"-2"}},
      {"reshape", {data}, {0, -1}, {"-1"}},
      {"reshape", {floats({0})}, {0, -1}, {"-1"}},
      {"reshape", {floats({0})}, {kTwoTo32, kTwoTo32}, {"4294967296"}},
      {"reshape", {floats({})}, Dims(33, 1), {"32"}},
      {"permute", {data}, {0}, {}},
      {"permute", {data}, {0, 1, 2}, {}},
      {"permute", {data}, {1, 1}, {"1"}},
      {"permute", {data}, {1, -1}, {"1"}},
      {"permute", {data}, {0, 2}, {"2"}},
      {"permute", {data}, {-3, 0}, {"-3"}},
      {"permute", {data}, {kTwoTo32, 1}, {"4294967296"}},
      {"permute", {floats({})}, {0}, {}},
  };
}

std::vector<Suite> index_suites() {
  return {refusal_suite("gather_errors", gather_refusals()),
          refusal_suite("scatter_errors", scatter_refusals())};
}

std::vector<Suite> window_suites() {
  return {refusal_suite("slice_errors", slice_refusals()),
          refusal_suite("slice_range_errors", slice_range_refusals()),
          refusal_suite("pad_errors", pad_refusals()), refusal_suite("views_errors", view_refusals())};
}

const Registration index_registration("index", index_suites);
const Registration window_registration("window", window_suites);

}  // namespace
}  // namespace conformance
