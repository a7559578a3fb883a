#include "suites.h"

namespace gpu {

std::vector<Suites> op_families() {
  using namespace conformance;
  std::vector<Suites> families{{"matmul", matmul_suites()}, {"mask", mask_suites()},
                               {"rank", rank_suites()},     {"index", index_suites()},
                               {"window", window_suites()}, {"elementwise", elementwise_suites()}};
  for (Suites& family : families)
    std::erase_if(family.suites, [](const Suite& suite) { return suite.scale != Scale::kSmall; });
  return families;
}

void SuitesTest::SetUp() {
  Test::SetUp();
  if (IsSkipped() || !GetParam().name.starts_with("matmul")) return;
  if (!has_cublas()) GTEST_SKIP() << "cuBLAS is not installed";
}

void SuitesTest::try_cases(Backend& backend, int64_t one_in, const conformance::Trial& trial) {
  for (const conformance::Suite& suite : GetParam().suites) {
    for (const std::string& failure : conformance::try_cases(suite, backend, one_in, trial))
      ADD_FAILURE() << failure;
  }
}

}  // namespace gpu
