// A few conformance cases of every op, for tests of how the library behaves around its ops.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <vector>

#include "conformance/placed_case.h"
#include "conformance/runner.h"

namespace support {

using Cases = std::vector<conformance::Case>;

/// About `each` cases of every suite of that scale, and at least one. A suite's cases stay together.
inline Cases some_cases(conformance::Scale scale, int64_t each) {
  Cases cases;
  for (const conformance::Suite& suite : conformance::all_suites()) {
    if (suite.scale != scale) continue;
    conformance::try_cases(suite, *conformance::make_cpu_backend(),
                           each > 1 ? suite.case_count / each : INT64_MAX,
                           [&](const conformance::Case& test, auto& /*random*/) { cases.push_back(test); });
  }
  return cases;
}

/// Runs it once, into outputs in C order.
inline void expect_right(const conformance::Case& test, uint64_t seed = 0) {
  const auto backend = conformance::make_cpu_backend();
  conformance::Random random(seed);
  conformance::PlacedCase placed(test, *backend, random);
  conformance::Outputs outputs = placed.place_outputs(conformance::Order::kC);
  const tp_call call = placed.call();
  try {
    conformance::check_status(
        tp_op_run_into(placed.op(), &call, outputs.tensors.data(), outputs.tensors.size()), test.op,
        test.error);
    placed.check_and_reset(outputs);
  } catch (const conformance::Mismatch& mismatch) {
    ADD_FAILURE() << to_string(test) << "\n" << mismatch.what();
  }
}

/// A copy with an inaccessible page right before or after it.
inline std::shared_ptr<uint8_t> guarded_copy(const void* bytes, size_t size, conformance::Guard guard) {
  const auto backend = conformance::make_cpu_backend();
  std::shared_ptr<uint8_t> copy = backend->allocate(size, guard);
  backend->upload(copy.get(), bytes, size);
  return copy;
}

}  // namespace support
