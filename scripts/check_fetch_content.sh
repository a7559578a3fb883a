#!/usr/bin/env bash
# Builds the consumers with FetchContent, from a git snapshot of this checkout. They choose only `where` for float32,
# so this also checks that build's size, and that what was left out is a clear error.
set -euo pipefail
# shellcheck source=scripts/consumers.sh
source "$(dirname "${BASH_SOURCE[0]}")/consumers.sh"

snapshot_checkout
build_project consumers -DCMAKE_BUILD_TYPE=Release "-DTADPOLE_URL=file://$scratch/snapshot"
for linkage in shared static; do
  expect_consumer $'where: 1 -2 3\nops: 1' "consumers/build/c/c_$linkage"
  expect_consumer "float32: *[ 1.0, -2.0,  3.0]
float64: *float64 was left out of this build*
matmul: op 'matmul' was left out of this build*
ops: 1" "consumers/build/cpp/cpp_$linkage"
done
[[ $(readelf --dynamic consumers/build/_deps/tadpole-build/libtadpole.so) != *@(libz.so|minizip)* ]] ||
  fail "a selective build needs a zip library"
expect_smaller consumers/build/_deps/tadpole-build/libtadpole.so 1000000
