#!/usr/bin/env bash
# Packs the GPU checks into one archive for a host with no network and no development packages. See --help.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/cuda_toolkit.sh
source "$root/scripts/cuda_toolkit.sh"
# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"

name=tadpole-gpu
default_pythons=(3.11 3.12 3.13)
size_limit=50000000
sanitizer_package=nvidia-cuda-sanitizer-api==13.5.76 # the wheels of 13.0 to 13.3 lack its launcher
# Left to the host, because PyTorch and the driver share the process and may need newer ones.
host_libraries='^(ld-linux.*|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|cuda|cublas|cublasLt))\.so'

usage() {
  cat <<EOF
Usage: scripts/gpu_bundle.sh [OPTION]...

Builds the CUDA back end and its tests, and writes $name.tar.gz in the build directory.
On the GPU host: tar xf $name.tar.gz && $name/run

  --build-dir DIR   default: build-cuda/ in the checkout; an existing build there keeps its options
  --python VERSION  a version that the GPU host's Python may have; may repeat (default: ${default_pythons[*]}).
                    micromamba fetches each from conda-forge, into ~/.cache/tadpole
  --no-sanitizer    leave out compute-sanitizer, which otherwise comes from NVIDIA's package on PyPI
  -h, --help        show this text
EOF
}

fail() {
  echo "gpu_bundle.sh: $1" >&2
  exit 1
}

build() {
  local cache=$build_dir/CMakeCache.txt setting launcher
  if [[ -f $cache ]]; then
    for setting in CMAKE_BUILD_TYPE:STRING=Release TADPOLE_{CUDA,BUILD_TESTS}:BOOL=ON TADPOLE_SANITIZE:STRING=; do
      grep -qx "$setting" "$cache" || fail "$build_dir is not configured with $setting; choose another --build-dir"
    done
  else
    CUDACXX=$(find_nvcc) || fail "there is no nvcc; buildnativeoperations.sh --chip cuda --install-deps fetches it"
    export CUDACXX
    launcher=$(command -v ccache || true)
    cmake -S "$root" -B "$build_dir" -DCMAKE_BUILD_TYPE=Release -DTADPOLE_{CUDA,BUILD_TESTS}=ON \
      -DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER="$launcher"
  fi
  cmake --build "$build_dir" --parallel "$(nproc)" --target tadpole tadpole_cli tadpole_cuda_tests
}

# add_extensions VERSION: the package's and the benchmark's. Their names tell the versions apart.
add_extensions() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/python-$1 suffix
  [[ -x $prefix/bin/python ]] ||
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "python=$1" pip
  ensure_venv "$prefix" "$root/bindings/python/build-requirements.txt"
  cmake -S "$root" -B "$build_dir" -U '*Python*' -U 'nanobind*' -U 'NB_*' -DTADPOLE_{PYTHON,BUILD_EXAMPLES}=ON \
    -DPython_EXECUTABLE="$prefix/bin/python"
  cmake --build "$build_dir" --parallel "$(nproc)" --target tadpole_python tadpole_bench_native
  suffix=$("$prefix/bin/python" -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')
  install -s -D -t "$bundle/python/tadpole" "$build_dir/python/tadpole/_core$suffix"
  install -s -t "$bundle/python" "$build_dir/python/tadpole_bench_native$suffix"
}

# Stripping leaves the kernels' line tables, which lie inside the loaded section .nv_fatbin.
add_programs() {
  local needed soname path
  install -s -D -t "$bundle/bin" "$build_dir"/bin/{tadpole,tadpole_cuda_tests}
  needed=$(LD_LIBRARY_PATH=$build_dir/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ldd "$bundle"/bin/* "$bundle"/python/*.so)
  if grep 'not found' <<<"$needed" >&2; then fail "a library is missing"; fi
  awk '$2 == "=>" { print $1, $3 }' <<<"$needed" | sort -u | while read -r soname path; do
    [[ $soname =~ $host_libraries ]] || install -s -D "$path" "$bundle/lib/$soname"
  done
}

add_benchmark() {
  (cd "$root" && find bench/tadpole_bench -name '*.py' -exec cp --parents -t "$bundle" {} +)
  (cd "$root/bindings" && find python/tadpole -name '*.py' -exec cp --parents -t "$bundle" {} +)
}

add_runner() {
  install "$root/scripts/gpu_bundle_run.sh" "$bundle/run"
  install -m 644 -D -t "$bundle/gpu_run" "$root"/scripts/gpu_run/*.py
}

add_sanitizer() {
  local wheel=$staging/wheel
  python3 -m venv "$staging/venv"
  "$staging/venv/bin/pip" install --quiet --no-deps --only-binary :all: --target "$wheel" "$sanitizer_package" ||
    fail "cannot fetch $sanitizer_package; with --no-sanitizer the bundle uses the GPU host's"
  find "$wheel"/nvidia/*/compute-sanitizer -maxdepth 1 -type f -exec install -D -t "$bundle/sanitizer" {} +
  cp "$wheel"/*.dist-info/licenses/* "$bundle/sanitizer"
}

# newest_version PREFIX: of the symbol versions with that prefix that the bundle's programs need.
newest_version() {
  objdump --private-headers "$bundle"/{bin,lib}/* "$bundle"/python/{,tadpole/}*.so | grep -o "$1_[0-9][0-9.]*" | sort -V | tail -n 1
}

describe() {
  echo "Tadpole $(git -C "$root" describe --always --dirty 2>/dev/null || echo '(no commit)'), $(uname -m)"
  echo "Needs $(newest_version GLIBC) and $(newest_version GLIBCXX), or newer"
  echo "The benchmark needs one of these Pythons: ${pythons[*]}"
}

build_dir=$root/build-cuda with_sanitizer=true pythons=()
while (($#)); do
  case $1 in
    --build-dir)
      [[ -n ${2:-} ]] || fail "--build-dir needs a value"
      build_dir=$(realpath -m "$2")
      shift
      ;;
    --python)
      [[ ${2:-} =~ ^3\.[0-9]+$ ]] || fail "--python needs a version, such as 3.12"
      pythons+=("$2")
      shift
      ;;
    --no-sanitizer) with_sanitizer=false ;;
    -h | --help) usage && exit ;;
    *) fail "unknown option '$1' (see --help)" ;;
  esac
  shift
done

((${#pythons[@]})) || pythons=("${default_pythons[@]}")
command -v micromamba >/dev/null || fail "there is no micromamba, which fetches the Pythons to build for"

build
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
bundle=$staging/$name
for version in "${pythons[@]}"; do add_extensions "$version"; done
add_programs
add_benchmark
if $with_sanitizer; then add_sanitizer; fi
add_runner
describe >"$bundle/ABOUT"

tar -C "$staging" --owner 0 --group 0 -czf "$staging/archive" "$name"
size=$(stat --format %s "$staging/archive")
((size < size_limit)) || fail "the bundle has $size bytes, and must stay under $size_limit"
mv "$staging/archive" "$build_dir/$name.tar.gz"
cat "$bundle/ABOUT"
echo "Wrote $build_dir/$name.tar.gz ($((size / 1000000)) MB)"
