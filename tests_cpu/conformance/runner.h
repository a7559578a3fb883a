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

/// Returns a description of each of the first few cases that fail. Reads these environment variables:
///   TADPOLE_TEST_SEED    the first seed (default 1)
///   TADPOLE_TEST_ROUNDS  how many seeds to run (default 1)
///   TADPOLE_TEST_CASE    the only case to run
///   TADPOLE_TEST_ONE_IN  n runs about one case in n, for a slow device
///   TADPOLE_TEST_TRACE   1 prints each case before it runs, to find one that crashes
std::vector<std::string> run_suite(const Suite& suite, Backend& backend,
                                   const std::vector<Setting>& settings);

}  // namespace conformance
