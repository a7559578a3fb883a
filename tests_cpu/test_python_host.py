"""The library in one process with NumPy or PyTorch, loaded before or after it, while their threads work.

Usage: test_python_host.py LIBRARY numpy|torch
"""

import ctypes
import importlib.util
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))

SIDE = 400


def multiply_before_any_import(path):
    """Starts Tadpole's workers, with nothing but ctypes in the process."""
    library = ctypes.CDLL(path)
    words = ctypes.c_uint64
    zeros, shape = (ctypes.c_float * SIDE**2)(), (words * 2)(SIDE, SIDE)
    cpu, rank_and_float32 = 1, 2 | 2 << 32 | 32 << 40 | 1 << 48
    inputs = (words * 12)(
        *[ctypes.addressof(zeros), cpu, rank_and_float32, ctypes.addressof(shape), 0, 0] * 2
    )
    call = (words * 12)(96, ctypes.addressof(inputs), 2)
    op, result = ctypes.c_void_p(), ctypes.c_void_p()
    library.tp_op_find.restype = library.tp_op_run.restype = ctypes.c_void_p
    assert not library.tp_op_find(b"matmul", ctypes.byref(op))
    assert not library.tp_op_run(op, call, ctypes.byref(result))
    library.tp_result_free(result)


def work_side_by_side(path, peer_name):
    peer = importlib.import_module(peer_name)
    import numpy as np

    # Whole numbers, so that every order of summing gives the same product.
    a, b = np.random.default_rng(1).integers(-9, 9, (2, SIDE, SIDE)).astype(np.float32)
    peers_a, peers_b = peer.asarray(a), peer.asarray(b)
    product = np.asarray(peers_a @ peers_b).copy()
    peers_threads = getattr(peer, "get_num_threads", lambda: None)
    before = peers_threads(), os.sched_getaffinity(0)

    from tadpole_bench.case import Case
    from tadpole_bench.native import Tadpole

    tadpole = Tadpole(Path(path), 0)
    calls = [
        ("matmul", [a, b], [], product),
        ("where", [a > b, a, b], [], np.maximum(a, b)),
        ("nonzero", [a], [], np.argwhere(a)),
        ("top_k", [a], [5], -np.sort(-a)[:, :5]),
    ]

    def run_tadpole():
        for op, inputs, iargs, expected in calls * 5:
            case = Case(op, dict(enumerate(inputs)), [expected], numpy=[], torch=[], onnx=[], iargs=iargs)
            assert np.array_equal(tadpole.contenders(case)[0].outputs()[0], expected), op

    def run_peer():
        while True:
            assert np.array_equal(np.asarray(peers_a @ peers_b), product)
            assert np.array_equal(np.asarray(peer.maximum(peers_a, peers_b)), np.maximum(a, b))
            if done.is_set():
                return

    done = threading.Event()
    with ThreadPoolExecutor(3) as pool:
        peers_work = pool.submit(run_peer)
        try:
            for work in [pool.submit(run_tadpole) for _ in range(2)]:
                work.result()
        finally:
            done.set()
        peers_work.result()
    assert (peers_threads(), os.sched_getaffinity(0)) == before

    if (child := os.fork()) == 0:  # as multiprocessing does
        run_tadpole()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def main(path, peer_name, first=None):
    if first is not None:
        if first == "tadpole":
            multiply_before_any_import(path)
        work_side_by_side(path, peer_name)
    elif importlib.util.find_spec(peer_name) is None:
        print(f"Skipped: {sys.executable} has no {peer_name}")
    else:
        for first in ("tadpole", peer_name):
            subprocess.run([sys.executable, "-B", __file__, path, peer_name, first], check=True, timeout=300)
            print(f"Passed with {first} loaded first")


if __name__ == "__main__":
    main(*sys.argv[1:])
