#!/usr/bin/env bash
# Prints each CUDA kernel's registers, shared memory, instructions and occupancy. It needs no GPU.
# Arguments go to kernel_report.py; see --help.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/cuobjdump-venv
# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"

ensure_venv "$venv" "$root/scripts/kernel-report-requirements.txt"
tools=("$venv"/lib/python*/site-packages/nvidia/*/bin)
PATH=${tools[0]}:$PATH exec "$venv/bin/python" "$root/scripts/kernel_report.py" "$@"
