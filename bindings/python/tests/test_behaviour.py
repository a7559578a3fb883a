"""Errors, the GIL, processes, and the hooks that tracing uses."""

import multiprocessing
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import tadpole
from tadpole import _core

X = np.arange(8, dtype=np.float32)
LARGE = np.arange(1 << 20, dtype=np.float32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tadpole.add(X, X[:3]), ValueError, r"^add: .*\[8\].*\[3\]"),
        (lambda: tadpole.top_k(X, 9), ValueError, "^top_k: k is 9"),
        (
            lambda: tadpole.gather(X, X),
            TypeError,
            "^gather: input 'indices' is float32; expected any integer",
        ),
        (lambda: tadpole.gather(X, [8]), IndexError, "^gather: .*8"),
        (lambda: tadpole.gather(LARGE, [1 << 20]), IndexError, "^gather: .*1048576"),
        (lambda: tadpole.onehot([0], 1 << 55), MemoryError, "^onehot: "),
        (lambda: _core.load_ops(b"/missing/\xff.so"), OSError, "/missing/"),
        (lambda: _core.Op("wher"), ValueError, "where"),
        (lambda: _core.Op("add").run(X), TypeError, "got 1 values"),
        (lambda: _core.Op.__new__(_core.Op).run(X), TypeError, "not initialised"),
        (lambda: tadpole.set_thread_limit(1 << 32), ValueError, "int32"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words) as caught:
        call()
    assert caught.type is error


def test_the_thread_limit_is_kept():
    default = tadpole.thread_limit()
    tadpole.set_thread_limit(default + 1)
    assert tadpole.thread_limit() == default + 1
    tadpole.set_thread_limit(0)
    assert tadpole.thread_limit() == default


@pytest.fixture
def ticks():
    """A list that another thread lengthens, which it can only while this one gives up the GIL of itself."""
    seen, stop = [], threading.Event()

    def tick():
        while not stop.wait(1e-4):
            seen.append(None)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=tick)
    thread.start()
    yield seen
    stop.set()
    thread.join()
    sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "call",
    [
        lambda: tadpole.top_k(LARGE, 5),
        lambda: tadpole.add(LARGE[:1000, None], LARGE[:1000]),
        lambda: tadpole.onehot([0], 1 << 20),
        lambda: tadpole.pad(X, [[0, 1 << 20]]),
        lambda: tadpole.pad(X, [[0, (1 << 20) - 8]], out=np.empty_like(LARGE)),
    ],
)
def test_a_large_call_releases_the_gil(ticks, call):
    before, deadline = len(ticks), time.monotonic() + 30
    while len(ticks) == before and time.monotonic() < deadline:
        call()
    assert len(ticks) > before


def test_a_small_call_keeps_the_gil(ticks):
    before = len(ticks)
    for _ in range(20_000):
        tadpole.add(X, X)
        tadpole.pad(X, [[1, 1]])
    assert len(ticks) == before


def test_another_thread_cannot_take_an_operand_away():
    members, stop = [np.ones(1 << 18)], threading.Event()

    def meddle():
        while not stop.wait(1e-5):
            members[:] = [np.ones(1 << 18)]

    thread = threading.Thread(target=meddle)
    thread.start()
    try:
        assert all(tadpole.concat(members).all() for _ in range(200))
    finally:
        stop.set()
        thread.join()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_child_processes_work_after_threads_have_run(method):
    tadpole.top_k(LARGE, 2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(tadpole.top_k, (LARGE, 2)).get(120).indices.tolist() == [1048575, 1048574]


def assert_runs_cleanly(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120, check=False)
    assert (done.returncode, done.stderr.decode()) == (0, "")


def test_neither_pytorch_nor_jax_is_imported():
    assert_runs_cleanly("""
import sys, tadpole
tadpole.add(b"ab", [1, 2])
assert not {"torch", "jax", "ml_dtypes"} & sys.modules.keys()
""")


def test_python_forks_and_exits_with_daemon_threads_inside_calls():
    assert_runs_cleanly("""
import os, threading, warnings, numpy, tadpole
warnings.simplefilter("ignore", DeprecationWarning)
x = numpy.ones(1 << 18)
started = threading.Barrier(4)
def work():
    started.wait()
    while True:
        tadpole.add(x, x)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
started.wait()
for _ in range(20):
    if os.fork() == 0:
        os._exit(int(tadpole.add(x, x).sum() != 2 * x.size))
    assert os.wait()[1] == 0
kept = [tadpole.top_k(x, 2) for _ in range(100)]
""")


class Tracer:
    def __tadpole_call__(self, op, inputs, arguments):
        return op.name, inputs, arguments


def test_a_tracer_gets_the_call():
    tracer = Tracer()
    top_k = _core.Op("top_k").run
    assert top_k(tracer, 3, None, None, 0, *[None] * 5) == ("top_k", {"x": tracer}, {"k": 3, "axis": 0})
    assert _core.Op("concat").run([[1], tracer], None, None) == ("concat", {"inputs": [[1], tracer]}, {})
    with pytest.raises(TypeError, match="traced call cannot take out"):
        tadpole.add(1, tracer, out=X)


def test_inference_takes_specs():
    specs = _core.Op("top_k").infer(_core.Spec(np.float16, (5, 1 << 40)), 3, *[None] * 7)
    assert [(spec.dtype, spec.shape) for spec in specs] == [("float16", (5, 3)), ("int64", (5, 3))]
    assert _core.Op("add").infer(_core.Spec("int8", ()), [1, 2])[0].dtype == "int8"
