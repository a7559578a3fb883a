// Runs cases through every entry point of the C API.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/backend.h"
#include "conformance/case.h"

namespace conformance {

/// A state of the library that must not change any result, such as a SIMD target or a thread limit.
struct Setting {
  std::string name;
  std::function<void()> apply;
};

/// Throws a Mismatch at the first fault. `random` chooses the outputs' layouts.
void run_case(const Case& test, Scale scale, Backend& backend, const std::vector<Setting>& settings,
              Random& random);

/// Runs the case as a graph of one node, both as built and as loaded from its bytes. `random` chooses which
/// inputs are constants. Of an error, only the code is checked.
void run_case_as_graph(const Case& test, Backend& backend, Random& random);

/// Where the device may round differently from the oracle, expects the bits that it gives the first time.
void adapt_case(Case& test, Backend& backend, Random& random);

/// Throws a Mismatch if the case fails.
using Trial = std::function<void(const Case& test, Random& random)>;

/// The cases whose index leaves this remainder.
struct Shard {
  int64_t remainder = 0;
  int64_t count = 1;
};

/// Makes one case and throws if it fails. It gives `describe` what it has made, before it runs that.
using Attempt =
    std::function<void(int64_t seed, int64_t index, const std::function<void(const std::string&)>& describe)>;

/// Tries the shard's first case, and about one in `one_in` of the rest. Returns the seed, the index and the
/// exception of each of the first few that fail. Reads these environment variables:
///   TADPOLE_TEST_SEED    the first seed (default 1)
///   TADPOLE_TEST_ROUNDS  how many seeds to run (default 1)
///   TADPOLE_TEST_CASE    the only case to run
///   TADPOLE_TEST_ONE_IN  in place of `one_in`
///   TADPOLE_TEST_TRACE   1 prints each case as it starts or fails, to find one that crashes or hangs
std::vector<std::string> try_each(const std::string& name, int64_t case_count, int64_t one_in,
                                  const Attempt& attempt, Shard shard = {});

/// Gives a suite's cases to `trial`, as try_each chooses them.
std::vector<std::string> try_cases(const Suite& suite, Backend& backend, int64_t one_in, const Trial& trial,
                                   Shard shard = {});

/// Gives the cases to run_case.
std::vector<std::string> run_suite(const Suite& suite, Backend& backend,
                                   const std::vector<Setting>& settings);

}  // namespace conformance
