#!/usr/bin/env bash
# The `run` script of the bundle that gpu_bundle.sh makes. See --help, and gpu_run/.
set -euo pipefail

bundle=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
if ! python=$(command -v "${PYTHON:-python3}"); then
  echo "run: there is no ${PYTHON:-python3}; PYTHON names another" >&2
  exit 2
fi
export PYTHONPATH=$bundle:$bundle/bench:$bundle/python${PYTHONPATH:+:$PYTHONPATH}
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
exec "$python" -B -u -m gpu_run "$@"
