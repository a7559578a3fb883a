// filter_logits, sample and penalize: random calls, whose results come from the oracle.
#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/sampling_oracle.h"

namespace conformance {
namespace {

constexpr std::array kFloatTypes{kFloat16, kBFloat16, kFloat32, kFloat64};

using Choices = std::initializer_list<long double>;

long double fraction(Random& random) {
  return static_cast<long double>(random.below(1 << 24)) / (1 << 24);
}

Dims with_last_axis(Dims rows, int64_t length) {
  rows.push_back(length);
  return rows;
}

/// Each row is flat, peaked or full of ties, at any height. Some have -inf, and a few have no token to give.
Tensor random_logits(Random& random, Type type, const Dims& shape) {
  if (element_count(shape) == 0) return {type, shape};
  Tensor logits(type, shape);
  const int64_t length = shape.back();
  for (int64_t start = 0; start < logits.size(); start += length) {
    const auto spread = random.pick<long double>({0, 0.5, 4, 4, 25, 60000});
    const auto height = random.pick<long double>({0, 0, -100, 7});
    const auto levels = random.pick<int64_t>({2, 7, 1 << 20, 1 << 20});
    const auto dropped = random.pick<int64_t>({0, 0, 0, 0, 0, 10, 50, 95, 100});
    for (int64_t i = start; i < start + length; ++i) {
      const auto level = static_cast<long double>(random.below(levels)) / static_cast<long double>(levels);
      uint64_t bits =
          encode(type, random.below(100) < dropped ? -HUGE_VALL : height + spread * level * level);
      if (bits == 0 && random.one_in(2)) bits = sign_bit(type);
      logits.set_bits(i, bits);
    }
    if (random.one_in(12))
      logits.set_bits(start + random.below(length),
                      infinity_bits(type) + random.below(2) * (sign_bit(type) + 1));
  }
  return logits;
}

/// Appends a setting to the call, or skips it, and returns its values.
std::optional<Tensor> add_setting(Case& test, Random& random, const char* name, Type type, const Dims& rows,
                                  Choices choices) {
  if (random.one_in(3)) return std::nullopt;
  Tensor values(type, random.one_in(2) ? rows : one_element_shape(random));
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, encode(type, random.pick(choices)));
  test.inputs.push_back(lay_out(random, std::move(values)));
  test.inputs.back().name = name;
  return test.inputs.back().values;
}

/// Appends a mask of either form, and returns what it allows.
Tensor add_mask(Case& test, Random& random, const Dims& shape) {
  const int64_t length = shape.back();
  const Density density = random.pick(
      {Density::kSparse, Density::kSparse, Density::kHalf, Density::kNearlyFull, random_density(random)});
  if (random.one_in(2)) {
    const Dims own = random.one_in(2) ? shape : random_broadcast_source(random, shape);
    test.inputs.push_back(lay_out(random, random_mask(random, random_mask_type(random), own, density)));
    test.inputs.back().name = "mask";
    return test.inputs.back().values.broadcast_to(shape);
  }
  const Dims rows = random_broadcast_source(random, {shape.begin(), shape.end() - 1});
  const Tensor allowed = random_mask(random, kBool, with_last_axis(rows, length), density);
  const Type type = random.pick(kIntegerTypes);
  const int64_t width = int64_t{8} * type.width;
  const int64_t offset = random.one_in(2) ? 0 : random.below(100);
  const int64_t row_words = (offset + length + width - 1) / width + random.below(2);
  Tensor words = random_values(random, type, with_last_axis(rows, row_words));
  for (int64_t i = 0; i < allowed.size(); ++i) {
    const int64_t at = i / length * row_words + (offset + i % length) / width;
    const uint64_t bit = uint64_t{1} << (offset + i % length) % width;
    words.set_bits(at, is_true(allowed, i) ? words.bits(at) | bit : words.bits(at) & ~bit);
  }
  test.inputs.push_back(lay_out_unchanged(random, std::move(words)));
  test.inputs.back().name = "mask";
  test.bargs = {1};
  test.iargs = {offset};
  return allowed.broadcast_to(shape);
}

void add_uniform(Case& test, Random& random, const Dims& rows) {
  const Type type = random.pick(kFloatTypes);
  const uint64_t last = encode(type, 1) - 1;
  Tensor uniform(type, random.one_in(8) ? one_element_shape(random) : rows);
  for (int64_t i = 0; i < uniform.size(); ++i) {
    const uint64_t any = std::min(encode(type, fraction(random)), last);
    uniform.set_bits(i, random.pick<uint64_t>({0, last, encode(type, 0.5), any, any, any, any, any}));
  }
  test.inputs.push_back(lay_out(random, std::move(uniform)));
}

Case sampling_case(Random& random, bool draws, Tensor values) {
  const Dims shape = values.shape();
  const Dims rows(shape.begin(), shape.end() - 1);
  Case test{draws ? "sample" : "filter_logits", {lay_out(random, std::move(values))}};
  if (draws) add_uniform(test, random, rows);

  const auto v = static_cast<long double>(shape.back());
  SamplingStages stages;
  stages.temperature =
      random.one_in(8)
          ? add_setting(test, random, "temperature", kFloat64, rows, {1e-310L, 1e-30L, 1e-15L, 1e30L, 1e300L})
          : add_setting(test, random, "temperature", random.pick({kInt8, kFloat16, kFloat32, kFloat64}), rows,
                        {0, 0.05, 0.8, 0.8, 1, 1, 2, 30});
  stages.top_k = add_setting(test, random, "top_k", random.pick(kIntegerTypes), rows,
                             {-1, 0, 0, 1, 2, 5, 50, v / 2, v - 1, v, 1e30L});
  stages.top_p = add_setting(test, random, "top_p", random.pick(kFloatTypes), rows,
                             {1e-4L, 0.25, 0.5, 0.9, 0.9, 0.99, 0.9999999, 1});
  stages.min_p =
      add_setting(test, random, "min_p", random.pick(kFloatTypes), rows, {0, 0, 0, 1e-30L, 0.05, 0.7, 1});
  if (random.one_in(2)) stages.mask = add_mask(test, random, shape);

  const Tensor& logits = test.inputs[0].values;
  test.outputs = draws ? sample_oracle(logits, test.inputs[1].values, stages)
                       : std::vector{filter_logits_oracle(logits, stages)};
  test.in_place = !draws;
  return test;
}

/// Cases take turns at the two ops, and at the types.
Case of_shape(Random& random, int64_t index, const Dims& shape) {
  return sampling_case(random, index % 2 == 0, random_logits(random, kFloatTypes.at(index / 2 % 4), shape));
}

Dims few_rows(Random& random) {
  return random.pick<Dims>({{}, {}, {1}, {2}, {3}, {5}, {2, 3}, {2, 1, 2}});
}

Case short_rows(Random& random, int64_t index) {
  if (random.one_in(30)) return of_shape(random, index, random.pick<Dims>({{0}, {3, 0}, {0, 5}, {2, 0, 4}}));
  return of_shape(random, index,
                  with_last_axis(few_rows(random), random.between(1, random.pick({9, 70, 300}))));
}

/// Many short rows that no stage filters are drawn side by side.
Case unfiltered_rows(Random& random, int64_t index) {
  const Dims rows = random.pick<Dims>({{31}, {32}, {33}, {70}, {5, 13}, {index % 16 == 2 ? 2000 : 64}});
  const int64_t length = random.pick<int64_t>({1, 2, 16, 64, 65, random.between(3, 63)});
  const Type type = kFloatTypes.at(index % 4);
  const Dims shape = with_last_axis(rows, length);
  Case test{"sample",
            {lay_out(random, random.one_in(4) ? random_values(random, type, shape)
                                              : random_logits(random, type, shape))}};
  add_uniform(test, random, rows);
  SamplingStages stages;
  stages.temperature = add_setting(test, random, "temperature", kFloat64, {}, {1e-15L, 0.05, 0.8, 30, 1e15L});
  test.outputs = sample_oracle(test.inputs[0].values, test.inputs[1].values, stages);
  return test;
}

/// Long enough for floors, for several blocks of weights, and for a search in three steps.
Case long_rows(Random& random, int64_t index) {
  const int64_t length = random.pick({512, 1024, 2048, 4096, 5000}) + random.between(-2, 2);
  return of_shape(random, index, {random.between(1, 2), length});
}

/// The logits span their type's range, so that gaps overflow and scaled logits saturate.
Case extreme_logits(Random& random, int64_t index) {
  const Type type = kFloatTypes.at(index / 2 % 4);
  Tensor logits = random_values(random, type, {3, random.between(1, 80)});
  for (int64_t i = 0; i < logits.size(); ++i) {
    if (!std::isfinite(decode(type, logits.bits(i)))) logits.set_bits(i, infinity_bits(type) - 1);
  }
  return sampling_case(random, index % 2 == 0, std::move(logits));
}

/// top_p lies so near the share of the best tokens that only exact weights can tell how many it keeps.
Case near_a_cut(Random& random, int64_t index) {
  const Type type = index % 2 == 0 ? kFloat32 : kFloat64;
  Tensor logits(type, {random.between(512, 3000)});
  const auto spread = random.pick<long double>({3, 10, 40});
  std::vector<long double> weights;
  for (int64_t i = 0; i < logits.size(); ++i) {
    logits.set_bits(i, encode(type, spread * fraction(random) * fraction(random)));
    weights.push_back(std::exp(decode(type, logits.bits(i))));
  }
  const long double least = std::max(random.pick(weights), random.pick(weights));
  long double total = 0;
  long double reached = 0;
  for (const long double weight : weights) {
    total += weight;
    reached += weight >= least ? weight : 0;
  }
  const long double share = reached / total + (fraction(random) - 0.5L) * random.pick({1e-8L, 1e-7L, 2e-5L});
  Tensor top_p(kFloat64, {});
  top_p.set_bits(0, encode(kFloat64, std::min(share, 1.0L)));
  SamplingStages stages;
  stages.top_p = top_p;
  Case test{"filter_logits", {lay_out(random, logits, Order::kC), lay_out(random, top_p)}};
  test.inputs[1].name = "top_p";
  test.outputs = {filter_logits_oracle(logits, stages)};
  return test;
}

Case threaded(Random& random, int64_t index) {
  return of_shape(random, index, random.pick<Dims>({{6, 32003}, {3, 70001}, {1500, 40}}));
}

Case penalty_case(Random& random, Type type, const Dims& rows, int64_t vocabulary, int64_t length) {
  const Type id_type = random.pick(kIntegerTypes);
  const int64_t seen = std::min<int64_t>(vocabulary, random.pick({3, 100, 1 << 20}));
  Tensor history(id_type, with_last_axis(rows, length));
  for (int64_t i = 0; i < history.size(); ++i) {
    const int64_t id = random.one_in(6) ? random.pick<int64_t>({-1, -1, -100, INT64_MIN})
                                        : random.below(seen) * (vocabulary / seen);
    history.set_bits(i, encode(id_type, static_cast<long double>(id)));
  }
  const Dims shape = with_last_axis(rows, vocabulary);
  Case test{"penalize",
            {lay_out(random, random.one_in(2) ? random_values(random, type, shape)
                                              : random_logits(random, type, shape)),
             lay_out(random, std::move(history))}};
  SamplingPenalties penalties;
  penalties.repetition =
      add_setting(test, random, "repetition", random.pick(kFloatTypes), rows, {0.5, 1, 1.3, 2, HUGE_VALL});
  penalties.frequency = add_setting(test, random, "frequency", random.pick({kInt32, kFloat32, kFloat64}),
                                    rows, {0, 0.1, -0.5, 2});
  penalties.presence =
      add_setting(test, random, "presence", random.pick(kFloatTypes), rows, {0, 0.6, -1, HUGE_VALL});
  test.outputs = {penalize_oracle(test.inputs[0].values, test.inputs[1].values, penalties)};
  test.in_place = true;
  return test;
}

Case penalize(Random& random, int64_t index) {
  return penalty_case(random, kFloatTypes.at(index % 4), random.one_in(30) ? Dims{0} : few_rows(random),
                      random.between(1, random.pick({9, 300})), random.between(0, random.pick({3, 40, 300})));
}

Case penalize_threaded(Random& random, int64_t index) {
  return penalty_case(random, kFloatTypes.at(index % 4), {5}, 20011, 5003);
}

std::vector<Suite> suites() {
  return {
      {"sampling", 480, Scale::kSmall, short_rows},
      {"sampling_unfiltered_rows", 64, Scale::kSmall, unfiltered_rows},
      {"sampling_long_rows", 96, Scale::kSmall, long_rows},
      {"sampling_extreme_logits", 96, Scale::kSmall, extreme_logits},
      {"sampling_near_a_cut", 40, Scale::kSmall, near_a_cut},
      {"sampling_threaded", 8, Scale::kThreaded, threaded},
      {"penalize", 160, Scale::kSmall, penalize},
      {"penalize_threaded", 4, Scale::kThreaded, penalize_threaded},
  };
}

const Registration registration("sampling", suites);

}  // namespace
}  // namespace conformance
