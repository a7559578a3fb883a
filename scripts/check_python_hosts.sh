#!/usr/bin/env bash
# check_python_hosts.sh [BUILD_DIR]: runs that build's Python package in one process with NumPy. NumPy
# comes from PyPI, and from conda-forge with OpenBLAS on OpenMP and on pthreads; that needs micromamba.
# The environments stay in ~/.cache/tadpole/python-hosts; remove one to fetch it anew.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..
package=$(realpath --canonicalize-existing "${1:-$root/build}/python")
version=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())') # as the package was built for
hosts=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/python-hosts

status=0
for host in pypi openmp pthreads; do
  prefix=$hosts/$host-$version
  if [[ ! -f $prefix/complete ]]; then
    if [[ $host == pypi ]]; then
      python3 -m venv "$prefix"
      "$prefix/bin/pip" install --quiet numpy
    else
      micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "python=$version" numpy "libopenblas=*=*$host*"
    fi
    touch "$prefix/complete"
  fi
  echo "NumPy $("$prefix/bin/python" -c 'import numpy; print(numpy.__version__)'), $host"
  PYTHONPATH=$package "$prefix/bin/python" "$root/tests_cpu/test_python_host.py" numpy || status=1
done
exit $status
