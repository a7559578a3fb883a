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

/// Where the device may round differently from the oracle, expects the bits that it gives the first time.
void adapt_case(Case& test, Backend& backend, Random& random);

/// Throws a Mismatch if the case fails.
using Trial = std::function<void(const Case& test, Random& random)>;

/// Tries about one case in `one_in`. Returns a description of each of the first few cases that fail. Reads
/// these environment variables:
///   TADPOLE_TEST_SEED    the first seed (default 1)
///   TADPOLE_TEST_ROUNDS  how many seeds to run (default 1)
///   TADPOLE_TEST_CASE    the only case to run
///   TADPOLE_TEST_ONE_IN  in place of `one_in`
///   TADPOLE_TEST_TRACE   1 prints each case before it runs, to find one that crashes
std::vector<std::string> try_cases(const Suite& suite, Backend& backend, int64_t one_in, const Trial& trial);

/// Gives the cases to run_case.
std::vector<std::string> run_suite(const Suite& suite, Backend& backend,
                                   const std::vector<Setting>& settings);

}  // namespace conformance
