"""Checks the installed wheel, its command and the JAR. check.sh prepares the directory and the root."""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HOST = Path(sys.base_prefix)
COMMAND = [str(Path(sys.executable).with_name("tadpole"))]
PYTHON = [sys.executable, "use_wheel.py"]
JAVA = [
    str(HOST / "lib/jvm/bin/java"),
    "-Xcheck:jni",
    "-XX:TieredStopAtLevel=1",
    "-cp",
    "tadpole.jar",
    "Check.java",
]

# What the user's op `faulty` throws, and how each front end must report it.
FAULTS = {
    "requirement": "x has shape [1]",
    "third_party": "a third party's fault",
    "standard": "vector::_M_range_check",
    "memory": "out of memory",
    "number": "an unknown exception",
    "wordless": "no reason was given",
}
CARRIED = re.compile(r".*/(libtadpole|tadpole/_core\.)[^/]*|tadpole")
GLIBC_OR_PYTHON = re.compile(r"/lib64/.*|.*/bin/python[^/]*")


def expect(command: list[str], *texts: str, status: int = 0, **environment: str) -> None:
    result = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if result.returncode != status or not all(text in result.stdout for text in texts):
        sys.exit(f"{command} should print {texts}, but ended with {result.returncode}:\n{result.stdout}")


def check_root() -> None:
    assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.28"
    for soname in ("libtbb.so.12", "libhwy.so.1", "libminizip.so.1", "libtadpole.so.0"):
        try:
            ctypes.CDLL(soname)
        except OSError:
            continue
        sys.exit(f"the root has {soname}")


def check_command() -> None:
    x = np.random.default_rng(0).random((500, 1000))
    np.savez_compressed("x.npz", x=x)
    arguments = ["run", "top_k", "x.npz:x", "--k", "3", "-o", "values.npy", "-o", "indices.npy"]
    expect(COMMAND + arguments)
    np.testing.assert_array_equal(np.load("indices.npy"), np.argsort(-x)[:, :3])
    expect([*COMMAND, "run", "top_k", "[1]", "--k", "257"], "257", status=1)


def check_front_ends() -> None:
    """Each runs built-in ops, and then the ops and faults of the same library of the user's."""
    check_command()
    loading = [*COMMAND, "--load-ops", "libops.so", "run"]
    # Python and Java find the host's C++ runtime by their own run paths.
    runtime = str(HOST / "lib")
    expect([*loading, "clip", "[-5.0,0.5]", "-o", "clipped.npy"], LD_LIBRARY_PATH=runtime)
    assert np.load("clipped.npy").tolist() == [-1, 0.5]
    for fault, message in FAULTS.items():
        expect([*loading, "faulty", "[1]", "--fault", fault], message, status=1, LD_LIBRARY_PATH=runtime)
    # Either runtime may be the first to throw.
    for faults in (list(FAULTS), list(FAULTS)[1:]):
        for program in (PYTHON, JAVA):
            expect(program + faults, "[-1.0, 0.5]", *(FAULTS[fault] for fault in faults))


def check_isolation() -> None:
    """With the host's copies in the global scope, what is carried still binds only to itself and glibc."""
    copies = [*Path("copies").resolve().iterdir(), HOST / "lib/libstdc++.so.6", HOST / "lib/libgcc_s.so.1"]
    for program in ([*COMMAND, "info"], PYTHON, JAVA):
        with tempfile.TemporaryDirectory() as logs:
            preload = " ".join(map(str, copies))
            expect(
                program,
                LD_PRELOAD=preload,
                LD_BIND_NOW="1",
                LD_DEBUG="bindings",
                LD_DEBUG_OUTPUT=f"{logs}/log",
            )
            log = "".join(path.read_text() for path in Path(logs).iterdir())
        bindings = set(re.findall(r"binding file (\S+) \[\d+] to (\S+) \[", log))
        targets = {target for source, target in bindings if CARRIED.fullmatch(source)}
        assert any("libtadpole_tbb_" in target for target in targets), targets
        strangers = [
            name for name in targets if not CARRIED.fullmatch(name) and not GLIBC_OR_PYTHON.fullmatch(name)
        ]
        assert not strangers, f"{program} binds to {strangers}"


if __name__ == "__main__":
    check_root()
    check_front_ends()
    check_isolation()
    print("The wheel, its command and the JAR work on glibc 2.28, and bind to none of the host's libraries.")
