#!/usr/bin/env bash
# Runs the example in a virtual environment under build/, which it makes on first use. Arguments are passed on.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
environment=$here/../../build/examples-venv
if ! cmp -s "$here/requirements.txt" "$environment/requirements.txt"; then
  python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet -r "$here/requirements.txt"
  cp "$here/requirements.txt" "$environment/"
fi
exec "$environment/bin/python" -B "$here/clean_table.py" "$@"
