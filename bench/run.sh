#!/usr/bin/env bash
# Builds Tadpole, installs the peers in a virtual environment, and times them side by side. See --help.
# With `jobs` as the first word, it times whole jobs of sampling, search, filtering and ordering. Sampling needs micromamba.
# With `graphs`, it times the example graphs beside ONNX Runtime and XLA.
# With `sweep`, it looks for types, shapes and layouts where a peer is faster.
# With `scaling`, it shows how time and memory grow at ten times the size.
# With `python`, it times the Python package beside numpy.where, torch.where and the C API.
# With `java`, it times the JVM binding beside the C API and plain Java loops.
# A first word of --avx2, before those, holds Tadpole, NumPy and PyTorch to AVX2; the other peers are not held.
# A first word of --default-malloc, with or without that one, leaves every allocator as users have it.
# TADPOLE_BENCH_VENV moves the environment; TADPOLE_BENCH_BUILD_DIR moves the build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${TADPOLE_BENCH_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/bench-venv}
build_dir=${TADPOLE_BENCH_BUILD_DIR:-$root/build}

# An existing build keeps its options, so that a tuning loop recompiles only what changed.
if [[ -f $build_dir/CMakeCache.txt ]]; then
  if ! grep -qx 'CMAKE_BUILD_TYPE:STRING=Release' "$build_dir/CMakeCache.txt" ||
    grep -q '^TADPOLE_SANITIZE:STRING=.' "$build_dir/CMakeCache.txt"; then
    echo "bench/run.sh: $build_dir is not a plain Release build; rebuild it, or set TADPOLE_BENCH_BUILD_DIR" >&2
    exit 1
  fi
else
  cmake -S "$root" -B "$build_dir" -DCMAKE_BUILD_TYPE=Release >&2
fi

# Every party gets glibc's heap, on huge pages, never handing memory back: no call pays for page faults.
export GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x4000000000:glibc.malloc.hugetlb=1
export MIMALLOC_PURGE_DELAY=-1 # the same for PyTorch builds that bring their own heap
export _RJEM_MALLOC_CONF=dirty_decay_ms:-1,muzzy_decay_ms:-1,thp:always ARROW_DEFAULT_MEMORY_POOL=system # Polars and PyArrow
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE OMP_NUM_THREADS MKL_NUM_THREADS

while [[ ${1:-} =~ ^--(avx2|default-malloc)$ ]]; do
  if [[ $1 == --avx2 ]]; then
    export TADPOLE_SIMD=avx2 ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 MKL_ENABLE_INSTRUCTIONS=AVX2
    export NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR" # as NumPy 2.4 names them
  else
    unset GLIBC_TUNABLES MIMALLOC_PURGE_DELAY _RJEM_MALLOC_CONF ARROW_DEFAULT_MEMORY_POOL
  fi
  shift
done

if [[ ${1:-} == java ]]; then
  cmake -S "$root" -B "$build_dir" -DTADPOLE_JAVA=ON >&2
  cmake --build "$build_dir" --parallel "$(nproc)" --target tadpole_java_bench >&2
  exec java -XX:+UseParallelGC -XX:+UseTransparentHugePages -Xms1g -Djava.library.path="$build_dir/lib" \
    -cp "$build_dir/bindings/java/classes/bench:$build_dir/java/*" tadpole.bench.Benchmark
fi

# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"
ensure_venv "$venv" "$root/bench/requirements.txt"
# A build that has the package keeps its Python, which must be of the environment's version.
grep -qx 'TADPOLE_PYTHON:BOOL=ON' "$build_dir/CMakeCache.txt" ||
  cmake -S "$root" -B "$build_dir" -DTADPOLE_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" >&2
cmake --build "$build_dir" --parallel "$(nproc)" --target tadpole_python tadpole_bench_native >&2

module=tadpole_bench
if [[ ${1:-} =~ ^(jobs|graphs|sweep|scaling|python)$ ]]; then
  module=tadpole_bench.$1
  shift
fi
PYTHONPATH=$build_dir/python:$root/bench:$root/examples/graphs exec "$venv/bin/python" -m "$module" "$@"
