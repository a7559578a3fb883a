#include <algorithm>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <optional>

#include "conformance/runner.h"

namespace conformance {
namespace {

constexpr size_t kMaxFailures = 8;

int64_t from_environment(const char* name, int64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoll(text);
}

/// Each case has a stream of its own, so that it can be rerun alone.
Random random_for(const Suite& suite, int64_t seed, int64_t index) {
  uint64_t state = Random(seed).bits();
  for (const char letter : suite.name) state = Random(state + letter).bits();
  return Random(Random(state + index).bits());
}

std::optional<std::string> thrown_by(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception of unknown type";
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> try_each(const std::string& name, int64_t case_count, int64_t one_in,
                                  const Attempt& attempt, Shard shard) {
  const int64_t first_seed = from_environment("TADPOLE_TEST_SEED", 1);
  const int64_t rounds = from_environment("TADPOLE_TEST_ROUNDS", 1);
  const int64_t only_case = from_environment("TADPOLE_TEST_CASE", -1);
  one_in = std::max<int64_t>(1, from_environment("TADPOLE_TEST_ONE_IN", one_in));
  const bool trace = from_environment("TADPOLE_TEST_TRACE", 0) != 0;

  std::vector<std::string> failures;
  for (int64_t seed = first_seed; seed < first_seed + rounds; ++seed) {
    for (int64_t index = shard.remainder; index < case_count && failures.size() < kMaxFailures;
         index += shard.count) {
      if (only_case >= 0 && index != only_case) continue;
      if (only_case < 0 && index != shard.remainder && !Random(seed + index).one_in(one_in)) continue;
      std::string report = name + " with TADPOLE_TEST_SEED=" + std::to_string(seed) +
                           " TADPOLE_TEST_CASE=" + std::to_string(index) + "\n";
      // The GPU bundle's runner reads these lines: see scripts/gpu_run/gtest_log.py.
      if (trace) std::cerr << "Trying " + report;
      const auto describe = [&](const std::string& description) {
        const std::string line = "  " + description + "\n";
        report += line;
        if (trace) std::cerr << line;
      };
      const std::optional<std::string> error = thrown_by([&] { attempt(seed, index, describe); });
      if (!error) continue;
      if (trace) std::cerr << "Failed: " + *error + "\n";
      failures.push_back(report + *error);
    }
  }
  return failures;
}

std::vector<std::string> try_cases(const Suite& suite, Backend& backend, int64_t one_in, const Trial& trial,
                                   Shard shard) {
  const auto attempt = [&](int64_t seed, int64_t index, const auto& describe) {
    Random random = random_for(suite, seed, index);
    Case test = suite.make(random, index);
    describe(to_string(test));
    adapt_case(test, backend, random);
    trial(test, random);
  };
  return try_each(suite.name, suite.case_count, one_in, attempt, shard);
}

std::vector<std::string> run_suite(const Suite& suite, Backend& backend,
                                   const std::vector<Setting>& settings) {
  int64_t one_in = 1;
#ifdef TADPOLE_ADDRESS_SANITIZER
  if (suite.scale != Scale::kSmall) one_in = 3;  // they are slow here, and the plain build runs them all
#endif
  return try_cases(suite, backend, one_in, [&](const Case& test, Random& random) {
    run_case(test, suite.scale, backend, settings, random);
  });
}

}  // namespace conformance
