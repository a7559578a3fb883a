"""The jobs that sort, count, bisect and suppress. A peer's sort need not be stable."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import tadpole
import torch

from ..case import Array, Calls, Case, Graph
from ..options import SEED
from ..own import PlainCopy
from .family import Family
from .peers import REWORKED, in_pool, split

LENGTH = 2**21
EDGES = 65_536
BOXES, CLASSES, SHARE_ABOVE, MAX_OUTPUT, IOU_THRESHOLD = 8_400, 80, 0.007, 100, 0.5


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
    rng = np.random.default_rng(SEED)
    edges, x = np.sort(rng.standard_normal(EDGES, np.float32)), rng.standard_normal(LENGTH, np.float32)
    expected = edges.searchsorted(x)
    return Case(
        inputs={"sorted": edges, "values": x},
        tadpole=lambda edges, x: tadpole.searchsorted(edges, x),
        expected=[expected],
        accepts_from_peer=lambda found: np.array_equal(found[0], expected),  # Polars gives uint32
        prepared={
            "NumPy": lambda: {"searchsorted": partial(edges.searchsorted, x)},
            "PyTorch": lambda: {
                "searchsorted": partial(torch.searchsorted, *map(torch.from_numpy, (edges, x)))
            },
            "Polars": lambda: {"search_sorted": partial(series(edges).search_sorted, series(x), "left")},
            REWORKED: by_parts(threads, x, "searchsorted", edges.searchsorted),
        },
    )


def numpy_suppression(boxes: Array, scores: Array, threshold: Array) -> Array:
    """For one image, whose boxes have their lower corners first."""
    selected = []
    for label, row in enumerate(scores):
        left = np.flatnonzero(row > threshold)
        left = left[np.argsort(-row[left], kind="stable")]
        low, high = boxes[left, :2], boxes[left, 2:]
        shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(-1)
        areas = (high - low).prod(-1)
        overlaps = shared / (areas[:, None] + areas - shared) > IOU_THRESHOLD
        dropped = np.zeros(len(left), bool)
        for rank in range(len(left)):
            if not dropped[rank]:
                dropped[rank + 1 :] |= overlaps[rank, rank + 1 :]
        selected += [(0, label, box) for box in left[~dropped][:MAX_OUTPUT]]
    return np.array(selected)


def suppressing(threads: int) -> Case:
    rng = np.random.default_rng(SEED)
    corners, sizes = (
        500 * rng.random((1, BOXES, 2), np.float32),
        20 + 180 * rng.random((1, BOXES, 2), np.float32),
    )
    boxes, scores = (
        np.concatenate([corners, corners + sizes], -1),
        rng.random((1, CLASSES, BOXES), np.float32),
    )
    threshold = np.array([1 - SHARE_ABOVE], np.float32)
    nodes = f"""most = Constant<value_ints = [{MAX_OUTPUT}]>()
        iou = Constant<value_floats = [{IOU_THRESHOLD}]>()
        out0 = NonMaxSuppression(boxes, scores, most, iou, threshold)"""
    by_matrix = partial(numpy_suppression, boxes[0], scores[0], threshold)
    return Case(
        inputs={"boxes": boxes, "scores": scores, "threshold": threshold},
        tadpole=lambda b, s, least: tadpole.non_max_suppression(b, s, MAX_OUTPUT, IOU_THRESHOLD, least),
        expected=[by_matrix()],
        onnx=[Graph("NonMaxSuppression", nodes)],
        prepared={"NumPy": lambda: {"a matrix of overlaps for each class": by_matrix}},
    )


ORDER = Family(
    {
        "order_sort": sorting,
        "order_argsort": partial(arg_sorting, shape=[LENGTH]),
        "order_argsort_rows": partial(arg_sorting, shape=[LENGTH // 128, 128]),
        "order_unique": counting,
        "order_searchsorted": bisecting,
        "order_nms": suppressing,
    },
    ["NumPy", "PyTorch", "Polars", "ONNX Runtime"],
    PlainCopy,
)
