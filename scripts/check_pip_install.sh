#!/usr/bin/env bash
# Installs the Python package into fresh environments, with `pip install .` and from a git snapshot of this checkout,
# and runs it outside the checkout. Each compiles the library. With `--reuse DIR`, it checks only the first, and
# keeps the objects of a finished release build in DIR, whose CMake settings are then forgotten.
set -euo pipefail

reused=''
if [[ $# == 2 && $1 == --reuse ]]; then
  reused=$(realpath -e "$2")
elif (($#)); then
  echo "Usage: scripts/check_pip_install.sh [--reuse DIR]" >&2
  exit 2
fi
# shellcheck source=scripts/consumers.sh
source "$(dirname "${BASH_SOURCE[0]}")/consumers.sh"

# The compiler commands of buildnativeoperations.sh, so that its objects and its compiler cache serve here too.
launcher=$(command -v ccache || true)
export CC=${CC:-cc} CXX=${CXX:-c++} CMAKE_C_COMPILER_LAUNCHER=$launcher CMAKE_CXX_COMPILER_LAUNCHER=$launcher
export SKBUILD_CMAKE_DEFINE=TADPOLE_WARNINGS_AS_ERRORS=ON
unset PYTHONPATH LD_LIBRARY_PATH

# check_installation NAME REQUIREMENT
check_installation() {
  local bin=$scratch/$1/bin
  python3 -m venv "$1"
  (cd "$root" && quietly "$bin/pip" install "$2")
  expect_output "[3. 3.] [2 3]" "$bin/python" -c '
import importlib.metadata, pathlib, sys
import numpy, tadpole
assert tadpole.__version__ == importlib.metadata.version("tadpole-ops")
assert pathlib.Path(tadpole.__file__).with_name("py.typed").exists()
mapped = [line for line in open("/proc/self/maps") if "libtadpole" in line]
assert mapped and all(sys.prefix in line for line in mapped), mapped
print(*tadpole.top_k(numpy.array([1.0, 2, 3, 3]), 2))'
  expect_output "*[ 1, -1]" "$bin/tadpole" run where '[1,0]' '[1,2]' -1
  expect_output "*top_k*" "$bin/python" -m tadpole ops
  local libraries
  libraries=$(ldd "$1"/lib/python*/site-packages/tadpole/tadpole)
  [[ $libraries == *"libtadpole.so.0 => $scratch/$1/"* ]] || fail "the command uses another library:"$'\n'"$libraries"
  echo "pip install $2: right"
}

if [[ -n $reused ]]; then
  rm "$reused/CMakeCache.txt"
  # scikit-build-core deletes the objects when it finds its note from an earlier run.
  trap 'rm -rf "$scratch" "$reused"/{CMakeCache.txt,.skbuild-info.json}' EXIT
  SKBUILD_BUILD_DIR=$reused check_installation from_directory .
else
  check_installation from_directory .
  snapshot_checkout
  check_installation from_git "git+file://$scratch/snapshot"
fi
