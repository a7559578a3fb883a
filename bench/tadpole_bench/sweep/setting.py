"""A point of the sweep, and its random operands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import product
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from ..case import Array, Case, Graph, Program, Spelling

POOL_SIZE = 2**22 + 1  # longer operands repeat it
TOLERANCES = {"float16": 2e-3, "float32": 1e-4, "float64": 1e-10}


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

    @property
    def is_float(self) -> bool:
        return self.dtype in TOLERANCES

    def grown(self, factor: int) -> Self:
        return replace(self, size=factor * self.size)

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
MODEST = [setting for setting in USUAL if setting.size <= 10**7]  # where the peers or the check are slow
ORDERS = ("ascending", "descending", "equal")
TIES = ("mostly_zero", "mostly_lowest", "few_values")


class AnySetting(Protocol):
    @property
    def size(self) -> int: ...

    def grown(self, factor: int) -> Self: ...

    def label(self) -> str: ...


S = TypeVar("S", bound=AnySetting)


@dataclass(frozen=True)
class Family(Generic[S]):
    build: Callable[[S], Case]
    settings: Sequence[S]
    uses_blas: bool = False  # then NumPy has threads, which spin on after a call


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


def ordered(setting: Setting, axis: int) -> Array:
    x = values(setting)
    if setting.order == "equal":
        x[...] = 1
    elif setting.order == "few_values":
        x[...] = indices(4, *x.shape)
    elif setting.order == "mostly_zero":
        x[indices(50, *x.shape) > 0] = 0
    elif setting.order == "mostly_lowest":
        x[indices(10, *x.shape) > 0] = -np.inf if setting.is_float else np.iinfo(x.dtype).min
    elif setting.order != "random":
        x.sort(axis)
    return np.flip(x, axis).copy() if setting.order == "descending" else x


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
    xla: Runs | None = None,
) -> Case:
    """The first NumPy spelling gives the right result, unless `expected` does. It is also XLA's by default.

    A spelling for XLA takes jax.numpy. XLA has no strides, so it sits out if an input is not in C order.
    """

    def program(spelling: Spelling) -> Program:
        return Program(spelling.name, lambda jax, *arrays: spelling.run(jax.numpy, *arrays))

    def spellings(runs: Runs) -> list[Spelling]:
        return [Spelling(f"#{n + 1}", run) for n, run in enumerate([runs] if callable(runs) else runs)]

    expected = expected or [np.asarray(spellings(numpy)[0].run(np, *inputs.values()))]
    graphs = [Graph("#1", onnx)] if onnx else []
    is_dense = all(x.flags.c_contiguous for x in inputs.values())
    programs = [program(s) for s in (spellings(numpy)[:1] if xla is None else spellings(xla)) if is_dense]
    return Case(inputs, tadpole, expected, spellings(numpy), spellings(torch), graphs, programs)


def close_case(
    inputs: dict[str, Array], tadpole: Callable[..., Any], numpy: Callable[..., Any], torch: Runs, onnx: str
) -> Case:
    """Floats must be near the result in float64, relative to its largest element."""

    def is_close(found: Sequence[Array]) -> bool:
        bound = TOLERANCES[expected.dtype.name] * max(1, abs(exact).max())
        alike = (found[0].dtype, found[0].shape) == (expected.dtype, expected.shape)
        return alike and bool(abs(found[0] - exact).max() <= bound)

    first = next(iter(inputs.values()))
    exact = np.asarray(
        numpy(np, *(x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs.values()))
    )
    expected = exact.astype(first.dtype) if first.dtype.kind == "f" else exact
    found = case(inputs, tadpole, numpy, torch, onnx, [expected])
    return replace(found, accepts=is_close) if expected.dtype.kind == "f" else found
