// Every conformance suite on a GPU, through every entry point.
#include "suites.h"

namespace gpu {
namespace {

using conformance::Scale;

std::vector<Suites> each_suite() {
  std::vector<Suites> each;
  for (const conformance::Suite& suite : conformance::all_suites()) {
    // The streaming cases are sized for a CPU's caches, and reach nothing new on the small emulated device.
    if (!kEmulated || suite.scale != Scale::kStreaming) each.push_back({suite.name, {suite}});
  }
  return each;
}

class Conformance : public SuitesTest {};

TEST_P(Conformance, MatchesTheOracle) {
  const Scale scale = GetParam().suites.front().scale;
  const int64_t emulated_one_in = scale == Scale::kSmall ? 10 : 20;
  Backend backend(Parameters::kAnywhere);
  try_cases(backend, kEmulated ? emulated_one_in : 1,
            [&](const conformance::Case& test, conformance::Random& random) {
              conformance::run_case(test, scale, backend, {{"on a GPU", [] {}}}, random);
            });
}

INSTANTIATE_TEST_SUITE_P(Gpu, Conformance, testing::ValuesIn(each_suite()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpu
