"""The generated files, the types, a user's ops and the command."""

import dataclasses
import doctest
import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import tadpole
from tadpole import _lookup, _ops, _signatures

HERE = Path(__file__).resolve().parent


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def test_the_generated_files_are_fresh():
    for path, text in runpy.run_path(HERE.parent / "generate.py")["generated_files"]().items():
        assert path.read_text() == text, f"{path.name} is stale; build the target tadpole_python_api"


def test_every_public_name_is_exported_and_documented():
    for name in tadpole.__all__:
        assert inspect.getdoc(getattr(tadpole, name)), name
    assert {signature.name for signature in _signatures.signatures().values()} <= set(tadpole.__all__)


@pytest.mark.parametrize("module", [tadpole, _ops])
def test_the_examples_in_docstrings_are_right(module):
    failed, attempted = doctest.testmod(module, globs={"tadpole": tadpole})
    assert attempted and not failed


def test_what_a_released_op_gains_goes_last():
    gather = _signatures.signatures()["gather"]
    gained = dataclasses.replace(gather.arguments[0], name="gained", default=None)
    grown = dataclasses.replace(gather, arguments=(*gather.arguments, gained))
    names = [parameter.name for parameter in gather.parameters]
    assert [parameter.name for parameter in grown.parameters] == [*names, "gained"]


def test_an_op_that_the_build_lacks_fails_only_when_called():
    absent = _lookup.find("no_such_op")
    with pytest.raises(ValueError, match="no_such_op"):
        absent(1, None)


def test_mypy_accepts_good_calls_and_rejects_bad_ones(build_dir):
    options = ["--strict", "--config-file=", f"--cache-dir={build_dir / 'mypy-cache'}"]
    result = python("-m", "mypy", *options, HERE / "typed_calls.py")
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_library_of_ops_gets_functions_by_the_same_rule(user_ops_library):
    result = python(HERE / "use_user_ops.py", user_ops_library)
    assert result.returncode == 0, result.stderr


def test_a_large_result_reuses_memory_until_that_is_released():
    # In a new process, where malloc has no free stretch of this size to lend.
    script = """
import mmap, pathlib, numpy, tadpole

def mapped_bytes():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE

tadpole.set_thread_limit(1)
tadpole.onehot(numpy.array([0]), depth=9 << 20)
kept = mapped_bytes()
print(numpy.flatnonzero(tadpole.onehot(numpy.array([5_000_000]), depth=9 << 20)))
tadpole.release_cached_memory()
print(kept - mapped_bytes() >= 32 << 20)
"""
    result = python("-c", script)
    assert result.stdout == "[5000000]\nTrue\n", result.stderr


def test_a_missing_library_is_an_os_error(tmp_path):
    with pytest.raises(OSError, match=r"absent\.so"):
        tadpole.load_ops(tmp_path / "absent.so")


def test_the_command_runs_with_its_status():
    result = python("-m", "tadpole", "run", "where", "[1,0]", "[1,2]", "-1")
    assert (result.returncode, result.stdout) == (0, "int64 [2]\n[ 1, -1]\n")
    result = python("-m", "tadpole", "run", "gather", "[1]", "[5]")
    assert result.returncode == 1
    assert "gather" in result.stderr
