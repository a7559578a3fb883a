// Every conformance suite on the CPU, on each SIMD target and at several thread limits.
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

#include "case_support.h"
#include "conformance/declarations.h"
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

TEST(Cases, ExistForEveryOp) {
  std::set<const tp_op*> ops;
  for (const conformance::Case& test : support::some_cases(conformance::Scale::kSmall, 20)) {
    if (!test.error) ops.insert(conformance::op_named(test.op));
  }
  EXPECT_EQ(conformance::ops_missing_from(ops), std::vector<std::string>{})
      << "each needs a small suite in tests_cpu/conformance/cases/";
}

TEST(Cases, OfEverySuiteRunAsGraphs) {
  const auto backend = conformance::make_cpu_backend();
  std::set<const tp_op*> ops;
  const auto trial = [&](const conformance::Case& test, conformance::Random& random) {
    // Some other errors, such as too many arguments, cannot be written as a node.
    if (test.error && !test.error->lies_in_values) return;
    conformance::run_case_as_graph(test, *backend, random);
    if (!test.error) ops.insert(conformance::op_named(test.op));
  };
  for (const conformance::Suite& suite : suites()) {
    const int64_t one_in = suite.scale == conformance::Scale::kSmall ? suite.case_count / 30 : INT64_MAX;
    for (const std::string& failure : conformance::try_cases(suite, *backend, one_in, trial))
      ADD_FAILURE() << failure;
  }
  EXPECT_EQ(conformance::ops_missing_from(ops), std::vector<std::string>{});
}

}  // namespace
