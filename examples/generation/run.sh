#!/usr/bin/env bash
# Generates text with distilgpt2 under a grammar, checks it, and replays its steps from Python and from Java.
# See --help.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
jars=("$here"/../../build/java/tadpole-*[0-9].jar)
if [[ ! -f ${jars[-1]} ]]; then
  echo "run.sh: the JAR is not built: run ./buildnativeoperations.sh --python --java first" >&2
  exit 1
fi
# shellcheck source=examples/model_venv.sh
source "$here/../model_venv.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
run_python "$here/generate_text.py" "$@" --record "$work"
if [[ -f $work/steps.npz ]]; then # --help records nothing
  java -cp "${jars[-1]}" "$here/Replay.java" "$work/step.tpg" "$work/steps.npz"
fi
