# shellcheck shell=bash
# Finds or fetches the CUDA toolkit. It needs ensure_venv, of venv.sh.

cuda_venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/cuda-venv

# find_nvcc: prints the compiler's path, or fails.
find_nvcc() {
  local candidate
  for candidate in "${CUDACXX:-}" nvcc "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" "$cuda_venv/toolkit/bin/nvcc"; do
    command -v "$candidate" && return
  done
  return 1
}

# install_cuda_toolkit REQUIREMENTS_FILE
install_cuda_toolkit() {
  ensure_venv "$cuda_venv" "$1"
  local toolkit=("$cuda_venv"/lib/python*/site-packages/nvidia/cu13)
  # A wheel cannot hold the links that nvcc and CMake look for.
  ln -sfn lib "${toolkit[0]}/lib64"
  ln -sf libcudart.so.13 "${toolkit[0]}/lib/libcudart.so"
  ln -sfn "${toolkit[0]}" "$cuda_venv/toolkit"
}
