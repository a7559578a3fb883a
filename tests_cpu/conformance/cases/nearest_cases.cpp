// Calls of nearest. The vectors hold small integers and the scales few bits, so every order of summing gives
// the same bits.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "conformance/case.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

enum SearchMetric : uint8_t { kByDot, kByCosine, kByL2, kByHamming };

struct NearestCall {
  int64_t queries;
  int64_t items;
  int64_t depth;
  int64_t k;
  SearchMetric metric;
  Type item_type;
};

std::vector<double> numbers_in(const Tensor& tensor) {
  std::vector<double> numbers(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i)
    numbers[i] = static_cast<double>(decode(tensor.type(), tensor.bits(i)));
  return numbers;
}

float score_by_definition(SearchMetric metric, const double* query, const double* item, double scale,
                          int64_t depth) {
  double sum = 0;
  double query_squares = 0;
  double item_squares = 0;
  for (int64_t i = 0; i < depth; ++i) {
    const double element = item[i] * scale;
    if (metric == kByHamming) {
      sum += std::popcount(static_cast<unsigned>(query[i]) ^ static_cast<unsigned>(item[i]));
    } else {
      sum += metric == kByL2 ? (query[i] - element) * (query[i] - element) : query[i] * element;
    }
    query_squares += query[i] * query[i];
    item_squares += element * element;
  }
  const double lengths = std::sqrt(query_squares * item_squares);
  if (metric == kByCosine) sum = lengths == 0 ? 0 : sum / lengths;
  return static_cast<float>(sum) + 0.0F;
}

/// The optional tensors may be null, and the mask is not packed.
std::vector<Tensor> nearest_by_sorting(const NearestCall& call, const Tensor& queries, const Tensor& items,
                                       const Tensor* mask, const Tensor* scales, const Tensor* ids) {
  const std::vector<double> left = numbers_in(queries);
  const std::vector<double> right = numbers_in(items);
  const std::vector<double> factors =
      scales != nullptr ? numbers_in(*scales) : std::vector<double>(call.items, 1);
  const float direction = call.metric >= kByL2 ? 1 : -1;
  Dims shape = queries.shape();
  shape.back() = call.k;
  Tensor scores(kFloat32, shape);
  Tensor indices(kInt64, shape);
  const Tensor labels = ids != nullptr ? convert(*ids, kInt64) : Tensor(kInt64, {0});
  for (int64_t query = 0; query < call.queries; ++query) {
    std::vector<std::pair<float, int64_t>> ordered;
    for (int64_t item = 0; item < call.items; ++item) {
      if (mask != nullptr && !is_true(*mask, mask->rank() == 1 ? item : query * call.items + item)) continue;
      const float score = score_by_definition(call.metric, left.data() + query * call.depth,
                                              right.data() + item * call.depth, factors[item], call.depth);
      if (!std::isnan(score)) ordered.emplace_back(direction * score, item);
    }
    std::sort(ordered.begin(), ordered.end());
    ordered.resize(call.k, {INFINITY, -1});
    for (int64_t place = 0; place < call.k; ++place) {
      const auto [key, item] = ordered[place];
      scores.set_bits(query * call.k + place, encode(kFloat32, direction * key));
      indices.set_bits(query * call.k + place,
                       ids != nullptr && item >= 0 ? labels.bits(item) : static_cast<uint64_t>(item));
    }
  }
  return {scores, indices};
}

Tensor drawn_from(Random& random, Type type, const Dims& shape, const std::vector<long double>& numbers) {
  std::vector<uint64_t> choices;
  choices.reserve(numbers.size());
  for (const long double number : numbers) choices.push_back(encode(type, number));
  Tensor values(type, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, random.pick(choices));
  return values;
}

/// Narrow ranges make ties and vectors of zeros. Sums of bytes are exact over their whole range.
Input make_vectors(Random& random, Type type, const Dims& shape, bool sums_are_integers) {
  std::vector<long double> numbers =
      random.pick<std::vector<long double>>({{0, 1}, {-1, 0, 1}, {-7, -3, -2, 0, 1, 4, 5, 6}});
  if (sums_are_integers && random.one_in(2)) numbers = {-128, -127, -86, 0, 1, 85, 127, 170, 254, 255};
  Tensor values = drawn_from(random, type, shape, numbers);
  const bool has_specials = type.kind == Kind::kFloat && values.size() > 0 && random.one_in(5);
  for (int64_t left = has_specials ? random.pick({1, 3, 40}) : 0; left > 0; --left) {
    values.set_bits(random.below(values.size()),
                    encode(type, random.pick({NAN, -NAN, INFINITY, -INFINITY, -0.0F})));
  }
  return lay_out(random, std::move(values));
}

/// The mask's last axis as bits from `offset` on, among random ones.
Tensor as_bits(Random& random, const Tensor& mask, int64_t offset) {
  const Type type = random.pick(kIntegerTypes);
  const int64_t word_bits = int64_t{8} * type.width;
  const int64_t length = mask.shape().back();
  Dims shape = mask.shape();
  shape.back() = (offset + length + word_bits - 1) / word_bits + random.below(2);
  Tensor words = random_values(random, type, shape);
  for (int64_t i = 0; i < mask.size(); ++i) {
    const int64_t word = i / length * shape.back() + (offset + i % length) / word_bits;
    const uint64_t bit = uint64_t{1} << (offset + i % length) % word_bits;
    words.set_bits(word, is_true(mask, i) ? words.bits(word) | bit : words.bits(word) & ~bit);
  }
  return words;
}

/// The index chooses no mask, a shared one or one for each query.
Case nearest_case(Random& random, NearestCall call, int64_t index, Density density) {
  if (call.metric == kByHamming) call.item_type = kUInt8;
  const Type query_type = call.metric != kByHamming && random.one_in(3) ? kFloat32 : call.item_type;
  const bool has_scales = call.metric != kByHamming && random.one_in(3);
  const bool is_exact = query_type.width == 1 && !(has_scales && call.metric == kByL2);
  Case test{"nearest", {}, {call.k, call.metric}};
  const bool is_vector = call.queries == 1 && random.one_in(2);
  test.inputs.push_back(make_vectors(
      random, query_type, is_vector ? Dims{call.depth} : Dims{call.queries, call.depth}, is_exact));
  test.inputs.push_back(make_vectors(random, call.item_type, {call.items, call.depth}, is_exact));
  const auto add = [&](Input input, size_t position, const char* name) {
    if (test.inputs.size() < position) input.name = name;
    test.inputs.push_back(std::move(input));
    return test.inputs.back().values;
  };

  std::optional<Tensor> mask;
  if (index % 3 != 0) {
    const Dims shape = index % 3 == 1 ? Dims{call.items} : Dims{call.queries, call.items};
    mask = random_mask(random, random_mask_type(random), shape, density);
    if (random.one_in(2)) {
      mask = add(lay_out(random, *mask), 2, "mask");
    } else {
      test.iargs.push_back(random.pick({0, 0, 3, 8, 77}));
      test.bargs = {1};
      add(lay_out_unchanged(random, as_bits(random, *mask, test.iargs.back())), 2, "mask");
    }
  }
  std::optional<Tensor> scales;
  if (has_scales) {
    std::vector<long double> numbers{1, 1, 0.5, 2, -1, -0.5, 1.5, 0};
    if (call.depth > 0) numbers.push_back(NAN);
    scales = add(lay_out(random, drawn_from(random, kFloat32, {call.items}, numbers)), 3, "scales");
  }
  std::optional<Tensor> ids;
  if (random.one_in(3))
    ids = add(lay_out(random, random_values(random, random.pick(kIntegerTypes), {call.items})), 4, "ids");
  test.outputs =
      nearest_by_sorting(call, test.inputs[0].values, test.inputs[1].values, mask ? &*mask : nullptr,
                         scales ? &*scales : nullptr, ids ? &*ids : nullptr);
  if (random.one_in(4)) {
    test.shape_inputs = {test.inputs.size()};
    add(integer_input(random, one_element_shape(random), {call.k}), 5, "k");
    test.iargs[0] = call.k + 1;  // the input overrides it
  }
  return test;
}

constexpr std::array kItemTypes{kFloat32, kFloat16, kBFloat16, kInt8, kUInt8};

Case nearest_any(Random& random, int64_t index) {
  const int64_t items =
      random.one_in(25) ? 0 : random.pick<int64_t>({1, random.between(2, 9), random.between(9, 70), 300});
  const int64_t depth =
      random.one_in(25) ? 0 : random.pick<int64_t>({1, random.between(2, 9), random.between(9, 70), 32, 129});
  const int64_t queries =
      random.one_in(25) ? 0 : random.pick<int64_t>({1, 1, random.between(2, 4), random.between(4, 10)});
  const int64_t k = random.one_in(25) ? 0 : random.pick<int64_t>({1, 3, 10, items / 2, items, items + 2});
  return nearest_case(
      random,
      {queries, items, depth, k, static_cast<SearchMetric>(index / 3 % 4), kItemTypes[index / 12 % 5]}, index,
      random_density(random));
}

/// Rows of several steps, whose integer sums may pass int32.
Case nearest_deep(Random& random, int64_t index) {
  return nearest_case(random,
                      {index == 2 ? 8 : 1, 5, random.pick({16385, 33100}), 4,
                       static_cast<SearchMetric>(index % 4), kItemTypes[index % 5]},
                      index, Density::kNearlyFull);
}

/// Threads share the items, or the queries.
Case nearest_threaded(Random& random, int64_t index) {
  constexpr std::array<NearestCall, 4> kCalls{{{9, 6000, 24, 10, kByL2, kFloat16},
                                               {1, 20000, 20, 700, kByCosine, kFloat32},
                                               {600, 70, 40, 3, kByDot, kInt8},
                                               {2, 15000, 48, 20, kByHamming, kUInt8}}};
  return nearest_case(random, kCalls[index / 3], index,
                      random.pick({Density::kHalf, Density::kRuns, Density::kSparse}));
}

/// Cases that have gone wrong elsewhere, and lengths that float32 cannot square.
Case nearest_known(Random& random, int64_t index) {
  struct Known {
    Type type;
    SearchMetric metric;
    std::vector<long double> query;
    std::vector<long double> items;
    std::vector<long double> scores;
    Dims indices;
  };
  const std::vector<long double> bytes(33026, 255);
  const std::vector<Known> table{
      {kFloat16, kByDot, {256, 0, 0}, {256, 0, 0}, {65536}, {0}},
      {kUInt8, kByDot, bytes, bytes, {2147515650}, {0}},
      {kFloat32, kByDot, {1}, {5, NAN}, {5, -INFINITY}, {0, -1}},
      {kFloat32, kByDot, {1}, {-INFINITY, NAN}, {-INFINITY, -INFINITY}, {0, -1}},
      {kInt8, kByDot, {-128, -128}, {-128, -128, 127, 127}, {32768, -32512}, {0, 1}},
      {kFloat32, kByL2, {4096, 1}, {4096, 1.5, 4096, 1.25}, {0.0625, 0.25, INFINITY}, {1, 0, -1}},
      {kFloat32, kByCosine, {1, 0}, {0, 0, 0x3p100, 0x4p100, 0x4p-100, 0x3p-100}, {0.8L, 0.6L, 0}, {2, 1, 0}},
      {kBFloat16, kByCosine, {0x1p90, 0}, {0, 0, 0x3p90, 0x4p90, 4, 3}, {0.8L, 0.6L, 0}, {2, 1, 0}},
      {kFloat32, kByCosine, {0, 0}, {NAN, 1, 3, 4}, {0, -INFINITY}, {1, -1}},
  };
  const Known& known = table.at(index);
  const auto tensor = [](Type type, const Dims& shape, const std::vector<long double>& numbers) {
    Tensor values(type, shape);
    for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, encode(type, numbers[i]));
    return values;
  };
  const int64_t depth = std::ssize(known.query);
  const int64_t k = std::ssize(known.scores);
  Case test{"nearest", {}, {k, known.metric}};
  test.inputs.push_back(lay_out_unchanged(random, tensor(known.type, {depth}, known.query)));
  test.inputs.push_back(
      lay_out_unchanged(random, tensor(known.type, {std::ssize(known.items) / depth, depth}, known.items)));
  test.outputs = {tensor(kFloat32, {k}, known.scores), integers(kInt64, {k}, known.indices)};
  return test;
}

std::vector<Refusal> nearest_refusals() {
  const Operand queries{kFloat32, {2, 3}};
  const Operand items{kFloat32, {5, 3}};
  const Operand codes{kUInt8, {5, 3}};
  return {
      {"nearest", {queries, items}, {}, {"k", "is missing"}},
      {"nearest", {queries, items}, {-1}, {"k is -1"}},
      {"nearest", {queries, items}, {INT64_MAX}, {"overflows"}},
      {"nearest", {queries, items}, {1, 4}, {"metric", "hamming"}},
      {"nearest", {queries, items}, {1, 0, 2}, {"bit_offset is 2", "packed"}},
      {"nearest", {queries, {kFloat64, {5, 3}}}, {1}, {"items", "float64"}},
      {"nearest", {{kFloat16, {2, 3}}, items}, {1}, {"queries has type float16", "float32"}},
      {"nearest", {{kInt8, {2, 3}}, codes}, {1}, {"queries has type int8", "uint8"}},
      {"nearest", {queries, codes}, {1, kByHamming}, {"float32", "uint8 for both"}},
      {"nearest", {codes, codes, {kFloat32, {5}, {}, "scales"}}, {1, kByHamming}, {"scales", "hamming"}},
      {"nearest", {{kFloat32, {}}, items}, {1}, {"queries has shape []"}},
      {"nearest", {{kFloat32, {1, 2, 3}}, items}, {1}, {"queries has shape [1, 2, 3]"}},
      {"nearest", {queries, {kFloat32, {3}}}, {1}, {"items has shape [3]"}},
      {"nearest", {queries, {kFloat32, {3, 5}}}, {1}, {"items has shape [3, 5]", "[n, 3]"}},
      {"nearest", {queries, items, {kBool, {1}}}, {1}, {"mask has shape [1]", "[5] or [2, 5]"}},
      {"nearest", {queries, items, {kBool, {3, 5}}}, {1}, {"mask has shape [3, 5]"}},
      {.op = "nearest",
       .inputs = {queries, items, {kUInt8, {1}}},
       .iargs = {1, 0, 4},
       .fragments = {"mask", "8 bits"},
       .bargs = {1}},
      {"nearest", {queries, items, {kFloat32, {4}, {}, "scales"}}, {1}, {"scales has shape [4]", "[5]"}},
      {"nearest", {queries, items, {kFloat16, {5}, {}, "scales"}}, {1}, {"scales", "float16"}},
      {"nearest", {queries, items, {kInt32, {5, 1}, {}, "ids"}}, {1}, {"ids has shape [5, 1]", "[5]"}},
      {"nearest", {queries, items, {kFloat32, {5}, {}, "ids"}}, {1}, {"ids", "float32"}},
  };
}

std::vector<Suite> nearest_suites() {
  return {
      {"nearest", 360, Scale::kSmall, nearest_any},
      {"nearest_deep", 8, Scale::kSmall, nearest_deep},
      {"nearest_known", 9, Scale::kSmall, nearest_known},
      {"nearest_threaded", 12, Scale::kThreaded, nearest_threaded},
      refusal_suite("nearest_errors", nearest_refusals()),
  };
}

const Registration nearest_registration("nearest", nearest_suites);

}  // namespace
}  // namespace conformance
