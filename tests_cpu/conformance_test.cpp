// Every conformance suite on the CPU, on each SIMD target and at several thread limits.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cpu_settings.h"
#include "process_support.h"

namespace {

const std::vector<conformance::Suite>& suites() {
  static const std::vector<conformance::Suite> all = conformance::all_suites();
  return all;
}

class Conformance : public support::UnderEverySetting, public testing::WithParamInterface<size_t> {};

TEST_P(Conformance, MatchesTheOracle) {
  const conformance::Suite& suite = suites().at(GetParam());
  const auto backend = conformance::make_cpu_backend();
  support::expect_on_a_small_stack([&] {
    for (const std::string& failure :
         conformance::run_suite(suite, *backend, support::settings_for(suite.scale))) {
      ADD_FAILURE() << failure;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Cpu, Conformance, testing::Range<size_t>(0, suites().size()),
                         [](const auto& suite) { return suites().at(suite.param).name; });

}  // namespace
