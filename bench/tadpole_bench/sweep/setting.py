"""A point of the sweep, and its random operands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from ..case import Array, Case, Graph, Spelling

POOL_SIZE = 2**22 + 1  # longer operands repeat it


@dataclass(frozen=True)
class Setting:
    size: int = 2**20  # elements of the main operand
    width: int = 256  # its last axis
    dtype: str = "float32"
    layout: str = "dense"
    density: float = 0.5
    k: int = 8
    order: str = "random"

    @property
    def shape(self) -> tuple[int, int]:
        width = min(self.width, self.size)
        return self.size // width, width

    def label(self) -> str:
        changed = [field.name for field in fields(self) if getattr(self, field.name) != field.default]
        return " ".join(f"{name}={getattr(self, name)}" for name in changed) or "base"


def vary(**choices: Iterable[Any]) -> list[Setting]:
    return [
        replace(Setting(), **dict(zip(choices, values, strict=True))) for values in product(*choices.values())
    ]


TYPES = ("uint8", "int16", "float16", "int32", "float32", "int64", "float64")
WIDTHS = (1, 2, 3, 4, 7, 8, 16, 33, 64, 100, 256, 1024)
USUAL = [
    *vary(size=[10**power for power in range(9)]),
    *vary(dtype=TYPES),
    *vary(width=WIDTHS),
    *vary(width=(3, 16), dtype=("uint8", "float16", "float64")),
    *vary(width=(3, 256), layout=("transposed", "strided")),
]
MASKED = [*USUAL, *vary(density=(0, 0.001, 0.05, 0.95, 1))]


@dataclass(frozen=True)
class Family:
    build: Callable[[Setting], Case]
    settings: Sequence[Setting]


@cache
def pool(dtype: str) -> Array:
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.standard_normal(POOL_SIZE, np.float32).astype(dtype)
    return rng.integers(0, np.iinfo(dtype).max, POOL_SIZE, np.dtype(dtype))


def plain(dtype: str, *shape: int) -> Array:
    return np.resize(pool(dtype)[: int(np.prod(shape))], shape)


def other(setting: Setting) -> Array:
    """A dense operand that differs from the main one."""
    return np.resize(pool(setting.dtype)[: -setting.size - 1 : -1], setting.shape)


def values(setting: Setting) -> Array:
    rows, width = setting.shape
    if setting.layout == "transposed":
        return plain(setting.dtype, width, rows).T
    if setting.layout == "strided":
        return plain(setting.dtype, rows, 2 * width)[:, ::2]
    return plain(setting.dtype, rows, width)


def truths(setting: Setting, *shape: int) -> Array:
    return plain("int32", *shape) < setting.density * 2**31


def indices(bound: int, *shape: int) -> Array:
    return np.random.default_rng(0).integers(0, bound, shape)


Runs = Callable[..., Any] | Sequence[Callable[..., Any]]


def case(
    inputs: dict[str, Array],
    tadpole: Callable[..., Any],
    numpy: Runs,
    torch: Runs,
    onnx: str = "",
    expected: Sequence[Array] = (),
) -> Case:
    """The first NumPy spelling gives the right result, unless `expected` does."""

    def spellings(runs: Runs) -> list[Spelling]:
        return [Spelling(f"#{n + 1}", run) for n, run in enumerate([runs] if callable(runs) else runs)]

    expected = expected or [np.asarray(spellings(numpy)[0].run(np, *inputs.values()))]
    graphs = [Graph("#1", onnx)] if onnx else []
    return Case(inputs, tadpole, expected, spellings(numpy), spellings(torch), graphs)
