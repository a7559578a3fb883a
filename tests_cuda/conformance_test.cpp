// Every conformance suite on a GPU, through every entry point.
#include <bit>

#include "suites.h"

namespace gpu {
namespace {

using conformance::Scale;

std::vector<Suites> each_suite(bool streaming) {
  std::vector<Suites> each;
  for (const conformance::Suite& suite : conformance::all_suites()) {
    if ((suite.scale == Scale::kStreaming) == streaming) each.push_back({suite.name, {suite}});
  }
  return sharded(each, 1500);
}

class Conformance : public SuitesTest {};

TEST_P(Conformance, MatchesTheOracle) {
  const Scale scale = GetParam().suites.front().scale;
  const auto run_on = [&](int device, int64_t one_in) {
    Backend backend(Parameters::kAnywhere, device);
    const conformance::Setting setting{"on cuda:" + std::to_string(device), [] {}};
    try_cases(backend, one_in, [&](const conformance::Case& test, conformance::Random& random) {
      conformance::run_case(test, scale, backend, {setting}, random);
    });
  };
  if (!kEmulated) return run_on(0, 1);
  // A different sample for each size of emulated device.
  run_on(0, scale == Scale::kSmall ? 10 : 5);
  run_on(1, 23);
}

INSTANTIATE_TEST_SUITE_P(Gpu, Conformance, testing::ValuesIn(each_suite(false)),
                         testing::PrintToStringParamName());

// The streaming cases are sized for a CPU's caches, and reach nothing new on the small emulated device.
INSTANTIATE_TEST_SUITE_P(Streaming, Conformance,
                         testing::ValuesIn(kEmulated ? std::vector<Suites>{} : each_suite(true)),
                         testing::PrintToStringParamName());

class ApproximateFunctions : public Test {};

TEST_F(ApproximateFunctions, GiveTheBitsOfTheCpuInFloat32) {
  std::vector<float> values;
  for (uint32_t bits = 0; bits < 0x7F80'0000; bits += 0xF'FFF1) values.push_back(std::bit_cast<float>(bits));
  const auto x = tadpole::NDArray::from<float>({std::ssize(values)}, values);
  const tadpole::NDArray negated = tadpole::find_op("negative").run({x}).at(0);
  for (const auto& [op, input] :
       {std::pair{"log", x}, {"exp", x}, {"exp", negated}, {"sigmoid", x}, {"sigmoid", negated}}) {
    EXPECT_EQ(tadpole::find_op(op).run({input.to(kDevice)}).at(0).to_vector<float>(),
              tadpole::find_op(op).run({input}).at(0).to_vector<float>())
        << op;
  }
}

class CasesAsGraphs : public SuitesTest {};

TEST_P(CasesAsGraphs, MatchTheOracle) {
  Backend backend(Parameters::kOnGpu);
  try_cases(backend, kEmulated ? 100 : 20, [&](const conformance::Case& test, conformance::Random& random) {
    // A constant loses its layout, on which the order of a GPU's sums may depend.
    if (test.needs_index_order || (test.error && !test.error->lies_in_values)) return;
    conformance::run_case_as_graph(test, backend, random);
  });
}

INSTANTIATE_TEST_SUITE_P(Gpu, CasesAsGraphs, testing::ValuesIn(op_families()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu
