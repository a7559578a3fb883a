#!/usr/bin/env bash
# Writes a manylinux_2_28 wheel and a JAR for glibc 2.28 to dist/, after checking them on that glibc alone.
# Usage: scripts/dist.sh [PYTHON_VERSION]   (3.11 by default; another version compiles only the extension again)
# It needs x86-64, micromamba, user namespaces, and the Debian packages of a build with --java.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version=${1:-3.11}
if (($# > 1)) || [[ ! $version =~ ^3\.[0-9]+$ ]]; then
  echo "usage: dist.sh [PYTHON_VERSION], such as 3.12" >&2
  exit 2
fi
for program in micromamba cmake ninja javac strip; do
  command -v "$program" >/dev/null || { echo "dist.sh: $program is not on PATH" >&2 && exit 1; }
done

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole
toolchain=$cache/dist-toolchain host=$cache/dist-python$version
build=$PWD/build-dist/cmake licences=$PWD/build-dist/licences stage=$PWD/build-dist/stage

# ensure_environment PREFIX PACKAGE...
ensure_environment() {
  local prefix=$1
  shift
  [[ -f $prefix/complete && $(<"$prefix/complete") == "$*" ]] && return
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/complete"
}

# oneTBB and FlatBuffers are Debian's versions, which CI tests. Highway is the one that check_portability.sh has tried.
ensure_environment "$toolchain" gxx_linux-64=12.4 sysroot_linux-64=2.28 libgcc=16.2 libstdcxx=16.2 \
  cli11=2 dlpack=1.3 flatbuffers=2.0.8 libhwy=1.4.0 nlohmann_json=3.12 tbb-devel=2021.8.0 zlib=1.3
# conda-forge's minizip brings OpenSSL. Debian's is plain C that needs no new glibc, so it is linked in.
cp --recursive --preserve=timestamps /usr/include/minizip "$toolchain/include/"
cp --preserve=timestamps /usr/lib/x86_64-linux-gnu/libminizip.a "$toolchain/lib/"
ensure_environment "$host" "python=$version" pip openjdk=17 bubblewrap
"$host/bin/python" -m pip install --quiet --requirement scripts/dist/requirements.txt

# Packages keep their own dates, so Ninja would not notice a new toolchain.
if [[ $toolchain/complete -nt $build/CMakeCache.txt ]]; then rm -rf "$build"; fi
rm -rf "$stage" "$licences"
mkdir -p "$stage/dist"
"$host/bin/python" scripts/dist/collect_licences.py "$toolchain" "$licences"

# The wheel and the JAR share one build directory, so the library is compiled once.
export CC=$toolchain/bin/x86_64-conda-linux-gnu-gcc CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
export CMAKE_PREFIX_PATH=$toolchain CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# isolate.sh finds the libraries by this run path, and then removes it.
export LDFLAGS=-Wl,-rpath,$toolchain/lib,-rpath-link,$toolchain/lib
unset CFLAGS CXXFLAGS CPPFLAGS
if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
"$host/bin/python" -m pip wheel . --no-build-isolation --no-deps --wheel-dir "$stage/plain" \
  -C "build-dir=$build" -C cmake.define.TADPOLE_JAVA=ON -C "cmake.define.TADPOLE_JAVA_LICENSES=$licences"
cmake --build "$build" --target tadpole_jar
cp "$build"/java/tadpole-* "$stage/dist/"

"$host/bin/wheel" unpack --dest "$stage/unpacked" "$stage"/plain/*.whl
contents=$(echo "$stage"/unpacked/*)
package=$contents/tadpole
scripts/carry/isolate.sh --run-path "\$ORIGIN" "$package" "$package"/{_core.*.so,libtadpole.so.*,tadpole}
wheel_licences=$(echo "$contents"/*.dist-info)/licenses
cp --recursive --no-target-directory "$licences" "$wheel_licences"
cp --recursive --no-target-directory "$("$host/bin/python" -c \
  'import sysconfig; print(sysconfig.get_path("purelib"))')"/nanobind-*.dist-info/licenses "$wheel_licences/nanobind"
"$host/bin/wheel" pack --dest-dir "$stage" "$contents"
# Nothing is left to carry. This tags the wheel, and refuses it if it needs a newer glibc.
PATH=$host/bin:$PATH auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir "$stage/dist" "$stage"/*.whl

scripts/dist/check.sh "$toolchain" "$host" "$build" "$stage"
mkdir -p dist
cp "$stage"/dist/* dist/
ls -l dist
