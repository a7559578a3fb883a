#!/usr/bin/env bash
# Checks the format and lint of C, C++, CUDA, Java, Python and shell sources. See --help.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${TADPOLE_LINT_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/lint-venv}
build_dir=$root/build-lint
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"

usage() {
  cat <<'EOF'
Usage: scripts/lint.sh [--install-deps] [--fix] [FILE]...

Runs clang-format, clang-tidy, ruff, mypy and shellcheck on the files, or on the whole checkout.
clang-tidy sees a header through the sources that include it, and CUDA code as the host emulator compiles it.

  --install-deps   first install the missing Debian packages
  --fix            only rewrite the files in the project's format
EOF
}

fix=false files=()
for argument; do
  case $argument in
    --fix) fix=true ;;
    --install-deps)
      install_packages "${build_packages[@]}" "${test_packages[@]}" "${java_packages[@]}" \
        "${java_test_packages[@]}" "${lint_packages[@]}"
      ;;
    -h | --help) usage && exit ;;
    *)
      if [[ ! -f $argument ]]; then
        echo "lint.sh: '$argument' is neither an option nor a file (see --help)" >&2
        exit 2
      fi
      files+=("$(realpath --relative-to "$root" "$argument")")
      ;;
  esac
done
cd "$root"
if ((${#files[@]} == 0)); then
  listing=$(git -c core.quotePath=false ls-files --cached --others --exclude-standard)
  mapfile -t files <<<"$listing"
fi

c_files=() translation_units=() python_files=() typed_python_files=() shell_files=()
for file in "${files[@]}"; do
  [[ -f $file ]] || continue # deleted, but not yet committed
  if [[ $file == *.java ]] && grep -Hn '"""' "$file" >&2; then
    echo "lint.sh: clang-format 14 breaks Java's text blocks; write ordinary strings" >&2
    exit 1
  fi
  case $file in
    cuda/runtime/driver.cpp | cuda/products/gemm.cpp | cuda/runtime/primitives.cu) c_files+=("$file") ;; # only the toolkit has their headers
    tests_cpu/op_reference/generator_test.cpp) c_files+=("$file") ;; # only a whole build makes its header
    *.c | *.cpp | *.cu) c_files+=("$file") translation_units+=("$file") ;;
    *.h | *.hpp | *.cuh | *.inc | *.java) c_files+=("$file") ;;
    tests_*.py | bindings/python/tests/*.py) python_files+=("$file") ;;
    *.py | *.pyi) python_files+=("$file") typed_python_files+=("$file") ;;
    *.sh | .ci/run) shell_files+=("$file") ;;
  esac
done

failed=()

# check NAME COMMAND... -- FILE...: runs the command on the files, if there are any, and notes a failure.
check() {
  local name=$1 command=() start=$SECONDS
  shift
  while [[ $1 != -- ]]; do command+=("$1") && shift; done
  shift
  (($#)) || return 0
  "${command[@]}" "$@" || failed+=("$name")
  echo "$name: $# files, $((SECONDS - start)) s"
}

# shellcheck disable=SC2317 # called through check
tidy() {
  ensure_venv "$venv" bindings/python/build-requirements.txt
  cmake -S . -B "$build_dir" -G Ninja -DTADPOLE_BUILD_TESTS=ON -DTADPOLE_WARNINGS_AS_ERRORS=OFF \
    -DTADPOLE_JAVA=ON -DTADPOLE_PYTHON=ON "-DPython_EXECUTABLE=$venv/bin/python" \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DCMAKE_UNITY_BUILD=OFF >/dev/null || return
  cmake --build "$build_dir" --target tadpole_graph_schema >/dev/null || return
  python3 scripts/tidy.py "$build_dir" "$@"
}

if ((${#python_files[@]})); then ensure_venv "$venv" scripts/lint-requirements.txt; fi

if $fix; then
  check clang-format clang-format-14 -i -- "${c_files[@]}"
  check "ruff imports" "$venv/bin/ruff" check --quiet --select I --fix -- "${python_files[@]}"
  check "ruff format" "$venv/bin/ruff" format --quiet -- "${python_files[@]}"
else
  check clang-format clang-format-14 --dry-run --Werror -- "${c_files[@]}"
  check layout python3 scripts/check_layout.py -- "${c_files[@]}"
  check links python3 scripts/check_links.py -- .
  check shellcheck shellcheck --external-sources -- "${shell_files[@]}"
  check "ruff format" "$venv/bin/ruff" format --quiet --diff -- "${python_files[@]}"
  check "ruff check" "$venv/bin/ruff" check --quiet -- "${python_files[@]}"
  check mypy "$venv/bin/mypy" --no-error-summary -- "${typed_python_files[@]}"
  check clang-tidy tidy -- "${translation_units[@]}"
fi

if ((${#failed[@]})); then
  printf 'lint.sh: %s failed\n' "${failed[@]}" >&2
  exit 1
fi
