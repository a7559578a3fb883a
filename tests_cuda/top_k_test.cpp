// Each method of ranking, on each pattern that is hard to rank.
#include "conformance/cases/patterns.h"
#include "conformance/generate.h"
#include "conformance/oracles/order_oracle.h"
#include "suites.h"
#include "top_k_shapes.h"

namespace gpu {
namespace {

using namespace conformance;

Case ranking_case(const TopKShape& shape, Random& random, int64_t index) {
  const Type type = random.one_in(3) ? kFloat32 : random.pick(kAllTypes);
  Tensor x = patterned_values(random, type, {shape.rows, shape.length}, 1,
                              static_cast<Pattern>(index % kPatternCount));
  Case test{"top_k",
            {lay_out(random, std::move(x), random.one_in(2) ? Order::kC : random_input_order(random))}};
  const bool sorted = !random.one_in(3);
  const bool largest = random.one_in(2);
  test.iargs = {shape.k};
  test.bargs = {sorted, largest};
  test.outputs = oracle::top_k(test.inputs[0].values, shape.k, 1, sorted, largest);
  return test;
}

std::vector<Suites> each_shape() {
  std::vector<Suites> each;
  for (const TopKShape& shape : kTopKShapes) {
    const std::string name = std::to_string(shape.k) + "_of_" + std::to_string(shape.length);
    const auto make = [&](Random& random, int64_t index) { return ranking_case(shape, random, index); };
    each.push_back({name, {{name, (kEmulated ? 1 : 20) * kPatternCount, Scale::kThreaded, make}}});
  }
  return each;
}

class TopKMethods : public SuitesTest {};

TEST_P(TopKMethods, MatchTheOracle) {
  gpu::Backend backend(Parameters::kOnCpu);
  try_cases(backend, 1, [&](const Case& test, Random& random) {
    run_case(test, Scale::kThreaded, backend, {{"on a GPU", [] {}}}, random);
  });
}

INSTANTIATE_TEST_SUITE_P(Gpu, TopKMethods, testing::ValuesIn(each_shape()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu
