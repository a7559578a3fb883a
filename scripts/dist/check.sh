#!/usr/bin/env bash
# The last step of dist.sh: runs check.py in a root that has only glibc 2.28, Python, Java and the files under test.
# Usage, from the checkout's root: check.sh TOOLCHAIN HOST BUILD STAGE
set -euo pipefail
toolchain=$1 host=$2 build=$3 stage=$4
work=$stage/check
rm -rf "$work"
mkdir -p "$work/copies"

"$host/bin/python" -m venv --without-pip "$work/venv"
"$host/bin/python" -m pip --python "$work/venv" install --quiet --no-compile "$stage"/dist/*.whl
cp "$stage"/dist/tadpole-*[0-9].jar "$work/tadpole.jar"
cp scripts/dist/{check.py,Check.java,use_wheel.py} "$work/"
# These stand for a host's own copies. They are on no search path.
cp --dereference "$toolchain"/lib/lib{tbb.so.12,hwy.so.1,z.so.1} "$work/copies/"

# A user's library, linked to an ordinary libtadpole.so.0 and to the host's C++ runtime.
"$toolchain/bin/x86_64-conda-linux-gnu-g++" -std=c++20 -shared -fPIC -o "$work/libops.so" \
  -Iinclude "-I$build/include" "-I$toolchain/include" "-L$build/lib" \
  examples/custom_op/clip.cpp bindings/java/src/test/native/{faulty_ops,third_party}.cpp -ltadpole

"$host/bin/bwrap" --unshare-user --die-with-parent --clearenv --setenv LC_ALL C --chdir "$work" \
  --ro-bind "$toolchain/x86_64-conda-linux-gnu/sysroot/lib64" /lib64 --ro-bind "$host" "$host" \
  --dev /dev --ro-bind /proc /proc --tmpfs /tmp --bind "$work" "$work" \
  "$work/venv/bin/python" check.py
