#!/usr/bin/env bash
# Builds and tests with another compiler, newer dependencies or another CPU. See --help.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole

usage() {
  cat <<'EOF'
Usage: scripts/check_portability.sh [--install-deps] clang|latest|aarch64 [GOOGLETEST_FLAG]...

Builds the library in build-NAME/, and runs the conformance and graph format tests on it.

  clang            with Clang 14, or the one that CC and CXX name
  latest           against the newest Highway, oneTBB, FlatBuffers, DLPack and minizip of conda-forge; needs micromamba
  aarch64          cross-compiled against Debian's arm64 libraries, and run under qemu-user
  --install-deps   first install the missing Debian packages

Fetched libraries stay in ~/.cache/tadpole/latest-deps and arm64-sysroot; remove one to fetch it anew.
About one case in TADPOLE_TEST_ONE_IN runs (default: 5).
EOF
}

refuse() {
  echo "check_portability.sh: $1 (see --help)" >&2
  exit 2
}

require_programs() {
  local program
  for program; do
    command -v "$program" >/dev/null || refuse "$program is not installed; --install-deps installs it"
  done
}

prepare_clang() {
  export CC=${CC:-clang-14} CXX=${CXX:-clang++-14}
  require_programs "$CC" "$CXX"
  [[ $("$CXX" --version) == *clang* ]] || refuse "CXX names $CXX, which is not Clang"
}

prepare_latest() {
  local prefix=$cache/latest-deps
  if [[ ! -f $prefix/complete ]]; then
    command -v micromamba >/dev/null || refuse "latest needs micromamba on PATH, to fetch from conda-forge"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      dlpack flatbuffers libhwy minizip tbb-devel zlib
    touch "$prefix/complete"
  fi
  basename --suffix .json "$prefix"/conda-meta/{dlpack,flatbuffers,libhwy,minizip,tbb-devel}-*.json
  # Its oneTBB needs its libstdc++, which is newer than the system's.
  settings+=("-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_EXE_LINKER_FLAGS=-L$prefix/lib")
}

prepare_aarch64() {
  local sysroot=$cache/arm64-sysroot
  local libraries=$sysroot/usr/lib/aarch64-linux-gnu
  require_programs aarch64-linux-gnu-g++ qemu-aarch64
  if [[ ! -f $sysroot/complete ]]; then
    unpack_packages arm64 "$sysroot" "${arm64_libraries[@]}"
    # zlib lies in /lib, and its development link is absolute, so that would lead out of the directory.
    cp --dereference --remove-destination "$sysroot/lib/aarch64-linux-gnu/libz.so.1" "$libraries/"
    ln --symbolic --force libz.so.1 "$libraries/libz.so"
    touch "$sysroot/complete"
  fi
  settings+=(
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 "-DCMAKE_PREFIX_PATH=$sysroot/usr"
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
  )
  # A core without SVE, which is slow to emulate.
  emulator=(qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")
}

install_deps=false settings=() emulator=()
if [[ ${1:-} == --install-deps ]]; then install_deps=true && shift; fi
case ${1:-} in
  clang) packages=("${clang_packages[@]}") ;;
  latest) packages=() ;;
  aarch64) packages=("${aarch64_packages[@]}") ;;
  -h | --help) usage && exit ;;
  *) refuse "choose clang, latest or aarch64" ;;
esac
name=$1
shift

if $install_deps; then install_packages "${build_packages[@]}" "${test_packages[@]}" "${packages[@]}"; fi
require_programs cmake ninja
"prepare_$name"
cmake -S . -B "build-$name" -G Ninja -DCMAKE_BUILD_TYPE=Release "${settings[@]}" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)" \
  -DTADPOLE_{BUILD_CLI,BUILD_EXAMPLES,INSTALL}=OFF -DTADPOLE_{BUILD_TESTS,CONFORMANCE_ONLY}=ON >/dev/null
cmake --build "build-$name" --parallel "$(nproc)" -- -k 0
export TADPOLE_TEST_ONE_IN=${TADPOLE_TEST_ONE_IN:-5}
"${emulator[@]}" "build-$name/bin/tadpole_conformance_tests" --gtest_brief=1 "$@"
