#!/usr/bin/env bash
# The `run` script of the bundle that gpu_bundle.sh makes. See --help.
set -euo pipefail

bundle=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
python=${PYTHON:-python3}
device_tests=$bundle/bin/tadpole_cuda_tests
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

usage() {
  cat <<'EOF'
Usage: run [--logs DIR] [tests] [sanitizer] [bench] [-- BENCHMARK_OPTION...]

Checks Tadpole on this host's first visible GPU. With no stage named, or with `all`, it runs all three.

  tests        the device tests; those of matmul need the host's cuBLAS
  sanitizer    the same tests, thinned, under compute-sanitizer's memcheck and racecheck
  bench        the benchmark, which needs Python 3.11, NumPy 2 and PyTorch with CUDA; see `run bench -- --help`
  --logs DIR   default: tadpole-gpu-logs in the current directory

PYTHON and COMPUTE_SANITIZER name other programs. TADPOLE_TEST_ONE_IN=n runs about one conformance case in n;
the sanitizer's default is 50.

Exit status: 0 if everything passed, 1 if something failed, 2 if nothing could run, 3 if a stage was skipped.
EOF
}

refuse() {
  echo "run: $1" >&2
  exit 2
}

summary=() status=0

skip() {
  summary+=("SKIPPED $1")
  if ((status == 0)); then status=3; fi
}

# logged NAME COMMAND...: runs the command, keeps its output, and notes the outcome.
logged() {
  local name=$1 log=$logs/$1.log skipped
  shift
  echo "== $name"
  if "$@" 2>&1 | tee "$log"; then
    summary+=("ok      $name")
  else
    summary+=("FAILED  $name: see $log")
    status=1
  fi
  skipped=$(grep -c '^\[  SKIPPED \] .* ms)$' "$log" || true)
  # No change of status: a host with one GPU always skips the tests that need two.
  if ((skipped)); then summary+=("SKIPPED $skipped of the tests in $name: $log says why"); fi
}

# Outside the loader's path, cuBLAS is most often in a toolkit or among PyTorch's packages.
library_path_with_cublas() {
  local path=$LD_LIBRARY_PATH packages library
  packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))' 2>/dev/null || true)
  for library in {"${CUDA_HOME:-/usr/local/cuda}"/lib64,"$packages"/nvidia/*/lib}/libcublas.so.*; do
    if [[ -f $library ]]; then path+=:${library%/*}; fi
  done
  echo "$path"
}

stage_tests() {
  logged tests env LD_LIBRARY_PATH="$(library_path_with_cublas)" "$device_tests"
}

stage_sanitizer() {
  local sanitizer tool
  # The host's comes first, since it is likelier to match the driver.
  local places=$PATH:/usr/local/cuda/bin:$bundle/sanitizer
  if ! sanitizer=$(PATH=$places command -v "${COMPUTE_SANITIZER:-compute-sanitizer}"); then
    skip "sanitizer: neither the host nor the bundle has ${COMPUTE_SANITIZER:-compute-sanitizer}"
    return
  fi
  for tool in memcheck racecheck; do
    # Some tests make CUDA calls fail on purpose, and the library checks every status itself.
    logged "$tool" env LD_LIBRARY_PATH="$(library_path_with_cublas)" TADPOLE_TEST_ONE_IN="${TADPOLE_TEST_ONE_IN:-50}" \
      "$sanitizer" --tool "$tool" --error-exitcode 1 --report-api-errors no --target-processes application-only \
      "$device_tests"
  done
}

stage_bench() {
  local problem
  if ! problem=$("$python" -c 'import numpy, torch' 2>&1); then
    skip "bench: $python cannot import NumPy and PyTorch (${problem##*$'\n'})"
    return
  fi
  logged bench env PYTHONPATH="$bundle/bench${PYTHONPATH:+:$PYTHONPATH}" "$python" -B -u -m tadpole_bench.gpu \
    --library "$bundle"/lib/libtadpole.so.* --json "$logs/bench.json" "$@"
}

stages=() logs=tadpole-gpu-logs
while (($#)); do
  case $1 in
    tests | sanitizer | bench) stages+=("$1") ;;
    all) stages+=(tests sanitizer bench) ;;
    --logs)
      [[ -n ${2:-} ]] || refuse "--logs needs a value"
      logs=$2
      shift
      ;;
    --) shift && break ;;
    -h | --help) usage && exit ;;
    *) refuse "unknown argument '$1' (see --help)" ;;
  esac
  shift
done
((${#stages[@]})) || stages=(tests sanitizer bench)

"$bundle/bin/tadpole" --version >/dev/null || refuse "the programs do not start on this host. $(<"$bundle/ABOUT")"
problem=$("$bundle/bin/tadpole" run identity 1 --device cuda 2>&1) || refuse "no usable GPU, so nothing ran: $problem"

mkdir -p "$logs" || refuse "cannot make the directory for the logs"
{
  cat "$bundle/ABOUT"
  nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv 2>&1 || true
} | tee "$logs/host.log"

for stage in "${stages[@]}"; do
  case $stage in
    tests) stage_tests ;;
    sanitizer) stage_sanitizer ;;
    bench) stage_bench "$@" ;;
  esac
done

echo
printf '%s\n' "${summary[@]}" | tee "$logs/summary.log"
exit "$status"
