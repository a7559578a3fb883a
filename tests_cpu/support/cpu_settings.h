// The SIMD targets and thread limits that no result on the CPU may depend on.
#pragma once

#include <gtest/gtest.h>
#include <tbb/global_control.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "conformance/runner.h"
#include "runtime/simd_target.h"
#include "tadpole/tadpole.h"

namespace support {

inline conformance::Setting setting_of(const std::string& target, int threads) {
  return {target + " with " + std::to_string(threads) + " threads", [=] {
            tadpole::set_simd_target(target);
            ASSERT_EQ(tp_set_thread_limit(threads), nullptr);
          }};
}

/// Cases that are split among threads get every pair. The rest get each target, with the limits in turn.
/// TADPOLE_TEST_SIMD names the only target to run.
inline std::vector<conformance::Setting> settings_for(conformance::Scale scale) {
  constexpr std::array kThreadLimits{8, 1, 3, 2};
  const char* only = std::getenv("TADPOLE_TEST_SIMD");
  std::vector<conformance::Setting> settings;
  for (const std::string& target :
       only != nullptr ? std::vector<std::string>{only} : tadpole::supported_simd_targets()) {
    for (size_t i = 0; i < (scale == conformance::Scale::kThreaded ? kThreadLimits.size() : 1); ++i) {
      settings.push_back(setting_of(target, kThreadLimits.at(settings.size() % kThreadLimits.size())));
    }
  }
  return settings;
}

/// Puts the target and the limit back afterwards.
class UnderEverySetting : public testing::Test {
 protected:
  void TearDown() override { setting_of(first_target_, 0).apply(); }

 private:
  std::string first_target_ = tp_simd_target();
  // Real workers, however few cores the machine has.
  tbb::global_control workers_{tbb::global_control::max_allowed_parallelism, 8};
};

}  // namespace support
