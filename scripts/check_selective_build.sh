#!/usr/bin/env bash
# Builds only `where` for float32, and checks that it works and that what was left out is a clear error.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

./buildnativeoperations.sh --operations where --datatypes float32 --build-type debug # no other stage builds it
tadpole=$PWD/build-selective/bin/tadpole
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "Selective build: $1" >&2
  exit 1
}

# Debian's python3-numpy belongs to this interpreter, whichever comes first on PATH.
with_numpy() { /usr/bin/python3 -c "import numpy as np; $1"; }

# expect_refusal NAME ARGUMENT...: the run exits with an error that says NAME is not in this build.
expect_refusal() {
  local name=$1 message status=0
  shift
  message=$("$tadpole" run "$@" 2>&1) || status=$?
  ((status > 0 && status < 126)) || fail "'run $*' exited with $status: $message"
  [[ $message == *"$name"* && $message == *build* ]] || fail "'run $*' does not name the cause: $message"
  echo "$message"
}

with_numpy "np.save('cond', [True, False, True]); np.save('double', np.float64([1, 2, 3]))"
with_numpy "np.save('x', np.float32([1, 2, 3])); np.save('y', np.float32([-1, -2, -3]))"

"$tadpole" run where cond.npy x.npy y.npy -o result.npy
with_numpy "result = np.load('result.npy'); assert (result.dtype, result.tolist()) == ('float32', [1, -2, 3])" ||
  fail "where gave a wrong result"
expect_refusal nonzero nonzero cond.npy
expect_refusal float64 where cond.npy double.npy double.npy
