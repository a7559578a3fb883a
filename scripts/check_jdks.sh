#!/usr/bin/env bash
# Checks the JAR on the class path, on the module path and in a jlink image, with each JDK given.
# Usage: scripts/check_jdks.sh JAR JDK_HOME...
# `micromamba create -y -p DIR -c conda-forge openjdk=25` puts a JDK in DIR/lib/jvm.
set -euo pipefail

if (($# < 2)) || [[ ! -f $1 ]]; then
  echo "usage: check_jdks.sh JAR JDK_HOME..." >&2
  exit 2
fi
jar=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS TADPOLE_THREADS

mkdir "$work/app"
echo 'module app { requires tadpole; }' >"$work/module-info.java"
cat >"$work/app/Main.java" <<'END'
package app;

import tadpole.*;

public class Main {
  public static void main(String[] arguments) {
    for (int made = 0; made < 64; made++) Tensor.zeros(DType.INT8, 4 << 20);
    Tensor x = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2);
    boolean isBounded = Tadpole.nativeBytes() < 64 << 20;
    System.out.println(Ops.matmul(x, x).getLong(1, 1) + " " + Tadpole.threadLimit() + " " + isBounded);
  }
}
END

complain() {
  printf 'check_jdks.sh: %s\n' "$@" >&2
  exit 1
}

# The program must print its answer and nothing else, so any warning fails.
expect_answer() {
  local output
  output=$("$1" -Xmx32m -XX:ActiveProcessorCount=3 "${@:2}" 2>&1) || true
  [[ $output == '22 3 true' ]] || complain "$* printed:" "$output"
}

# Takes the name that native access needs, then java and its arguments.
check_launch() {
  local flag=--enable-native-access=$1 java=$2 output
  shift 2
  expect_answer "$java" "$flag" "$@"
  if ((release < 24)); then
    expect_answer "$java" "$@"
    return
  fi
  expect_answer "$java" --illegal-native-access=deny --sun-misc-unsafe-memory-access=deny "$flag" "$@"
  output=$("$java" --illegal-native-access=deny "$@" 2>&1) || true
  [[ $output == *"start java with $flag"* ]] || complain "a denial gave no advice:" "$output"
}

for jdk in "$@"; do
  release=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$jdk/release")
  rm -rf "$work/classes" "$work/image"
  "$jdk/bin/javac" -Xlint:all -Werror -p "$jar" -d "$work/classes" "$work/module-info.java" "$work/app/Main.java"
  check_launch ALL-UNNAMED "$jdk/bin/java" -cp "$jar:$work/classes" app.Main
  check_launch tadpole "$jdk/bin/java" -p "$jar:$work/classes" -m app/app.Main
  echo "JDK $release: the class path and the module path work."
  if [[ ! -d $jdk/jmods && $("$jdk/bin/jlink" --help) != *'run-time image enabled'* ]]; then
    echo "JDK $release: SKIPPED jlink, because this JDK comes without the jmods that any image needs."
    continue
  fi
  "$jdk/bin/jlink" -p "$jar:$work/classes" --add-modules app --output "$work/image"
  check_launch tadpole "$work/image/bin/java" -m app/app.Main
  echo "JDK $release: a jlink image works."
done
