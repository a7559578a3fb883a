#!/usr/bin/env bash
# collect_licences.sh DIRECTORY: copies there the notices of the Debian packages whose code is in the JAR.
set -euo pipefail

output=$1
packages=(
  libdlpack-dev libflatbuffers-dev libgcc-s1 libhwy1 libminizip-dev libstdc++6 libtbb12
  nlohmann-json3-dev zlib1g-dev
)

mkdir -p "$output"
cat >"$output/README" <<'END'
The native libraries in this JAR hold code from the Debian packages below, whose source Debian publishes.
The copies of their shared libraries are changed: their sonames and symbols are renamed.

END
for package in "${packages[@]}"; do
  notice=/usr/share/doc/$package/copyright
  if [[ ! -f $notice ]]; then
    echo "warning: there is no $notice; add that library's licence before you pass the JAR on" >&2
    continue
  fi
  cp "$notice" "$output/$package.txt"
  dpkg-query --show --showformat '${Package} ${Version}\n' "$package" >>"$output/README"
  # Debian's notices give the common licences by reference.
  for licence in /usr/share/common-licenses/*; do
    if grep -qE "$licence([^-[:alnum:]]|\$)" "$notice"; then cp "$licence" "$output/"; fi
  done
done
