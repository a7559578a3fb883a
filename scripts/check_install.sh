#!/usr/bin/env bash
# Usage: check_install.sh [BUILD_DIRECTORY]
# Installs and packs a finished CPU build of every op (default: build/), and runs consumers against the results.
set -euo pipefail
build=$(realpath -m "${1:-$(dirname "${BASH_SOURCE[0]}")/../build}")
# shellcheck source=scripts/consumers.sh
source "$(dirname "${BASH_SOURCE[0]}")/consumers.sh"

[[ -f $build/CPackConfig.cmake ]] || fail "there is no build in $build; run buildnativeoperations.sh first"
op_count=$(grep -ohE '^#if NOT_EXCLUDED\(\w+\)$' "$root"/ops/*.cpp | sort -u | wc -l)
c_output=$'where: 1 -2 3\nops: '$op_count
cpp_output=$'float32: *[ 1.0, -2.0,  3.0]\nfloat64: *[ 1.0, -2.0,  3.0]\nmatmul: *[ 7.0, 10.0]*[15.0, 22.0]]\nops: '$op_count

check_command() { expect_output '*[1, 4]' "$1/bin/tadpole" run where '[1,0]' '[1,2]' '[3,4]'; }

check_cmake_package() {
  local project linkage
  for project in consumers/{c,cpp} custom_op; do build_project "$project" "-DCMAKE_PREFIX_PATH=$1"; done
  for linkage in shared static; do
    expect_consumer "$c_output" "consumers/c/build/c_$linkage"
    expect_consumer "$cpp_output" "consumers/cpp/build/cpp_$linkage"
  done
  expect_output '*[-1.0,  0.5,  1.0]*[ 2.5,  0.5, -2.5]*clip: limit must not be negative, but is -1*' \
    custom_op/build/custom_op
  expect_output '*[-2.5,  0.5,  2.5]' \
    "$1/bin/tadpole" run clip '[-7,0.5,3]' --limit 2.5 --load-ops custom_op/build/libclip.so
}

# check_pkg_config PREFIX SOURCE PATTERN COMPILER...
# shellcheck disable=SC2046 # pkg-config prints a list of flags
check_pkg_config() (
  local source=$2 pattern=$3 compiler=("${@:4}") program=./${1##*/}_${2##*.} libdir
  PKG_CONFIG_PATH=$(find "$1" -name pkgconfig)
  export PKG_CONFIG_PATH
  libdir=$(pkg-config --variable libdir tadpole)
  "${compiler[@]}" -c "$source" -o main.o $(pkg-config --cflags tadpole)
  "${compiler[@]}" main.o -o "${program}_shared" $(pkg-config --libs tadpole) "-Wl,-rpath,$libdir"
  "${compiler[@]}" main.o -o "${program}_static" "$libdir/libtadpole.a" -Wl,--as-needed $(pkg-config --static --libs tadpole)
  expect_consumer "$pattern" "${program}_shared"
  expect_consumer "$pattern" "${program}_static"
)

quietly cmake --install "$build" --prefix "$scratch/first_place"
mv first_place installed
expect_smaller "$(find installed -name libtadpole.so)" 8000000
check_command installed
python3 "$root/scripts/check_links.py" installed/share/doc/tadpole
check_cmake_package "$scratch/installed"
check_pkg_config "$scratch/installed" consumers/cpp/main.cpp "$cpp_output" "${CXX:-c++}" -std=c++20

quietly cpack --config "$build/CPackConfig.cmake" -B "$scratch/packages"
depends=$(dpkg-deb --field packages/*.deb Depends)
for package in libc6 libdlpack-dev libhwy libminizip libstdc++6 libtbb zlib1g; do
  [[ $depends == *"$package"* ]] || fail "the .deb does not depend on $package, only on: $depends"
done
dpkg-deb --extract packages/*.deb deb
mkdir tarball
tar --extract --file packages/*.tar.gz --directory tarball --strip-components 1
for prefix in deb/usr tarball; do
  expect_output '' diff <(cd installed && find . | sort) <(cd $prefix && find . | sort)
  check_command $prefix
  check_pkg_config "$scratch/$prefix" consumers/c/main.c "$c_output" "${CC:-cc}" -std=c99
done
