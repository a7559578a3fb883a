#!/usr/bin/env bash
# Builds with --chip cuda, checks that the library serves a machine without CUDA, and runs the device tests,
# which skip where there is no GPU. Arguments go to buildnativeoperations.sh.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
  echo "CUDA build: $1" >&2
  exit 1
}

# In build/, whose CPU objects it shares.
./buildnativeoperations.sh --chip cuda "$@"
library=build/lib/libtadpole.so tadpole=build/bin/tadpole

needed=$(readelf --dynamic "$library" | grep NEEDED)
[[ ! $needed =~ \[lib(cu|nv) ]] || fail "the library links a CUDA library: $needed"
exported=$(nm --dynamic --defined-only "$library")
[[ ! $exported =~ \ _*cuda ]] || fail "the library exports the CUDA runtime"

loaded=$(LD_DEBUG=libs "$tadpole" run where '[1,0]' '[1,2]' '[3,4]' 2>&1) || fail "a CPU op failed: $loaded"
[[ $loaded == *'[1, 4]'* ]] || fail "where gave a wrong result on the CPU"
[[ ! $loaded =~ libcu(da|blas) ]] || fail "a CPU op looked for a CUDA library"

status=0
message=$(CUDA_VISIBLE_DEVICES='' "$tadpole" run where 1 2 3 --device cuda 2>&1) || status=$?
[[ $status == 1 && $message == *'no GPU'* ]] || fail "with no GPU, --device cuda exited with $status: $message"
echo "$message"

cmake -DTADPOLE_BUILD_TESTS=ON build >/dev/null
cmake --build build --parallel "$(nproc)" --target tadpole_cuda_tests
build/bin/tadpole_cuda_tests --gtest_brief=1 | sed '/: Skipped$/d' | uniq # each reason for skipping once
