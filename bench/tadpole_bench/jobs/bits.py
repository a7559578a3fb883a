"""The jobs on a column and a packed mask."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow
import tadpole
from pyarrow import compute

from ..case import Array, Calls, Case, Program
from ..options import SEED
from ..own import PlainCopy
from .family import Family
from .peers import REWORKED, in_pool, split

LENGTH = 2**22
LINE_BYTES = 64


def column_peers(
    threads: int, x: Array, mask: Array, y: Array | None = None
) -> dict[str, Callable[[], Calls]]:
    """They filter x, or choose between x and y. Each packs the mask beforehand, as it takes it in."""

    def polars_calls(part: slice) -> Calls:
        from polars import Series  # here, because Polars fixes its number of threads when it is imported

        column, bits = Series(x[part]), Series(mask[part])
        if y is not None:
            return {"zip_with": partial(column.zip_with, bits, Series(y[part]))}
        return {
            "filter": partial(column.filter, bits),
            "arg_true, gather": lambda: column.gather(bits.arg_true()),
        }

    def arrow_calls() -> Calls:
        column, bits = pyarrow.array(x), pyarrow.array(mask)
        if y is not None:
            return {"if_else": partial(compute.if_else, bits, column, pyarrow.array(y))}
        return {
            "filter": partial(compute.filter, column, bits),
            "indices_nonzero, take": lambda: compute.take(
                column, compute.indices_nonzero(bits), boundscheck=False
            ),
        }

    def reworked() -> Calls:
        from polars import concat

        parts = [polars_calls(part) for part in split(LENGTH, threads)]
        return in_pool("Polars", parts, partial(concat, rechunk=False))

    return {
        "Polars": partial(polars_calls, slice(None)),
        "PyArrow": arrow_calls,
        REWORKED: reworked if threads > 1 else dict,
    }


def filtering(threads: int, dtype: str, share: float) -> Case:
    rng = np.random.default_rng(SEED)
    x, mask = (1000 * rng.standard_normal(LENGTH)).astype(dtype), rng.random(LENGTH) < share
    bits = np.packbits(mask, bitorder="little")
    lines = mask.reshape(-1, LINE_BYTES // x.itemsize).any(1)
    return Case(
        inputs={"x": x, "mask": bits},
        tadpole=lambda x, bits: tadpole.boolean_mask(x, bits, packed=True),
        expected=[x[mask]],
        bytes_read=bits.nbytes + LINE_BYTES * int(lines.sum()),
        prepared=column_peers(threads, x, mask),
    )


def choosing(threads: int) -> Case:
    def unpack_then_where(jax: Any, bits: Any, x: Any, y: Any) -> Any:
        return jax.numpy.where(jax.numpy.unpackbits(bits, bitorder="little"), x, y)

    def where_by_words(jax: Any, words: Any, x: Any, y: Any) -> Any:
        chosen = words[:, None] & (1 << np.arange(32, dtype=np.uint32))
        return jax.numpy.where(chosen, x.reshape(-1, 32), y.reshape(-1, 32)).ravel()

    rng = np.random.default_rng(SEED)
    (x, y), mask = rng.standard_normal((2, LENGTH), np.float32), rng.random(LENGTH) < 0.5
    bits = np.packbits(mask, bitorder="little")
    return Case(
        inputs={"mask": bits, "x": x, "y": y},
        tadpole=lambda bits, x, y: tadpole.where(bits, x, y, packed=True),
        expected=[np.where(mask, x, y)],
        xla=[
            Program("unpackbits, where", unpack_then_where),
            Program(
                "where in rows of 32", where_by_words, inputs={"mask": bits.view(np.uint32), "x": x, "y": y}
            ),
        ],
        prepared=column_peers(threads, x, mask, y),
    )


BITS = Family(
    {
        "bits_filter": partial(filtering, dtype="float32", share=0.5),
        "bits_filter_sparse": partial(filtering, dtype="int64", share=0.01),
        "bits_where": choosing,
    },
    ["Polars", "PyArrow", "XLA"],
    PlainCopy,
)
