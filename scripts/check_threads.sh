#!/usr/bin/env bash
# Runs tests_cpu/concurrency_test.cpp under ThreadSanitizer, with no suppressions. Arguments go to GoogleTest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Instrumented kernels are slow to build, so only those for this machine's best SIMD target are.
cmake -S . -B build-threads -G Ninja -DCMAKE_BUILD_TYPE=Sanitize -DTADPOLE_SANITIZE=thread -DTADPOLE_BUILD_TESTS=ON \
  -DCMAKE_CXX_FLAGS_SANITIZE="-O1 -g1 -march=native -DHWY_COMPILE_ONLY_STATIC" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)"
cmake --build build-threads --target tadpole_thread_tests

# The sanitizer's fixed memory layout does not fit the address randomisation of recent kernels.
TSAN_OPTIONS=halt_on_error=1${TSAN_OPTIONS:+:$TSAN_OPTIONS} \
  setarch --addr-no-randomize build-threads/bin/tadpole_thread_tests "$@"
