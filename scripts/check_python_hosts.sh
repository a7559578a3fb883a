#!/usr/bin/env bash
# check_python_hosts.sh [LIBRARY]: runs the library in one process with NumPy, loaded before and after it. NumPy
# comes from PyPI, and from conda-forge with OpenBLAS on OpenMP and on pthreads; that needs micromamba.
# The environments stay in ~/.cache/tadpole/python-hosts; remove one to fetch it anew.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..
library=$(realpath --canonicalize-existing "${1:-$root/build/lib/libtadpole.so}")
hosts=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/python-hosts

status=0
for host in pypi openmp pthreads; do
  prefix=$hosts/$host
  if [[ ! -f $prefix/complete ]]; then
    if [[ $host == pypi ]]; then
      python3 -m venv "$prefix"
      "$prefix/bin/pip" install --quiet numpy
    else
      micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        python=3.12 numpy "libopenblas=*=*$host*"
    fi
    touch "$prefix/complete"
  fi
  echo "NumPy $("$prefix/bin/python" -c 'import numpy; print(numpy.__version__)'), $host"
  "$prefix/bin/python" "$root/tests_cpu/test_python_host.py" "$library" numpy || status=1
done
exit $status
