"""Ops that sort, count, bisect and suppress. A peer's sort need not be stable, and XLA's is left out."""

from functools import partial
from typing import Any

import numpy as np
import tadpole

from ..case import Case
from ..suppression import suppression
from .setting import MODEST, ORDERS, TIES, TYPES, Family, Setting, case, ordered, other, values, vary

LONG_ROW = 2**20
SORTED = [
    *MODEST,
    *vary(width=(2**12, 2**16)),
    *vary(width=[LONG_ROW], dtype=TYPES),
    *vary(width=(16, 256, LONG_ROW), order=(*ORDERS, *TIES)),
]


def sort(setting: Setting, axis: int) -> Case:
    x = ordered(setting, axis)
    return case(
        {"x": x},
        lambda x: tadpole.sort(x, axis=axis),
        [
            lambda lib, x: lib.sort(x, axis),
            *([lambda lib, x: lib.sort(x, axis, "stable")] if likes_stable(setting) else []),
        ],
        lambda _, x: x.sort(axis),
        expected=[np.sort(x, axis, "stable")],
        xla=(),
    )


def argsort(setting: Setting, axis: int) -> Case:
    x = ordered(setting, axis)
    return case(
        {"x": x},
        lambda x: tadpole.argsort(x, axis=axis),
        [
            lambda _, x: x.argsort(axis),
            *([lambda _, x: x.argsort(axis, "stable")] if likes_stable(setting) else []),
        ],
        lambda _, x: x.argsort(axis),
        expected=[x.argsort(axis, "stable")],
        xla=(),
    )


def likes_stable(setting: Setting) -> bool:
    """NumPy's stable sort counts narrow integers, and finds runs."""
    return setting.order != "random" or setting.dtype in ("uint8", "int16")


def unique(setting: Setting) -> Case:
    x = ordered(setting, 1)
    return case(
        {"x": x},
        tadpole.unique,
        lambda lib, x: lib.unique(x, return_inverse=True, return_counts=True),
        lambda _, x: x.unique(return_inverse=True, return_counts=True),
        expected=np.unique(x, return_index=True, return_inverse=True, return_counts=True),
        xla=(),
    )


def searchsorted(setting: Setting) -> Case:
    """One row of `width` serves all the values."""

    def search(lib: Any, edges: Any, x: Any) -> Any:
        return lib.searchsorted(edges, x)

    edges = np.sort(other(Setting(setting.width, setting.width, setting.dtype))[0])
    return case({"edges": edges, "x": ordered(setting, 1)}, tadpole.searchsorted, search, search)


def searchsorted_rows(setting: Setting) -> Case:
    """Each row serves k values of its own."""

    def by_counting(_: Any, edges: Any, x: Any) -> Any:
        return (edges[:, None] < x[..., None]).sum(-1)

    inputs = {"edges": np.sort(values(setting)), "x": other(setting)[:, : setting.k].copy()}
    return case(inputs, tadpole.searchsorted, by_counting, lambda lib, edges, x: lib.searchsorted(edges, x))


def non_max_suppression(setting: Setting) -> Case:
    boxes, classes = setting.shape
    return suppression(boxes, classes, setting.density)


FAMILIES = {
    "sort_1": Family(partial(sort, axis=1), SORTED),
    "sort_0": Family(partial(sort, axis=0), [*vary(width=(3, 16, 256, 2**14, 2**18)), *vary(dtype=TYPES)]),
    "argsort_1": Family(partial(argsort, axis=1), SORTED),
    "argsort_0": Family(partial(argsort, axis=0), vary(width=(3, 16, 256, 2**14, 2**18))),
    "unique": Family(
        unique,
        [
            *vary(size=[10**power for power in range(8)]),
            *vary(dtype=TYPES),
            *vary(width=[LONG_ROW], order=(*ORDERS, *TIES)),
        ],
    ),
    "searchsorted": Family(
        searchsorted,
        [
            *vary(size=[10**power for power in range(8)]),
            *vary(dtype=TYPES),
            *vary(width=(1, 4, 16, 2**14)),
            *vary(width=[LONG_ROW], size=(1, 100, 10**4, 2**20)),
            *vary(width=[LONG_ROW], order=ORDERS),
        ],
    ),
    "searchsorted_rows": Family(searchsorted_rows, vary(width=(4, 64, 1024, 2**16), k=(1, 8))),
    "non_max_suppression": Family(
        non_max_suppression,
        [
            *vary(size=(10, 100, 1000), width=[1], density=(0.1, 1)),
            *vary(size=[10**5], width=(1, 4, 80), density=(0, 0.01)),
            *vary(size=[10**4], width=[80], density=[1]),
        ],
    ),
}
