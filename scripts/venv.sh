# shellcheck shell=bash

# ensure_venv DIRECTORY REQUIREMENTS_FILE: a Python environment there that meets the requirements.
ensure_venv() {
  local directory=$1 requirements=$2
  local stamp=$directory/installed-${requirements##*/}
  if cmp -s "$requirements" "$stamp" && [[ -x $directory/bin/python ]]; then return; fi
  echo "Installing $requirements in $directory" >&2
  [[ -x $directory/bin/pip ]] || python3 -m venv "$directory"
  "$directory/bin/python" -m pip install --quiet --no-compile --requirement "$requirements" >&2
  cp "$requirements" "$stamp"
}
