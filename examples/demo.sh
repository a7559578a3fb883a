#!/usr/bin/env bash
# A short tour of the mask ops. Set TADPOLE to use a command other than build/bin/tadpole.
set -euo pipefail

tadpole=$(realpath -m "${TADPOLE:-$(dirname "$0")/../build/bin/tadpole}")
if [[ ! -x $tadpole ]]; then
  echo "$tadpole is missing: run ./buildnativeoperations.sh first" >&2
  exit 1
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

show() {
  printf '\n# %s\n$ tadpole run' "$1"
  shift
  for word in "$@"; do
    if [[ $word == *[* ]]; then printf " '%s'" "$word"; else printf ' %s' "$word"; fi
  done
  echo
  "$tadpole" run "$@"
}

"$tadpole" info
causal='[[1,0,0],[1,1,0],[1,1,1]]'
show "Hide the future from attention scores, and save the result" \
  where "$causal" '[[0.5,2,1],[1.5,0.25,3],[4,1,2.5]]:float32' -inf -o scores.npy
show "Keep rows 0 and 2, and blank the other" select '[1,0,1]' scores.npy '0:[3,3]'
show "Find the positions that the mask allows" nonzero "$causal"
show "Pack the scores at those positions" boolean_mask scores.npy "$causal"
