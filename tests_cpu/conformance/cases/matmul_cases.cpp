// Calls of matmul and matmul_top_k. The factors hold small integers, so every order of summing gives the same
// bits.
#include <cmath>
#include <utility>

#include "conformance/case.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/matmul_oracle.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

constexpr std::array kProductTypes{kFloat32, kFloat32, kFloat64, kFloat16, kBFloat16};

/// Narrow ranges make ties, and wide ones make sums that a half type must round.
Input make_factor(Random& random, Type type, const Dims& shape) {
  const int64_t largest = random.pick({1, 3, 15});
  std::vector<uint64_t> choices;
  for (int64_t value = random.one_in(4) ? 0 : -largest; value <= largest; ++value) {
    choices.push_back(encode(type, value));
  }
  Tensor values(type, shape);
  const int64_t size = values.size();
  for (int64_t i = 0; i < size; ++i) values.set_bits(i, choices[random.bits() % choices.size()]);
  for (int64_t left = size > 0 && random.one_in(5) ? random.pick({1, 3, 40}) : 0; left > 0; --left) {
    values.set_bits(random.below(size), encode(type, random.pick({NAN, -NAN, INFINITY, -INFINITY, -0.0F})));
  }
  return lay_out(random, std::move(values));
}

Case case_with_factors(Random& random, const char* op, const Dims& a, const Dims& b) {
  const Type type = random.pick(kProductTypes);
  Case test{op, {}};
  test.inputs.push_back(make_factor(random, type, a));
  test.inputs.push_back(make_factor(random, random.one_in(4) ? random.pick(kProductTypes) : type, b));
  if (random.one_in(4)) test.bargs = {1};  // allow_tf32, which holds these factors exactly
  return test;
}

/// The shapes are those of the factors after any transposing.
Case matmul_case(Random& random, Dims a, Dims b) {
  const Dims iargs = random.pick<Dims>({{}, {}, {1}, {0, 0}, {0, 1}, {1, 0}, {1, 1}});
  const bool transpose_a = !iargs.empty() && iargs[0] == 1;
  const bool transpose_b = iargs.size() == 2 && iargs[1] == 1;
  if (transpose_a && a.size() > 1) std::swap(a[a.size() - 2], a.back());
  if (transpose_b && b.size() > 1) std::swap(b[b.size() - 2], b.back());
  Case test = case_with_factors(random, "matmul", a, b);
  test.iargs = iargs;
  test.outputs.push_back(
      oracle::matmul(test.inputs[0].values, test.inputs[1].values, transpose_a, transpose_b));
  return test;
}

struct SearchSize {
  int64_t queries;
  int64_t items;
  int64_t depth;
  int64_t k;
};

/// The index chooses no mask, a shared one or one for each query.
Case search_case(Random& random, const SearchSize& size, int64_t index, Density density) {
  Case test = case_with_factors(random, "matmul_top_k", {size.queries, size.depth}, {size.items, size.depth});
  test.iargs = {size.k};
  if (index % 3 != 0) {
    const Dims shape = index % 3 == 1 ? Dims{size.items} : Dims{size.queries, size.items};
    test.inputs.push_back(lay_out(random, random_mask(random, random_mask_type(random), shape, density)));
  }
  test.outputs = oracle::matmul_top_k(test.inputs[0].values, test.inputs[1].values,
                                      index % 3 != 0 ? &test.inputs[2].values : nullptr, size.k);
  if (random.one_in(4)) {
    test.shape_inputs = {test.inputs.size()};
    test.inputs.push_back(integer_input(random, one_element_shape(random), {size.k}));
    if (index % 3 == 0) test.inputs.back().name = "k";
    test.iargs = random.pick<Dims>({{}, {size.k + 1}});  // the input overrides it
  }
  return test;
}

int64_t short_length(Random& random) {
  return random.one_in(20) ? 0 : random.pick<int64_t>({1, 2, random.between(1, 9), random.between(9, 35)});
}

Case matmul_any(Random& random, int64_t /*index*/) {
  Dims batch(random.one_in(20) ? 30 : random.below(3), 1);
  for (size_t i = 0; i < std::min<size_t>(batch.size(), 2); ++i) {
    batch[random.below(std::ssize(batch))] = random.one_in(20) ? 0 : random.between(1, 4);
  }
  const int64_t depth = short_length(random);
  Dims a = random_broadcast_source(random, batch);
  Dims b = random_broadcast_source(random, batch);
  a.insert(a.end(), {short_length(random), depth});
  b.insert(b.end(), {depth, short_length(random)});
  return matmul_case(random, random.one_in(6) ? Dims{depth} : a, random.one_in(6) ? Dims{depth} : b);
}

/// Several tiles or several steps of depth, with ragged ends.
Case matmul_tiled(Random& random, int64_t index) {
  const int64_t side = random.between(129, 200);
  const int64_t length = random.between(1025, 2100);
  const std::vector<std::pair<Dims, Dims>> shapes{{{side, 9}, {9, side + 1}},  {{5, 8200}, {8200, 3}},
                                                  {{70, length}, {length, 2}}, {{length, 7}, {7}},
                                                  {{7}, {7, length}},          {{33000}, {33000}},
                                                  {{3, side, 6}, {6, 10}},     {{2, 4, 6}, {2, 6, length}}};
  const auto& [a, b] = shapes[index % shapes.size()];
  return matmul_case(random, a, b);
}

/// Batches of dots, of vectors with matrices and of small matrices, then tall matrices times small ones.
Case matmul_small_batches(Random& random, int64_t index) {
  const auto side = [&] {
    return random.pick<int64_t>({1, random.between(2, 4), random.between(2, 9), random.between(8, 20)});
  };
  const int64_t rows = index % 6 == 5 ? random.between(63, 200) : index % 6 == 0 ? 1 : side();
  const int64_t cols = index % 6 == 0 ? 1 : side();
  const int64_t depth = rows * cols < 5 ? random.between(1, 140) : side();
  const int64_t count = random.between(1, std::clamp<int64_t>(12000 / (rows * cols * depth), 2, 100));
  const Dims batch = random.pick<Dims>({{count}, {count}, {count, 2}, {2, count}});
  Dims a = random.one_in(3) ? random_broadcast_source(random, batch) : batch;
  Dims b = random.one_in(3) ? random_broadcast_source(random, batch) : batch;
  a.insert(a.end(), {rows, depth});
  b.insert(b.end(), {depth, cols});
  return matmul_case(random, a, b);
}

Case matmul_threaded(Random& random, int64_t index) {
  const std::vector<std::pair<Dims, Dims>> shapes{
      {{270, 60}, {60, 300}},       {{20, 1, 20, 40}, {3, 40, 30}},
      {{4000, 4, 4}, {4000, 4, 4}}, {{70}, {70, 3000}},
      {{500, 600}, {600}},          {{601}, {601, 500}},
      {{1, 3, 50001}, {50001, 2}},  {{1500, 1, 64}, {1500, 64, 1}},
      {{12001, 3}, {3, 8}}};
  const auto& [a, b] = shapes[index % shapes.size()];
  return matmul_case(random, a, b);
}

Case search_any(Random& random, int64_t index) {
  const int64_t items =
      random.one_in(2) ? short_length(random) : random.pick({47, 48, 49, 239, 240, 241, 700});
  const int64_t k = random.pick<int64_t>({0, 1, 1, 3, 10, 20, items / 2, items, items + 2, 300});
  return search_case(random,
                     {random.one_in(6) ? short_length(random) : random.between(1, 4), items,
                      random.one_in(15) ? 600 : short_length(random), k},
                     index, random_density(random));
}

/// Threads share the items, or the queries.
Case search_threaded(Random& random, int64_t index) {
  constexpr std::array<SearchSize, 4> kSizes{
      {{13, 6000, 32, 10}, {1, 20000, 20, 700}, {1100, 70, 40, 3}, {260, 800, 16, 5}}};
  return search_case(random, kSizes[index / 3 % kSizes.size()], index,
                     random.pick({Density::kHalf, Density::kRuns, Density::kNearlyFull}));
}

std::vector<Refusal> refusals() {
  const Operand wide{kFloat32, {2, 3}};
  const Operand tall{kFloat32, {3, 2}};
  const Operand items{kFloat32, {5, 3}};
  const Operand mask{kBool, {5}};
  const int64_t huge = int64_t{1} << 40;
  return {
      {"matmul", {wide}, {}, {"1", "2", "input"}},
      {"matmul", {wide, tall, tall}, {}, {"3", "2", "input"}},
      {"matmul", {wide, tall}, {0, 0, 0}, {"argument"}},
      {"matmul", {wide, tall}, {}, {"argument"}, {1.0}},
      {"matmul", {{kInt32, {2, 3}}, tall}, {}, {"'a'", "int32", "float"}},
      {"matmul", {wide, {kBool, {3, 2}}}, {}, {"'b'", "bool", "float"}},
      {"matmul", {{kFloat32, {}}, tall}, {}, {"a has shape []"}},
      {"matmul", {wide, {kFloat32, {}}}, {}, {"b has shape []"}},
      {"matmul", {wide, wide}, {}, {"[2, 3]", "3 and 2"}},
      {"matmul", {wide, tall}, {1}, {"[2, 3], transposed", "2 and 3"}},
      {"matmul", {wide, tall}, {0, 1}, {"[3, 2], transposed", "3 and 2"}},
      {"matmul", {wide, {kFloat32, {1}}}, {}, {"[1]", "3 and 1"}},
      {"matmul", {{kFloat32, {2, 2, 3}}, {kFloat32, {3, 3, 2}}}, {}, {"[2, 2, 3]", "[3, 3, 2]", "broadcast"}},
      {"matmul", {wide, tall}, {2}, {"transpose_a is 2", "0 or 1"}},
      {"matmul", {wide, tall}, {0, -1}, {"transpose_b is -1", "0 or 1"}},
      {"matmul", {{kFloat32, {0, huge, 1}}, {kFloat32, {0, 1, huge}}}, {}, {"overflows"}},

      {"matmul_top_k", {wide}, {1}, {"1", "2", "input"}},
      {"matmul_top_k", {wide, items, mask, {kInt64, {}, {1}}, mask}, {1}, {"5", "input"}},
      {"matmul_top_k", {wide, items, mask, {kBool, {}, {1}}}, {}, {"k", "bool"}},
      {"matmul_top_k", {wide, items, mask, {kInt8, {}, {-1}}}, {1}, {"k is -1"}},
      {"matmul_top_k", {wide, items, {kInt64, {2}, {1, 1}, "k"}}, {}, {"k", "one element"}},
      {"matmul_top_k", {wide, items}, {}, {"argument", "k"}},
      {"matmul_top_k", {wide, items}, {1, 1}, {"argument"}},
      {"matmul_top_k", {wide, items}, {-1}, {"k is -1"}},
      {"matmul_top_k", {wide, items}, {INT64_MAX}, {"overflows"}},
      {"matmul_top_k", {{kInt8, {2, 3}}, items}, {1}, {"queries", "int8"}},
      {"matmul_top_k", {wide, {kInt64, {5, 3}}}, {1}, {"items", "int64"}},
      {"matmul_top_k", {{kFloat32, {3}}, items}, {1}, {"queries has shape [3]"}},
      {"matmul_top_k", {wide, {kFloat32, {3}}}, {1}, {"items has shape [3]"}},
      {"matmul_top_k", {wide, tall}, {1}, {"items has shape [3, 2]", "[n, 3]"}},
      {"matmul_top_k", {wide, items, {kFloat32, {5}}}, {1}, {"mask", "float32", "bool"}},
      {"matmul_top_k", {wide, items, {kBool, {2}}}, {1}, {"mask has shape [2]", "[5] or [2, 5]"}},
      {"matmul_top_k", {wide, items, {kBool, {1, 5}}}, {1}, {"mask has shape [1, 5]"}},
      {"matmul_top_k", {wide, items, {kBool, {}}}, {1}, {"mask has shape []"}},
  };
}

std::vector<Suite> suites() {
  return {
      {"matmul", 500, Scale::kSmall, matmul_any},
      {"matmul_tiled", 48, Scale::kSmall, matmul_tiled},
      {"matmul_small_batches", 300, Scale::kSmall, matmul_small_batches},
      {"matmul_threaded", 18, Scale::kThreaded, matmul_threaded},
      {"matmul_top_k", 450, Scale::kSmall, search_any},
      {"matmul_top_k_threaded", 12, Scale::kThreaded, search_threaded},
      refusal_suite("matmul_errors", refusals()),
  };
}

const Registration registration("matmul", suites);

}  // namespace
}  // namespace conformance
