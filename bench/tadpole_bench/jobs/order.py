"""The jobs that sort, count, bisect and suppress. A peer's sort need not be stable."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import tadpole
import torch

from ..case import Array, Calls, Case, Graph, Program
from ..options import SEED
from ..own import PlainCopy
from ..suppression import suppression
from .family import Family
from .peers import REWORKED, in_pool, split

LENGTH = 2**21
EDGES = 65_536


def series(x: Array) -> Any:
    from polars import Series  # here, because Polars fixes its number of threads when it is imported

    return Series("x", x)


def by_parts(threads: int, x: Array, name: str, call: Callable[[Array], Array]) -> Callable[[], Calls]:
    def reworked() -> Calls:
        parts = [{name: partial(call, x[part])} for part in split(len(x), threads)]
        return in_pool("NumPy", parts, np.concatenate)

    return reworked if threads > 1 else dict


def sorting(threads: int) -> Case:
    x = np.random.default_rng(SEED).standard_normal(LENGTH, np.float32)
    return Case(
        inputs={"x": x},
        tadpole=lambda x: tadpole.sort(x),
        expected=[np.sort(x, kind="stable")],
        prepared={
            "NumPy": lambda: {"sort": partial(np.sort, x)},
            "PyTorch": lambda: {"sort": lambda: torch.from_numpy(x).sort().values},
            "Polars": lambda: {"sort": series(x).sort},
        },
    )


def arg_sorting(threads: int, shape: Sequence[int]) -> Case:
    x = np.random.default_rng(SEED).standard_normal(shape, np.float32)
    ascending, places = np.sort(x), np.arange(shape[-1])

    def puts_in_order(found: Sequence[Array]) -> bool:
        order = found[0].astype(np.int64)
        return bool(
            (np.take_along_axis(x, order, -1) == ascending).all() and (np.sort(order) == places).all()
        )

    def polars_calls() -> Calls:
        return {"arg_sort": series(x).arg_sort} if x.ndim == 1 else {}

    top_k = f"k = Constant<value_ints = [{shape[-1]}]>() values, out0 = TopK<largest = 0>(x, k)"
    return Case(
        inputs={"x": x},
        tadpole=lambda x: tadpole.argsort(x),
        expected=[np.argsort(x, kind="stable")],
        accepts_from_peer=puts_in_order,
        onnx=[Graph("TopK", top_k)],
        prepared={
            "NumPy": lambda: {"argsort": x.argsort},
            "PyTorch": lambda: {"argsort": torch.from_numpy(x).argsort},
            "Polars": polars_calls,
            REWORKED: by_parts(threads, x, "argsort", np.argsort) if x.ndim > 1 else dict,
        },
    )


def counting(threads: int) -> Case:
    x = np.random.default_rng(SEED).zipf(1.3, LENGTH)
    values, first, inverse, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)

    def by_bisection() -> Any:
        distinct, repeats = np.unique(x, return_counts=True)
        return distinct, distinct.searchsorted(x), repeats

    def same_but_for_first(found: Sequence[Array]) -> bool:
        return all(map(np.array_equal, [found[0], *found[-2:]], [values, inverse, counts]))

    wanted: dict[str, Any] = {"return_inverse": True, "return_counts": True}
    return Case(
        inputs={"x": x},
        tadpole=lambda x: tadpole.unique(x),
        expected=[values, first, inverse, counts],
        accepts_from_peer=same_but_for_first,
        onnx=[Graph("Unique", "out0, out1, out2, out3 = Unique(x)")],
        prepared={
            "NumPy": lambda: {
                "unique": partial(np.unique, x, **wanted),
                "unique, searchsorted": by_bisection,
            },
            "PyTorch": lambda: {"unique": partial(torch.unique, torch.from_numpy(x), **wanted)},
        },
    )


def bisecting(threads: int) -> Case:
    def xla_search(method: str) -> Program:
        return Program(f"searchsorted by {method}", lambda _, edges, x: edges.searchsorted(x, method=method))

    rng = np.random.default_rng(SEED)
    edges, x = np.sort(rng.standard_normal(EDGES, np.float32)), rng.standard_normal(LENGTH, np.float32)
    expected = edges.searchsorted(x)
    return Case(
        inputs={"sorted": edges, "values": x},
        tadpole=lambda edges, x: tadpole.searchsorted(edges, x),
        expected=[expected],
        accepts_from_peer=lambda found: np.array_equal(found[0], expected),  # Polars and XLA give 32 bits
        xla=[xla_search("scan"), xla_search("scan_unrolled")],
        prepared={
            "NumPy": lambda: {"searchsorted": partial(edges.searchsorted, x)},
            "PyTorch": lambda: {
                "searchsorted": partial(torch.searchsorted, *map(torch.from_numpy, (edges, x)))
            },
            "Polars": lambda: {"search_sorted": partial(series(edges).search_sorted, series(x), "left")},
            REWORKED: by_parts(threads, x, "searchsorted", edges.searchsorted),
        },
    )


ORDER = Family(
    {
        "order_sort": sorting,
        "order_argsort": partial(arg_sorting, shape=[LENGTH]),
        "order_argsort_rows": partial(arg_sorting, shape=[LENGTH // 128, 128]),
        "order_unique": counting,
        "order_searchsorted": bisecting,
        "order_nms": lambda _: suppression(count=8_400, classes=80, share_above=0.007),
    },
    ["NumPy", "PyTorch", "Polars", "ONNX Runtime", "XLA"],
    PlainCopy,
)
