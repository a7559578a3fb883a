#!/usr/bin/env bash
# Installs the examples' Python packages in a virtual environment, and runs clean_table.py, or with `nearest` as the
# first word nearest_tokens.py. See --help.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/examples-venv
package=$here/../../build/python
if [[ ! -d $package/tadpole ]]; then
  echo "run.sh: the Python package is not built: run ./buildnativeoperations.sh --python first" >&2
  exit 1
fi

# shellcheck source=scripts/venv.sh
source "$here/../../scripts/venv.sh"
ensure_venv "$venv" "$here/requirements.txt"
script=clean_table.py
if [[ ${1:-} == nearest ]]; then
  script=nearest_tokens.py
  shift
fi
PYTHONPATH=$package exec "$venv/bin/python" -B "$here/$script" "$@"
