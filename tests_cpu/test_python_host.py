"""The package in one process with NumPy or PyTorch, imported before or after it, while their threads work.

Usage: test_python_host.py numpy|torch
"""

import importlib.util
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

SIDE = 400


def start_tadpoles_workers():
    import tadpole

    zeros = memoryview(bytes(4 * SIDE**2)).cast("f", (SIDE, SIDE))
    assert not tadpole.matmul(zeros, zeros).any()


def work_side_by_side(peer_name):
    peer = importlib.import_module(peer_name)
    import numpy as np

    # Whole numbers, so that every order of summing gives the same product.
    a, b = np.random.default_rng(1).integers(-9, 9, (2, SIDE, SIDE)).astype(np.float32)
    peers_a, peers_b = peer.asarray(a), peer.asarray(b)
    product = np.asarray(peers_a @ peers_b).copy()
    peers_threads = getattr(peer, "get_num_threads", lambda: None)
    before = peers_threads(), os.sched_getaffinity(0)

    import tadpole

    def run_tadpole():
        for _ in range(5):
            assert np.array_equal(tadpole.matmul(a, b), product)
            assert np.array_equal(tadpole.where(a > b, a, b), np.maximum(a, b))
            assert np.array_equal(tadpole.nonzero(a), np.argwhere(a))
            assert np.array_equal(tadpole.top_k(a, 5).values, -np.sort(-a)[:, :5])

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


def main(peer_name, first=None):
    if first is not None:
        if first == "tadpole":
            start_tadpoles_workers()
        work_side_by_side(peer_name)
    elif importlib.util.find_spec(peer_name) is None:
        print(f"Skipped: {sys.executable} has no {peer_name}")
    else:
        for first in ("tadpole", peer_name):
            subprocess.run([sys.executable, "-B", __file__, peer_name, first], check=True, timeout=300)
            print(f"Passed with {first} loaded first")


if __name__ == "__main__":
    main(*sys.argv[1:])
