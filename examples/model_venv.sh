# shellcheck shell=bash
# Sourced by the examples that download a model. It installs their packages in a virtual environment, and defines
# run_python, which runs a script there with the checkout's build of Tadpole.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
venv=${XDG_CACHE_HOME:-$HOME/.cache}/tadpole/examples-venv
if [[ ! -d $root/build/python/tadpole ]]; then
  echo "${0##*/}: the Python package is not built: run ./buildnativeoperations.sh --python first" >&2
  exit 1
fi

# shellcheck source=scripts/venv.sh
source "$root/scripts/venv.sh"
ensure_venv "$venv" "$root/examples/model-requirements.txt"

run_python() { PYTHONPATH=$root/build/python "$venv/bin/python" -B "$@"; }
