#!/usr/bin/env bash
# Fuzzes the readers of untrusted files with libFuzzer, under ASan and UBSan. See --help.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

all_targets=(npy npz safetensors shard_index graph_file graph_json)
build_dir=build-fuzz
seeds=$build_dir/seeds

usage() {
  cat <<EOF
Usage: scripts/fuzz.sh [--install-deps] [SECONDS] [TARGET]...

Builds in $build_dir/, then fuzzes the targets side by side for SECONDS (default: 600).
The targets are ${all_targets[*]}; the default is all of them.
$build_dir/runs/TARGET/ keeps the log, the corpus for the next run, and any input that shows a fault.

  --install-deps   first install the missing Debian packages
EOF
}

seconds=600 targets=()
for argument; do
  if [[ $argument == -h || $argument == --help ]]; then
    usage && exit
  elif [[ $argument == --install-deps ]]; then
    install_packages "${build_packages[@]}" "${test_packages[@]}" "${fuzz_packages[@]}"
  elif [[ $argument =~ ^[1-9][0-9]*$ ]]; then
    seconds=$argument
  elif [[ $argument != *' '* && " ${all_targets[*]} " == *" $argument "* ]]; then
    targets+=("$argument")
  else
    echo "fuzz.sh: '$argument' is not an option, a number of seconds or a target (see --help)" >&2
    exit 2
  fi
done
((${#targets[@]})) || targets=("${all_targets[@]}")

build() {
  local flags='-O1 -gline-tables-only -DHWY_COMPILE_ONLY_STATIC'
  if [[ $(uname -m) == x86_64 ]]; then flags+=' -march=haswell -maes'; fi
  CC=clang-14 CXX=clang++-14 cmake -S . -B $build_dir -G Ninja -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_FLAGS="$flags" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)" -DTADPOLE_BUILD_EXAMPLES=OFF \
    -DTADPOLE_BUILD_TESTS=ON -DTADPOLE_FUZZ=ON -DTADPOLE_SANITIZE=address -DTADPOLE_WARNINGS_AS_ERRORS=OFF >/dev/null
  cmake --build $build_dir --target tadpole_fuzz tadpole_cli
}

make_seeds() {
  local graph
  rm -rf $seeds
  # Debian's python3-numpy belongs to this interpreter, whichever comes first on PATH.
  /usr/bin/python3 tests_cpu/fuzz/make_seeds.py $seeds
  mkdir $seeds/graph_file
  for graph in "$seeds"/graph_json/* examples/graphs/*.json; do
    $build_dir/bin/tadpole graph compile "$graph" -o "$seeds/graph_file/${graph##*/}.tpg"
  done
  find examples tests_cpu -name '*.json' -exec cp {} $seeds/graph_json \;
  find tests_cpu -name '*.tpg' -exec cp {} $seeds/graph_file \;
}

# An allocation of over 32 MiB fails. That is a fault while an input of a few KiB loads, but not while a graph runs.
fuzz() {
  local target=$1 run=$build_dir/runs/$1
  mkdir -p "$run/corpus"
  if ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32 UBSAN_OPTIONS=print_stacktrace=1 \
    TADPOLE_THREADS=1 $build_dir/bin/tadpole_fuzz --target="$target" -max_total_time="$seconds" -max_len=8192 \
    -len_control=100 -timeout=10 -rss_limit_mb=1024 -dict=$seeds/dictionary -artifact_prefix="$run/" \
    "$run/corpus" "$seeds/$target" >"$run/log" 2>&1; then
    echo "$target: clean: $(grep -a DONE "$run/log")"
  else
    tail -n 60 "$run/log" >&2
    echo "$target: FAILED; see $run/log" >&2
    return 1
  fi
}

build
make_seeds
jobs=() status=0
for target in "${targets[@]}"; do
  fuzz "$target" &
  jobs+=($!)
done
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status
