"""The search jobs. The data are whole numbers of 128ths, or integers, so that sums are exact in any order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import tadpole

from ..case import Array, Case
from ..options import SEED
from ..own import PlainRead
from .family import Family
from .peers import REWORKED
from .search_peers import (
    CHUNK,
    K,
    Search,
    faiss_calls,
    numkong_calls,
    numpy_calls,
    reworked_calls,
    torch_calls,
    xla_programs,
)

DIMENSIONS, CODE_BYTES = 384, 128
PEERS = ["NumPy", "PyTorch", "Faiss", "XLA", "NumKong"]


def random_search(dtype: str, queries: int, items: int, allowed: float | None) -> Search:
    rng = np.random.default_rng(SEED)
    shape = (queries + items, CODE_BYTES if dtype == "uint8" else DIMENSIONS)
    codes = rng.integers(2**64, size=shape[0] * shape[1] // 8, dtype=np.uint64).view(np.uint8).reshape(shape)
    if dtype in ("int8", "uint8"):
        rows = codes.view(dtype)
    else:
        rows = (np.arange(-128, 128) / 128).astype(dtype)[codes]
    return Search(rows[:queries], rows[queries:], None if allowed is None else rng.random(items) < allowed)


def exact_scores(search: Search) -> Array:
    queries, items = search.queries, search.items
    if search.hamming:
        differing = [np.bitwise_count(items.view(np.uint64) ^ query) for query in queries.view(np.uint64)]
        return np.array([counts.sum(1, np.float32) for counts in differing])
    chunks = np.array_split(items, len(items) // CHUNK)
    scores = np.hstack(
        [queries.astype(np.float32) @ chunk.astype(np.float32, copy=False).T for chunk in chunks]
    )
    return scores if search.mask is None else np.where(search.mask, scores, np.float32(-np.inf))


def nearest(search: Search) -> Callable[..., Any]:
    if search.mask is not None:
        return partial(tadpole.nearest, k=K, mask=np.packbits(search.mask, bitorder="little"), packed=True)
    return partial(tadpole.nearest, k=K, metric="hamming" if search.hamming else "dot")


def matmul_top_k(search: Search) -> Callable[..., Any]:
    return partial(tadpole.matmul_top_k, k=K, mask=search.mask)


def searching(
    threads: int,
    dtype: str,
    queries: int = 1,
    items: int = 400_000,
    allowed: float | None = None,
    op: Callable[[Search], Callable[..., Any]] = nearest,
) -> Case:
    search = random_search(dtype, queries, items, allowed)
    scores = exact_scores(search)
    best, indices = search.best(scores)

    def equal_but_for_ties(found: Sequence[Array]) -> bool:
        tolerance = 1e-3 if dtype == "float16" else 0  # PyTorch rounds such scores to float16
        claimed, true = found[0], np.take_along_axis(scores, found[1], 1)
        distinct = bool(np.diff(np.sort(found[1])).all())
        return distinct and all(np.allclose(x, best, tolerance, 0) for x in (claimed, true))

    return Case(
        inputs={"queries": search.queries, "items": search.items},
        tadpole=op(search),
        expected=[best, indices],
        accepts_from_peer=equal_but_for_ties,
        bytes_read=None if search.mask is None else int(search.mask.sum()) * search.items[0].nbytes,
        xla=xla_programs(search),
        prepared={
            "NumPy": partial(numpy_calls, search),
            "PyTorch": partial(torch_calls, search),
            "Faiss": partial(faiss_calls, search),
            "NumKong": partial(numkong_calls, search),
            REWORKED: partial(reworked_calls, search, threads),
        },
    )


SEARCH = Family(
    {
        "search_f32": partial(searching, dtype="float32"),
        "search_filtered": partial(searching, dtype="float32", allowed=0.1),
        "search_f16": partial(searching, dtype="float16"),
        "search_int8": partial(searching, dtype="int8"),
        "search_int8_batch": partial(searching, dtype="int8", queries=64),
        "search_hamming": partial(searching, dtype="uint8", items=10**6),
    },
    PEERS,
    PlainRead,
)

batch = partial(searching, dtype="float32", queries=64, items=200_000, op=matmul_top_k)
MATMUL = Family(
    {"matmul_top_k": batch, "matmul_top_k_filtered": partial(batch, allowed=0.1)}, PEERS[:-1], PlainRead
)
