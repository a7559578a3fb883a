// The CPU's conformance suites, as the parameter of tests on a GPU.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "conformance/runner.h"
#include "gpu.h"

namespace gpu {

#ifdef TADPOLE_EMULATED
inline constexpr bool kEmulated = true;
#else
inline constexpr bool kEmulated = false;
#endif

struct Suites {
  std::string name;
  std::vector<conformance::Suite> suites;
  conformance::Shard shard = {};

  friend std::ostream& operator<<(std::ostream& stream, const Suites& self) { return stream << self.name; }
};

/// The small suites of each op family.
std::vector<Suites> op_families();

/// Splits each entry of more than `most_cases` into shards, which can run side by side.
std::vector<Suites> sharded(const std::vector<Suites>& whole, int64_t most_cases);

/// Skips matrix products without cuBLAS.
class SuitesTest : public Test, public testing::WithParamInterface<Suites> {
 protected:
  void SetUp() override;

  /// Tries about one in `one_in` of the parameter's cases.
  static void try_cases(Backend& backend, int64_t one_in, const conformance::Trial& trial);
};

}  // namespace gpu
