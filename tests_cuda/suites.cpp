#include "suites.h"

#include <map>

namespace gpu {

std::vector<Suites> op_families() {
  std::map<std::string, std::vector<conformance::Suite>> by_family;
  for (const conformance::Suite& suite : conformance::all_suites()) {
    if (suite.scale == conformance::Scale::kSmall) by_family[suite.family].push_back(suite);
  }
  std::vector<Suites> families;
  for (const auto& [name, suites] : by_family) families.push_back({name, suites});
  return families;
}

std::vector<Suites> sharded(const std::vector<Suites>& whole, int64_t most_cases) {
  std::vector<Suites> shards;
  for (const Suites& entry : whole) {
    int64_t cases = 0;
    for (const conformance::Suite& suite : entry.suites) cases += suite.case_count;
    const int64_t count = (cases + most_cases - 1) / most_cases;
    for (int64_t n = 0; n < count; ++n)
      shards.push_back(
          {entry.name + (count > 1 ? "_shard" + std::to_string(n) : ""), entry.suites, {n, count}});
  }
  return shards;
}

void SuitesTest::SetUp() {
  Test::SetUp();
  if (IsSkipped() || !GetParam().name.starts_with("matmul")) return;
  if (!has_cublas()) GTEST_SKIP() << "cuBLAS is not installed";
}

void SuitesTest::try_cases(Backend& backend, int64_t one_in, const conformance::Trial& trial) {
  for (const conformance::Suite& suite : GetParam().suites) {
    for (const std::string& failure : conformance::try_cases(suite, backend, one_in, trial, GetParam().shard))
      ADD_FAILURE() << failure;
  }
}

}  // namespace gpu
