// Suites that go wrong on purpose, for test_run.py. They exist only where TADPOLE_PLANTED_FAULTS is set.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "suites.h"

namespace gpu {
namespace {

/// As after an illegal address, every later case in the process fails.
bool is_poisoned = false;

/// A few real cases, of which case 2 meets the fault.
Suites with_fault(const std::string& name, const std::function<void()>& fault) {
  const std::vector<conformance::Suite> suites = conformance::all_suites();
  const conformance::Suite slices = *std::ranges::find(suites, "slice", &conformance::Suite::name);
  const auto make = [fault, slices](conformance::Random& random, int64_t index) {
    if (index == 2) fault();
    return slices.make(random, index);
  };
  return {name, {{name, 4, conformance::Scale::kSmall, make}}};
}

std::vector<Suites> planted_faults() {
  if (std::getenv("TADPOLE_PLANTED_FAULTS") == nullptr) return {};
  std::vector<Suites> each{with_fault("matmul_is_sound", [] {}),
                           with_fault("poisons", [] { is_poisoned = true; }),
                           with_fault("cannot_be_made", [] { throw 0; }), with_fault("crashes", std::abort),
                           with_fault("hangs", pause)};
  for (const Suites& shard : sharded({with_fault("is_sound", [] {})}, 2)) each.push_back(shard);
  return each;
}

class Faults : public SuitesTest {};

TEST_P(Faults, Run) {
  Backend backend(Parameters::kOnCpu);
  try_cases(backend, 1, [&](const conformance::Case& test, conformance::Random& random) {
    if (is_poisoned) throw std::runtime_error("the process is poisoned");
    conformance::run_case(test, conformance::Scale::kSmall, backend, {{"on a GPU", [] {}}}, random);
  });
}

INSTANTIATE_TEST_SUITE_P(Planted, Faults, testing::ValuesIn(planted_faults()),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Faults);

}  // namespace
}  // namespace gpu
