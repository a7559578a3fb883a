#!/usr/bin/env bash
# Runs clean_table.py, or with `search` as the first word search.py. See --help.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=examples/model_venv.sh
source "$here/../model_venv.sh"

script=clean_table.py
if [[ ${1:-} == search ]]; then
  script=search.py
  shift
fi
run_python "$here/$script" "$@"
