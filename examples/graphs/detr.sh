#!/usr/bin/env bash
# Imports DETR's post-processing from PyTorch, and checks it on the real model's outputs. See --help.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=examples/model_venv.sh
source "$here/../model_venv.sh"

run_python "$here/detr.py" "$@"
