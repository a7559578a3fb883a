"""How each peer spells a search. A spelling gives the K best scores of each query, and their indices."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import faiss
import numkong
import numpy as np
import torch

from ..case import Array, Calls, Program
from .peers import in_pool, split

K = 10
CHUNK = 8192  # items whose scores stay in the cache


@dataclass(frozen=True)
class Search:
    """By Hamming distance if the items are uint8, and otherwise by inner product."""

    queries: Array
    items: Array
    mask: Array | None = None

    @property
    def hamming(self) -> bool:
        return bool(self.items.dtype == np.uint8)

    def best(self, scores: Any) -> tuple[Array, Array]:
        """Only what is as good as the first chunk's Kth is sorted, which is faster than argpartition."""
        scores = np.asarray(scores)
        indices = np.empty((len(scores), K), np.int64)
        for row, found in zip(scores, indices, strict=True):
            if self.hamming:
                places = np.flatnonzero(row <= np.partition(row[:CHUNK], K)[K])
                found[:] = places[row[places].argsort(kind="stable")[:K]]
            else:
                places = np.flatnonzero(row >= np.partition(row[:CHUNK], -K)[-K])
                found[:] = places[(-row[places]).argsort(kind="stable")[:K]]
        return np.take_along_axis(scores, indices, 1), indices


def numpy_calls(search: Search) -> Calls:
    queries, items, mask = search.queries, search.items, search.mask
    if items.dtype != np.float32:
        return {}  # BLAS has no narrower type
    if mask is None:
        return {"matmul": lambda: search.best(queries @ items.T)}

    def gathered() -> Any:
        allowed = np.flatnonzero(mask)
        chunks = np.array_split(allowed, len(allowed) // 256)
        scores, places = search.best(np.hstack([queries @ items.take(chunk, 0).T for chunk in chunks]))
        return scores, allowed[places]

    return {"take and matmul in chunks": gathered}


def torch_calls(search: Search) -> Calls:
    # Without VNNI, PyTorch's int8 product is a scalar loop that takes many seconds for a batch.
    if search.hamming or (
        search.items.dtype == np.int8 and not torch.cpu.get_capabilities().get("avx512_vnni")
    ):
        return {}
    queries, items = torch.from_numpy(search.queries), torch.from_numpy(search.items)
    multiply = torch._int_mm if items.dtype == torch.int8 else torch.mm

    def in_chunks() -> Any:
        starts = range(0, len(items), CHUNK)
        parts = [multiply(queries, items[start : start + CHUNK].T).topk(K) for start in starts]
        scores, places = torch.cat([part.values for part in parts], 1).topk(K)
        indices = torch.cat([part.indices + start for part, start in zip(parts, starts, strict=True)], 1)
        return scores, indices.gather(1, places)

    def gathered(mask: Any) -> Any:
        allowed = mask.nonzero()[:, 0]
        scores, places = multiply(queries, items.index_select(0, allowed).T).topk(K)
        return scores, allowed[places]

    if search.mask is not None:
        return {"index_select, mm, topk": partial(gathered, torch.from_numpy(search.mask))}
    calls = {"mm, topk": lambda: multiply(queries, items.T).topk(K)}
    if len(queries) > 1:
        return {**calls, "mm and topk in chunks": in_chunks}
    if items.is_floating_point():
        calls["mv"] = lambda: search.best(items.mv(queries[0]).float()[None])
    return calls


def faiss_calls(search: Search) -> Calls:
    items, dimensions = search.items, search.items.shape[1]
    if search.hamming:
        index = faiss.IndexBinaryFlat(8 * dimensions)
        index.add(items)
        return {"IndexBinaryFlat": partial(index.search, search.queries, K)}

    queries = search.queries.astype(np.float32)
    if items.dtype != np.float32:
        signed = items.dtype == np.int8
        kind = faiss.ScalarQuantizer.QT_8bit_direct_signed if signed else faiss.ScalarQuantizer.QT_fp16
        index = faiss.IndexScalarQuantizer(dimensions, kind, faiss.METRIC_INNER_PRODUCT)
        index.add_sa_codes(items.view(np.uint8) ^ 0x80 if signed else items.view(np.uint8))
        return {"IndexScalarQuantizer": partial(index.search, queries, K)}

    index = faiss.IndexFlatIP(dimensions)
    index.add(items)

    def gathered(mask: Array) -> Any:
        allowed = np.flatnonzero(mask)
        scores, places = faiss.knn(queries, items.take(allowed, 0), K, faiss.METRIC_INNER_PRODUCT)
        return scores, allowed[places]

    def with_threshold(threshold: int, call: Callable[[], Any]) -> Any:
        faiss.cvar.distance_compute_blas_threshold = threshold  # smaller batches use Faiss's own loops
        return call()

    calls: Calls = {"IndexFlatIP": partial(index.search, queries, K)}
    if search.mask is not None:
        params = faiss.SearchParameters(
            sel=faiss.IDSelectorBitmap(np.packbits(search.mask, bitorder="little"))
        )
        calls = {
            "IDSelectorBitmap": partial(index.search, queries, K, params=params),
            "take, knn": partial(gathered, search.mask),
        }
    return {
        f"{name}, {kernel}": partial(with_threshold, threshold, call)
        for name, call in calls.items()
        for kernel, threshold in (("BLAS allowed", 0), ("own kernel", 2**31 - 1))
    }


def numkong_calls(search: Search) -> Calls:
    queries, items = search.queries, search.items
    if search.mask is not None:
        return {}
    pack = numkong.hammings_pack if search.hamming else numkong.dots_pack
    multiply = numkong.hammings_packed if search.hamming else numkong.dots_packed
    packed = pack(items)
    calls = {"packed items": lambda: search.best(multiply(queries, packed))}
    if len(queries) == 1:
        metric = {"metric": "hamming", "dtype": "uint1"} if search.hamming else {"metric": "dot"}
        calls["cdist"] = lambda: search.best(numkong.cdist(queries, items, **metric))
    return calls


def xla_programs(search: Search) -> list[Program]:
    wide = "int32" if search.items.dtype == np.int8 else "float32"

    def by_product(jax: Any, queries: Any, items: Any) -> Any:
        scores = jax.numpy.matmul(queries, items.T, preferred_element_type=wide)
        return jax.lax.top_k(scores.astype("float32"), K)

    def by_sum(jax: Any, queries: Any, items: Any) -> Any:
        scores = (queries.astype(wide) * items.astype(wide)).sum(1, wide)
        return jax.lax.top_k(scores.astype("float32")[None], K)

    def by_bit_count(jax: Any, queries: Any, items: Any) -> Any:
        distances = jax.lax.population_count(queries ^ items).sum(1).astype("float32")
        scores, indices = jax.lax.top_k(-distances[None], K)
        return -scores, indices

    def among_allowed(find: Program, mask: Array) -> Program:
        def run(jax: Any, queries: Any, items: Any, bools: Any) -> Any:
            (allowed,) = bools.nonzero(size=int(mask.sum()))
            scores, places = find.run(jax, queries, items.at[allowed].get(mode="promise_in_bounds"))
            return scores, allowed[places]

        return Program(f"nonzero, take, {find.name}", run, inputs={**operands, "mask": mask})

    operands = {"queries": search.queries, "items": search.items}
    if search.hamming:
        words = {name: x.view(np.uint64) for name, x in operands.items()}
        return [Program("population_count, top_k", by_bit_count, inputs=words)]
    programs = [Program("matmul, top_k", by_product)]
    if len(search.queries) == 1:
        programs.append(Program("multiply, sum, top_k", by_sum))
    return programs if search.mask is None else [among_allowed(each, search.mask) for each in programs]


def reworked_calls(search: Search, threads: int) -> Calls:
    calls: dict[str, Callable[[], Any]] = {}
    if len(search.queries) > 1 and search.items.dtype == np.int8:
        wide = Search(search.queries.astype(np.float32), search.items.astype(np.float32))
        calls |= {f"PyTorch {name}, on float32": call for name, call in torch_calls(wide).items()}
    if threads == 1:
        return calls

    parts = split(len(search.items), threads)
    shards = [
        replace(search, items=search.items[part], mask=None if search.mask is None else search.mask[part])
        for part in parts
    ]

    def merge(found: list[Any]) -> Any:
        scores, places = search.best(np.hstack([scores for scores, _ in found]))
        indices = np.hstack([indices + part.start for (_, indices), part in zip(found, parts, strict=True)])
        return scores, np.take_along_axis(indices, places, 1)

    if len(search.queries) == 1:  # Faiss gives the queries of a batch to its own threads
        calls |= in_pool("Faiss", [faiss_calls(shard) for shard in shards], merge)
    if search.items.dtype != np.float32:  # NumKong sums float32 in float64, far behind BLAS
        calls |= in_pool("NumKong", [numkong_calls(shard) for shard in shards], merge)
    return calls
