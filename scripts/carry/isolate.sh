#!/usr/bin/env bash
# Runs isolate.py with LIEF, which the first run fetches from PyPI.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=scripts/venv.sh
source "$here/../venv.sh"

venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/carry-venv
ensure_venv "$venv" "$here/requirements.txt"
exec "$venv/bin/python" "$here/isolate.py" "$@"
