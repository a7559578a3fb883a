// Every conformance suite on the CPU, on each SIMD target and at several thread limits.
#include <gtest/gtest.h>
#include <tbb/global_control.h>

#include <array>
#include <string>
#include <vector>

#include "array/simd_target.h"
#include "conformance/runner.h"
#include "tadpole/tadpole.h"

namespace {

using conformance::Scale;
using conformance::Setting;

constexpr std::array kThreadLimits{8, 1, 3, 2};

Setting setting_of(const std::string& target, int threads) {
  return {target + " with " + std::to_string(threads) + " threads", [=] {
            tadpole::set_simd_target(target);
            ASSERT_EQ(tp_set_thread_limit(threads), nullptr);
          }};
}

/// Cases that are split among threads get every pair. The rest get each target, with the limits in turn.
std::vector<Setting> settings_for(Scale scale) {
  std::vector<Setting> settings;
  for (const std::string& target : tadpole::supported_simd_targets()) {
    for (size_t i = 0; i < (scale == Scale::kThreaded ? kThreadLimits.size() : 1); ++i) {
      settings.push_back(setting_of(target, kThreadLimits.at(settings.size() % kThreadLimits.size())));
    }
  }
  return settings;
}

const std::vector<conformance::Suite>& suites() {
  static const std::vector<conformance::Suite> all = conformance::all_suites();
  return all;
}

class Conformance : public testing::TestWithParam<size_t> {
 protected:
  void TearDown() override { setting_of(first_target_, 0).apply(); }

 private:
  std::string first_target_ = tp_simd_target();
  // Real workers, however few cores the machine has.
  tbb::global_control workers_{tbb::global_control::max_allowed_parallelism, 8};
};

TEST_P(Conformance, MatchesTheOracle) {
  const conformance::Suite& suite = suites().at(GetParam());
  const auto backend = conformance::make_cpu_backend();
  for (const std::string& failure : conformance::run_suite(suite, *backend, settings_for(suite.scale))) {
    ADD_FAILURE() << failure;
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Conformance, testing::Range<size_t>(0, suites().size()),
                         [](const auto& suite) { return suites().at(suite.param).name; });

}  // namespace
