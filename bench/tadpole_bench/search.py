"""matmul_top_k beside Faiss's flat index and PyTorch's matmul + topk."""

import argparse
import gc
import os
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import faiss
import numpy as np
import tadpole
import threadpoolctl
import torch

from . import report
from .case import Array, Case, Spelling
from .contender import Contender, Party
from .eager import PyTorch
from .measure import measure
from .options import add_threads_option, exit_on_failure
from .own import Tadpole

QUERIES, ITEMS, DEPTH, K = 64, 200_000, 384, 10
ALLOWED_SHARE = 0.1
ROUNDS = 9
ITEMS_PER_CHUNK = 8192
TADPOLE_KERNEL = "its own panel kernel for contiguous float32 items"


def torch_in_chunks(t: Any, queries: Any, items: Any) -> Any:
    """Keeps the scores in the cache, as Tadpole does."""
    starts = range(0, len(items), ITEMS_PER_CHUNK)
    parts = [(queries @ items[start : start + ITEMS_PER_CHUNK].T).topk(K) for start in starts]
    scores, places = t.cat([part.values for part in parts], 1).topk(K)
    indices = t.cat([part.indices + start for part, start in zip(parts, starts, strict=True)], 1)
    return scores, indices.gather(1, places)


def torch_gathered(t: Any, queries: Any, items: Any, mask: Any) -> Any:
    allowed = mask.nonzero()[:, 0]
    scores, places = (queries @ items.index_select(0, allowed).T).topk(K)
    return scores, allowed[places]


TORCH_UNMASKED = [
    Spelling("matmul, topk", lambda t, q, items: (q @ items.T).topk(K)),
    Spelling("matmul by items, topk", lambda t, q, items: (items @ q.T).T.topk(K)),
    Spelling("matmul and topk in chunks", torch_in_chunks),
]
TORCH_MASKED = [
    Spelling("matmul, masked_fill, topk", lambda t, q, x, m: (q @ x.T).masked_fill_(~m, -np.inf).topk(K)),
    Spelling("index_select, matmul, topk", torch_gathered),
]


class Faiss:
    """Building the index and the selector's bitmap is not timed."""

    name = "Faiss"
    version = f"{faiss.__version__} ({faiss.get_compile_options().strip()})"

    def __init__(self, threads: int) -> None:
        faiss.omp_set_num_threads(threads)

    def contenders(self, case: Case) -> list[Contender]:
        queries, items, mask = (case.inputs.get(name) for name in ("queries", "items", "mask"))
        index = faiss.IndexFlatIP(DEPTH)
        index.add(items)
        ways: dict[str, Callable[[], Any]] = {"IndexFlatIP": partial(index.search, queries, K)}
        if mask is not None and items is not None:
            selector = faiss.IDSelectorBitmap(np.packbits(mask, bitorder="little"))
            params = faiss.SearchParameters(sel=selector)

            def gathered() -> tuple[Array, Array]:
                allowed = np.flatnonzero(mask)
                scores, places = faiss.knn(queries, items.take(allowed, 0), K, faiss.METRIC_INNER_PRODUCT)
                return scores, allowed[places]

            ways = {
                "IDSelectorBitmap": partial(index.search, queries, K, params=params),
                "take, knn": gathered,
            }

        def with_threshold(threshold: int, way: Callable[[], Any]) -> Any:
            faiss.cvar.distance_compute_blas_threshold = threshold  # smaller batches use Faiss's own loops
            return way()

        calls = {
            f"{name}, {kernel}": partial(with_threshold, threshold, way)
            for name, way in ways.items()
            for kernel, threshold in (("BLAS allowed", 0), ("own kernel", 2**31 - 1))
        }
        return [Contender(name, call, call) for name, call in calls.items()]


def exact_normals(rng: np.random.Generator, rows: int) -> Array:
    """Multiples of 1/32, whose inner products are exact in any order."""
    return np.round(32 * rng.standard_normal((rows, DEPTH), np.float32)) / np.float32(32)


def search_case(queries: Array, items: Array, mask: Array | None) -> Case:
    scores = queries @ items.T
    if mask is not None:
        scores[:, ~mask] = -np.inf
    indices = np.argsort(-scores, axis=1, kind="stable")[:, :K].copy()
    best = np.take_along_axis(scores, indices, 1)

    def equal_but_for_ties(found: Sequence[Array]) -> bool:
        return np.array_equal(found[0], best) and np.array_equal(
            np.take_along_axis(scores, found[1], 1), best
        )

    return Case(
        inputs={"queries": queries, "items": items} | ({} if mask is None else {"mask": mask}),
        tadpole=lambda queries, items, mask=None: tadpole.matmul_top_k(queries, items, K, mask=mask),
        expected=[best, indices],
        torch=TORCH_UNMASKED if mask is None else TORCH_MASKED,
        accepts_from_peer=equal_but_for_ties,
    )


def first_match(pattern: str, action: Callable[[], object]) -> str:
    """The pattern's group in what native code writes to standard output during the action."""
    sys.stdout.flush()
    with tempfile.TemporaryFile("w+") as capture:
        original = os.dup(1)
        os.dup2(capture.fileno(), 1)
        try:
            action()
        finally:
            os.dup2(original, 1)
            os.close(original)
        capture.seek(0)
        match = re.search(pattern, capture.read())
    return match[1] if match else "unknown"


def faiss_kernel() -> str:
    for pool in threadpoolctl.threadpool_info():
        if pool["user_api"] == "blas" and "faiss" in pool["filepath"]:
            return f"{pool['internal_api']} {pool['version']}, kernel {pool.get('architecture')}"
    return "unknown"


def torch_kernel() -> str:
    if not torch.backends.mkl.is_available():
        return "not MKL: see torch.__config__.show()"

    def multiply() -> None:
        with torch.backends.mkl.verbose(torch.backends.mkl.VERBOSE_ON):
            torch.ones(QUERIES, DEPTH) @ torch.ones(DEPTH, QUERIES)

    return first_match(r"MKL_VERBOSE (.*processors)", multiply)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run.sh search", description=__doc__)
    add_threads_option(parser)
    options = parser.parse_args()

    threads = options.threads
    parties: list[Party] = [Tadpole(threads), Faiss(threads), PyTorch(threads)]
    rng = np.random.default_rng(0)
    queries, items = exact_normals(rng, QUERIES), exact_normals(rng, ITEMS)
    cases = {
        "none": search_case(queries, items, None),
        f"{ALLOWED_SHARE:.0%} allowed": search_case(queries, items, rng.random(ITEMS) < ALLOWED_SHARE),
    }

    print(
        f"{QUERIES} queries, {ITEMS} x {DEPTH} items, k={K}; CPU: {report.cpu_name()}; Threads: {threads}\n"
    )
    kernels = [TADPOLE_KERNEL, faiss_kernel(), torch_kernel()]
    for party, kernel in zip(parties, kernels, strict=True):
        print(f"- {party.name} {party.version}: {kernel}")
    print("\n| Mask | Party | Fastest spelling | ms | Time / Tadpole's |\n| --- | --- | --- | --- | --- |")
    gc.disable()  # a collection must not land in someone's turn
    for name, case in cases.items():
        timings = measure(case, parties, ROUNDS)
        for party_name, timing in timings.items():
            ratio = timing.ms / timings[Tadpole.name].ms
            print(report.table_line([name, party_name, timing.spelling, f"{timing.ms:.1f}", f"{ratio:.2f}"]))


if __name__ == "__main__":
    exit_on_failure(main)
