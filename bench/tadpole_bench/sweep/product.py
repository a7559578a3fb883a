"""Matrix products, and the searches that are made of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import jax
import numpy as np
import tadpole

from ..case import Array, Case
from .setting import TOLERANCES, Family, case, close_case, plain

BEST = 10


@dataclass(frozen=True)
class Product:
    """[batch, m, k] by [batch, k, n]."""

    m: int
    k: int
    n: int
    batch: int = 1
    dtype: str = "float32"
    transposed: str = ""  # the operands, of a and b, that are stored transposed

    @property
    def size(self) -> int:
        return self.batch * max(self.m * self.k, self.k * self.n, self.m * self.n)

    def label(self) -> str:
        shape = f"m={self.m} k={self.k} n={self.n}"
        rest = {"batch": self.batch, "dtype": self.dtype, "transposed": self.transposed}
        return " ".join([shape, *(f"{key}={x}" for key, x in rest.items() if x != getattr(Product, key))])

    def grown(self, factor: int) -> Self:
        return (
            replace(self, batch=factor * self.batch) if self.batch > 1 else replace(self, n=factor * self.n)
        )

    def operand(self, name: str, rows: int, columns: int) -> Array:
        stack = [self.batch] if self.batch > 1 else []
        if name in self.transposed:
            return plain(self.dtype, *stack, columns, rows).swapaxes(-1, -2)
        return plain(self.dtype, *stack, rows, columns)


def multiply(_: Any, a: Any, b: Any) -> Any:
    return a @ b


def product_of(a: Array, b: Array) -> Case:
    return close_case({"a": a, "b": b}, tadpole.matmul, multiply, multiply, "out0 = MatMul(a, b)")


def matmul(shape: Product) -> Case:
    return product_of(shape.operand("a", shape.m, shape.k), shape.operand("b", shape.k, shape.n))


def matmul_shared(shape: Product) -> Case:
    """One b serves the whole batch."""
    return product_of(
        shape.operand("a", shape.m, shape.k), replace(shape, batch=1).operand("b", shape.k, shape.n)
    )


def matmul_vector(shape: Product) -> Case:
    a, b = shape.operand("a", shape.m, shape.k), shape.operand("b", shape.k, shape.n)
    return product_of(a[0] if shape.m == 1 else a, b[:, 0] if shape.n == 1 else b)


def search(shape: Product, op: Callable[..., Any]) -> Case:
    """There are m queries and n items."""

    def partition(lib: Any, queries: Any, items: Any) -> Any:
        scores = queries.astype("float32", copy=False) @ items.astype("float32", copy=False).T
        return lib.argpartition(scores, -BEST)[:, -BEST:]

    def top_k(lib: Any, queries: Any, items: Any) -> Any:
        return (lib._int_mm if shape.dtype == "int8" else lib.mm)(queries, items.T).topk(BEST)

    def has_the_best(found: Sequence[Array]) -> bool:
        claimed, true = found[0], np.take_along_axis(exact, found[1], 1)
        return all(np.allclose(x, best, TOLERANCES["float32"], 0) for x in (claimed, true))

    queries, items = np.split(plain(shape.dtype, shape.m + shape.n, shape.k), [shape.m])
    exact = queries.astype(np.float64) @ items.astype(np.float64).T
    indices = np.argsort(-exact)[:, :BEST]
    best = np.take_along_axis(exact, indices, 1)
    sums = np.int32 if shape.dtype == "int8" else np.float32
    inputs = {"queries": queries, "items": items}
    found = case(
        inputs,
        partial(op, k=BEST),
        partition,
        top_k,
        expected=[best.astype(np.float32), indices],
        xla=lambda lib, queries, items: jax.lax.top_k(
            lib.matmul(queries, items.T, preferred_element_type=sums), BEST
        ),
    )
    return replace(found, accepts=has_the_best)


def cubes(*sides: int, **rest: Any) -> list[Product]:
    return [Product(side, side, side, **rest) for side in sides]


PLAIN = [
    *cubes(2, 8, 16, 33, 64, 100, 256, 1000, 2048),
    *cubes(64, 256, dtype="float16"),
    *cubes(16, 64, 256, 1000, dtype="float64"),
    *(shape for which in ("a", "b", "ab") for shape in cubes(64, 512, transposed=which)),
    *(Product(few, 1024, 1024, transposed=which) for few in (2, 4, 8, 32) for which in ("", "b")),
    *(Product(1024, few, 1024) for few in (1, 4, 16)),
    *(Product(4096, 256, few) for few in (2, 4, 16)),
    *(Product(2**18, few, few) for few in (3, 4)),
    *(Product(few, 2**16, few) for few in (2, 16)),
]
BATCHED = [
    *(Product(side, side, side, 2**20 // side**2) for side in (32, 64, 256)),
    *(Product(rows, 64, 512, 32, transposed="b") for rows in (1, 128)),
    *(Product(rows, 512, 64, 32) for rows in (1, 128)),
    Product(512, 64, 1, 32),
    Product(64, 64, 64, 256, "float64"),
]
TINY = [
    *(shape for dtype in ("float32", "float64") for shape in cubes(1, 2, 3, 4, 8, batch=20_000, dtype=dtype)),
    *cubes(16, batch=4000),
    *(Product(1, 64, 1, 20_000, dtype) for dtype in ("float16", "float32", "float64")),
    *(
        Product(m, k, n, 20_000)
        for m, k, n in ((1, 3, 1), (4, 4, 1), (1, 16, 16), (16, 16, 1), (8, 1, 8), (2, 64, 2))
    ),
]
SHARED = [Product(m, side, side, 2**20 // (m * side)) for m in (1, 4, 64) for side in (4, 256)]
WITH_VECTOR = [
    *(Product(1, length, 1) for length in (100, 10**4, 10**6)),
    *(
        shape
        for width in (4, 64, 1024, 2**16)
        for shape in (Product(2**20 // width, width, 1), Product(1, 2**20 // width, width))
    ),
    *(shape for side in (64, 256, 3000) for shape in (Product(side, side, 1), Product(1, side, side))),
    *(
        shape
        for dtype in ("float16", "float64")
        for shape in (Product(1024, 1024, 1, dtype=dtype), Product(1, 1024, 1024, dtype=dtype))
    ),
]
SEARCHES = [
    *(Product(queries, 128, items) for queries in (1, 4, 16, 256) for items in (100, 10**4)),
    *(Product(queries, length, 2**21 // length // 4) for queries in (1, 16) for length in (3, 16, 1024)),
]
NARROW = [Product(queries, 128, 10**4, dtype=dtype) for queries in (1, 64) for dtype in ("float16", "int8")]

FAMILIES = {
    "matmul": Family(matmul, PLAIN, uses_blas=True),
    "matmul_batched": Family(matmul, BATCHED, uses_blas=True),
    "matmul_tiny": Family(matmul, TINY, uses_blas=True),
    "matmul_shared": Family(matmul_shared, SHARED, uses_blas=True),
    "matmul_vector": Family(matmul_vector, WITH_VECTOR, uses_blas=True),
    "matmul_top_k": Family(partial(search, op=tadpole.matmul_top_k), SEARCHES, uses_blas=True),
    "nearest": Family(partial(search, op=tadpole.nearest), [*SEARCHES, *NARROW], uses_blas=True),
}
