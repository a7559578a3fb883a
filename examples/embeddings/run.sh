#!/usr/bin/env bash
# Installs the example's Python packages in a virtual environment, and runs it. See --help.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/examples-venv

# shellcheck source=scripts/venv.sh
source "$here/../../scripts/venv.sh"
ensure_venv "$venv" "$here/requirements.txt"
exec "$venv/bin/python" -B "$here/clean_table.py" "$@"
