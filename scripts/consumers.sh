# shellcheck shell=bash
# What the checks of installing and fetching Tadpole share. It leaves the shell in a scratch directory outside the
# checkout, beside copies of the example projects.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$root"/examples/{consumers,custom_op} "$scratch"
cd "$scratch" || exit

fail() {
  echo "${0##*/}: $1" >&2
  exit 1
}

# quietly COMMAND...: shows the end of its output, only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "'$*' failed:"$'\n'"$(tail -n 60 <<<"$output" | cut -c -400)"
}

# snapshot_checkout: a git repository in snapshot/, with the checkout as it is now.
snapshot_checkout() {
  git init --quiet --initial-branch main snapshot
  git -C snapshot --work-tree "$root" add --all
  git -C snapshot -c user.name=snapshot -c user.email= commit --quiet --no-gpg-sign --message Snapshot
}

# build_project DIRECTORY [CMAKE_OPTION]...: into DIRECTORY/build.
build_project() {
  quietly cmake -G Ninja -S "$1" -B "$1/build" "${@:2}"
  quietly cmake --build "$1/build" --parallel "$(nproc)"
}

# expect_output PATTERN COMMAND...: the command succeeds, and its output matches the shell pattern.
expect_output() {
  local pattern=$1 output
  shift
  output=$("$@" 2>&1) || fail "'$*' failed: $output"
  # shellcheck disable=SC2053 # a pattern, in which brackets stand for themselves
  [[ $output == ${pattern//[/\\[} ]] || fail "'$*' printed:"$'\n'"$output"$'\ninstead of:\n'"$pattern"
}

# expect_consumer PATTERN PROGRAM: as expect_output, and the program is linked as its name says.
expect_consumer() {
  local linkage=static
  if [[ $(readelf --dynamic "$2") == *'[libtadpole.so'* ]]; then linkage=shared; fi
  [[ $2 == *_$linkage ]] || fail "$2 uses the $linkage library"
  expect_output "$1" "$2"
  echo "$2: right"
}

# expect_smaller LIBRARY BYTES: once stripped.
expect_smaller() {
  local size
  strip -o stripped.so "$1"
  size=$(stat --format %s stripped.so)
  ((size < $2)) || fail "the stripped library has $size bytes, and must stay under $2"
  echo "The stripped library has $size bytes"
}
