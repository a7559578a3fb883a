#!/usr/bin/env bash
# Configures and builds Tadpole with CMake. See --help.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"
# shellcheck source=scripts/cuda_toolkit.sh
source "$root/scripts/cuda_toolkit.sh"

usage() {
  cat <<'EOF'
Usage: buildnativeoperations.sh [OPTION]...

Builds lib/libtadpole.so and bin/tadpole in the build directory. No option carries over to the next run.

  --install-deps      first install the missing Debian packages (with sudo, unless root), and
                      for --chip cuda a missing toolkit, from PyPI into ~/.cache/tadpole
  --tests             also build the tests, and run them
  --demo              then run examples/demo.sh
  --java              also build the JAR, in java/ in the build directory; --tests then tests it too
  --python            also build the Python package, in python/ in the build directory; --tests then tests it too.
                      What that needs, PyTorch and JAX for the tests, goes from PyPI into ~/.cache/tadpole,
                      unless TADPOLE_PYTHON_EXECUTABLE names a Python that has it
  --maven-install [DIR]
                      as --java, then put the JAR in a Maven repository (default: ~/.m2/repository)
  --chip cpu|cuda     the back ends: cpu (default), or cuda for both; that needs nvcc 12 or later
  --build-type TYPE   release (default), debug, relwithdebinfo or minsizerel
  --operations LIST   build only these ops, as in where,nonzero
  --datatypes LIST    build only these types, as in float32,uint8; bool and int64 are always built,
                      and float32 with either half
  --sanitize [LIST]   build with sanitizers (default: address,undefined); unless --build-type is given,
                      at -O1 and for the baseline and this machine's best SIMD target only
  --build-dir DIR     default: build/ in the checkout, or build-sanitize/ with --sanitize,
                      or build-selective/ with --operations or --datatypes
  -j, --jobs N        parallel jobs (default: every core)
  -h, --help          show this text
EOF
}

refuse() {
  echo "buildnativeoperations.sh: $1 (see --help)" >&2
  exit 2
}

chip=cpu build_type='' operations='' datatypes='' sanitize='' build_dir='' jobs=$(nproc)
install_deps=OFF tests=OFF demo=OFF java=OFF python=OFF maven_repository=''

has_value() { [[ -n ${2:-} && $2 != -* ]]; }

parse_options() {
  while (($#)); do
    case $1 in
      --chip | --build-type | --operations | --datatypes | --build-dir | --jobs)
        has_value "$@" || refuse "$1 needs a value"
        local name=${1#--}
        printf -v "${name//-/_}" %s "$2"
        shift
        ;;
      --sanitize)
        sanitize=address,undefined
        if has_value "$@"; then
          sanitize=$2
          shift
        fi
        ;;
      --maven-install)
        java=ON maven_repository=$HOME/.m2/repository
        if has_value "$@"; then
          maven_repository=$(realpath -m "$2")
          shift
        fi
        ;;
      --java) java=ON ;;
      --python) python=ON ;;
      --install-deps) install_deps=ON ;;
      --tests) tests=ON ;;
      --demo) demo=ON ;;
      -h | --help) usage && exit ;;
      --install-deps=* | --tests=* | --demo=* | --java=* | --python=*) refuse "${1%%=*} takes no value" ;;
      # These three respell the argument, which the next pass reads.
      --*=*) set -- '' "${1%%=*}" "${1#*=}" "${@:2}" ;;
      -j) set -- '' --jobs "${@:2}" ;;
      -j*) set -- '' --jobs "${1#-j}" "${@:2}" ;;
      *) refuse "unknown option '$1'" ;;
    esac
    shift
  done
}

resolve_options() {
  case $chip in
    cpu) cuda=OFF ;;
    cuda) cuda=ON ;;
    *) refuse "--chip must be cpu or cuda, not '$chip'" ;;
  esac
  case ${build_type,,} in
    '') if [[ -n $sanitize ]]; then build_type=Sanitize; else build_type=Release; fi ;;
    release) build_type=Release ;;
    debug) build_type=Debug ;;
    relwithdebinfo) build_type=RelWithDebInfo ;;
    minsizerel) build_type=MinSizeRel ;;
    *) refuse "--build-type must be release, debug, relwithdebinfo or minsizerel, not '$build_type'" ;;
  esac
  [[ $jobs =~ ^[1-9][0-9]*$ ]] || refuse "--jobs must be a positive number, not '$jobs'"
  [[ $java == OFF || -z $sanitize ]] ||
    refuse "a JVM cannot load a sanitized library, so --java does not go with --sanitize"
  [[ $python == OFF || -z $sanitize ]] ||
    refuse "Python cannot load a sanitized library, so --python does not go with --sanitize"

  local default_dir=$root/build
  examples=ON
  if [[ -n $operations$datatypes ]]; then
    [[ $tests == OFF && $demo == OFF ]] ||
      refuse "--tests and --demo need every op and type, so they do not go with --operations or --datatypes"
    default_dir=$root/build-selective
    examples=OFF
  fi
  installable=ON
  if [[ -n $sanitize ]]; then default_dir=$root/build-sanitize installable=OFF; fi
  build_dir=$(realpath -m "${build_dir:-$default_dir}")
  [[ $build_dir != "$(realpath "$root")" ]] || refuse "--build-dir must not be the checkout itself"
}

check_sanitizers() {
  "${CXX:-c++}" "-fsanitize=$sanitize" -fsyntax-only -x c++ /dev/null ||
    refuse "the compiler does not take --sanitize '$sanitize'"
}

# Instrumented kernels are slow to build and to run, so of the x86 vector targets only this machine's best is kept.
quick_sanitizer_flags() {
  local best=''
  if grep -qsw avx2 /proc/cpuinfo; then best=HWY_AVX2; fi
  if grep -qsw avx512vl /proc/cpuinfo; then best=HWY_AVX3; fi
  echo "-O1 -g1${best:+ \"-DHWY_DISABLED_TARGETS=~($best|HWY_EMU128|HWY_SCALAR)\"}"
}

# The tests' packages are gigabytes, so they download while the compiler runs.
prepare_python() {
  python_executable=${TADPOLE_PYTHON_EXECUTABLE:-}
  if [[ -n $python_executable ]]; then return; fi
  local venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/python-venv
  python_executable=$venv/bin/python
  ensure_venv "$venv" "$root/bindings/python/build-requirements.txt"
  if [[ $tests == ON ]]; then
    ensure_venv "$venv" "$root/bindings/python/test-requirements.txt" &
    download=$!
    trap wait EXIT # a failed build must not leave pip running beside the next one
  fi
}

configure() {
  # Every setting is passed every time, so that none survives in CMake's cache.
  local launcher settings
  launcher=$(command -v ccache || true)
  settings=(
    "-DCMAKE_BUILD_TYPE=$build_type"
    -DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER="$launcher"
    "-DTADPOLE_BUILD_CLI=ON"
    "-DTADPOLE_BUILD_EXAMPLES=$examples"
    "-DTADPOLE_BUILD_TESTS=$tests"
    "-DTADPOLE_CUDA=$cuda"
    "-DTADPOLE_DATATYPES=${datatypes//;/,}"
    "-DTADPOLE_INSTALL=$installable"
    "-DTADPOLE_JAVA=$java"
    "-DTADPOLE_OPERATIONS=${operations//;/,}"
    "-DTADPOLE_PYTHON=$python"
    "-DTADPOLE_SANITIZE=$sanitize"
  )
  if [[ $python == ON ]]; then settings+=("-DPython_EXECUTABLE=$python_executable"); fi
  if [[ $build_type == Sanitize ]]; then settings+=(-DCMAKE_{C,CXX}_FLAGS_SANITIZE="$(quick_sanitizer_flags)"); fi
  # A build directory cannot change its generator.
  if [[ ! -f $build_dir/CMakeCache.txt ]] && command -v ninja >/dev/null; then settings+=(-G Ninja); fi
  cmake --no-warn-unused-cli -S "$root" -B "$build_dir" "${settings[@]}"
}

parse_options "$@"
resolve_options

if [[ $install_deps == ON ]]; then
  packages=("${build_packages[@]}")
  if [[ $tests == ON ]]; then packages+=("${test_packages[@]}"); fi
  if [[ $java == ON ]]; then packages+=("${java_packages[@]}"); fi
  if [[ $java == ON && $tests == ON ]]; then packages+=("${java_test_packages[@]}"); fi
  install_packages "${packages[@]}"
fi
command -v cmake >/dev/null || refuse "cmake is not installed; --install-deps installs it"
[[ $java == OFF || -n ${JAVA_HOME:-} ]] || command -v javac >/dev/null ||
  refuse "--java needs a JDK, 17 or later; --install-deps installs it"

if [[ $cuda == ON ]]; then
  if [[ $install_deps == ON ]] && ! find_nvcc >/dev/null; then
    install_cuda_toolkit "$root/scripts/cuda-requirements.txt"
  fi
  CUDACXX=$(find_nvcc) || refuse "--chip cuda needs nvcc, on PATH or in CUDACXX; --install-deps fetches it"
  export CUDACXX
fi

if [[ -n $sanitize ]]; then
  check_sanitizers
  # An impossible allocation must come back as an error, as it does without a sanitizer.
  export ASAN_OPTIONS=allocator_may_return_null=1${ASAN_OPTIONS:+:$ASAN_OPTIONS}
  export TSAN_OPTIONS=allocator_may_return_null=1${TSAN_OPTIONS:+:$TSAN_OPTIONS}
  export UBSAN_OPTIONS=print_stacktrace=1${UBSAN_OPTIONS:+:$UBSAN_OPTIONS}
fi

download=''
if [[ $python == ON ]]; then prepare_python; fi

configure
cmake --build "$build_dir" --parallel "$jobs"
echo "Built $build_dir/lib/libtadpole.so and $build_dir/bin/tadpole"
if [[ $java == ON ]]; then echo "Built the JAR, its POM, sources and Javadoc in $build_dir/java"; fi
if [[ $python == ON ]]; then echo "Built the Python package; to use it: PYTHONPATH=$build_dir/python $python_executable"; fi
if [[ -n $download ]]; then wait "$download"; fi

if [[ $tests == ON ]]; then
  ctest --test-dir "$build_dir" --parallel "$jobs" --output-on-failure --no-tests=error
fi
if [[ -n $maven_repository ]]; then
  cmake --install "$build_dir" --component maven --prefix "$maven_repository"
fi
if [[ $demo == ON ]]; then
  TADPOLE=$build_dir/bin/tadpole "$root/examples/demo.sh"
fi
