"""Where a workload's inputs come from."""

import math
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from ..case import Array, Case

T = TypeVar("T")


class Source(Protocol):
    """Makes NumPy arrays for the CPU benchmarks, or PyTorch tensors on the device for the GPU's."""

    def normal(self, *shape: int) -> Array: ...

    def addends(self, *shape: int) -> Array:
        """Floats that the work will sum."""

    def mask(self, *shape: int, density: float = 0.5) -> Array: ...

    def integers(self, limit: int, *shape: int, dtype: str = "int64") -> Array: ...

    def distinct(self, limit: int, rows: int, count: int) -> Array:
        """Integers that do not repeat within a row."""

    def constant(self, values: Array) -> Array: ...

    def half(self, x: Array) -> Array: ...

    def sort(self, x: Array) -> Array: ...

    def host_only(self, make: Callable[[], list[T]]) -> list[T]:
        """What `make` gives, or nothing where the inputs are not NumPy's."""


class HostSource(Source):
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def normal(self, *shape: int) -> Array:
        return self._rng.standard_normal(shape, dtype=np.float32)

    def addends(self, *shape: int) -> Array:
        return self.normal(*shape)

    def mask(self, *shape: int, density: float = 0.5) -> Array:
        return self._rng.random(shape, dtype=np.float32) < density

    def integers(self, limit: int, *shape: int, dtype: str = "int64") -> Array:
        return self._rng.integers(0, limit, shape, dtype=np.dtype(dtype))

    def distinct(self, limit: int, rows: int, count: int) -> Array:
        return self._rng.random((rows, limit)).argsort(1)[:, :count].copy()

    def constant(self, values: Array) -> Array:
        return values

    def half(self, x: Array) -> Array:
        return x.astype(np.float16)

    def sort(self, x: Array) -> Array:
        return np.sort(x)

    def host_only(self, make: Callable[[], list[T]]) -> list[T]:
        return make()


# The float scales the amount of work, as a rule along the batch axis; 1 gives the stated shapes.
Workload = Callable[[Source, float], Case]


def scaled(extent: int, scale: float) -> int:
    return math.ceil(extent * scale)
