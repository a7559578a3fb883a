"""Filters a nullable Arrow column that starts at a bit offset, and checks the results against PyArrow's.

Tadpole reads the column's buffers where they lie. Run it after `pip install . pyarrow`.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tadpole
from numpy.typing import NDArray


def values_of(column: pa.Array) -> NDArray[Any]:
    """A view of a column of numbers. What stands in the place of a null is arbitrary."""
    values = np.frombuffer(column.buffers()[1], column.type.to_pandas_dtype(), column.offset + len(column))
    return values[column.offset :]


def bitmap_of(column: pa.Array, buffer: int) -> NDArray[np.uint8]:
    """Buffer 0 marks the valid rows, and 1 has a bool column's values. Row 0 is bit `column.offset`."""
    return np.frombuffer(column.buffers()[buffer], np.uint8)


def column_of(like: pa.Array, values: NDArray[Any], validity: NDArray[Any] | None = None) -> pa.Array:
    buffers = [None if validity is None else pa.py_buffer(validity), pa.py_buffer(values)]
    return pa.Array.from_buffers(like.type, len(values), buffers)


def filter_rows(column: pa.Array, keep: pa.BooleanArray) -> pa.Array:
    """The rows where `keep` is true, with their nulls. A null in `keep` drops its row."""
    if len(keep) != len(column):
        raise ValueError(f"keep has {len(keep)} rows; expected {len(column)}")
    bits = bitmap_of(keep, 1)
    if keep.null_count:
        # Both bitmaps start at the same bit, so their bytes line up.
        size = (keep.offset + len(keep) + 7) // 8
        bits = bits[:size] & bitmap_of(keep, 0)[:size]
    values = tadpole.boolean_mask(values_of(column), bits, packed=True, bit_offset=keep.offset)
    if not column.null_count:
        return column_of(column, values)
    valid = tadpole.unpack_bits(bitmap_of(column, 0), len(column), bit_offset=column.offset)
    valid = tadpole.boolean_mask(valid, bits, packed=True, bit_offset=keep.offset)
    return column_of(column, values, tadpole.pack_bits(valid))


def drop_null(column: pa.Array) -> pa.Array:
    # A column without nulls need not have a bitmap.
    if not column.null_count:
        return column
    valid = bitmap_of(column, 0)
    return column_of(
        column, tadpole.boolean_mask(values_of(column), valid, packed=True, bit_offset=column.offset)
    )


def fill_null(column: pa.Array, fill: float) -> pa.Array:
    if not column.null_count:
        return column
    valid = bitmap_of(column, 0)
    return column_of(
        column, tadpole.where(valid, values_of(column), fill, packed=True, bit_offset=column.offset)
    )


def main() -> None:
    random = np.random.default_rng(0)
    rows = 1_000_000
    # A slice shares its parent's buffers, so these start 3 and 13 bits into their bitmaps.
    prices = pa.array(random.random(rows + 3, np.float32), mask=random.random(rows + 3) < 0.1)[3:]
    in_stock = pa.array(random.random(rows + 13) < 0.5, mask=random.random(rows + 13) < 0.01)[13:]
    print(f"{len(prices)} rows from bit {prices.offset}, {prices.null_count} of them null")
    for name, ours, theirs in (
        ("filter", filter_rows(prices, in_stock), pc.filter(prices, in_stock)),
        ("drop_null", drop_null(prices), pc.drop_null(prices)),
        ("fill_null", fill_null(prices, 0), pc.fill_null(prices, 0)),
    ):
        if not ours.equals(theirs):
            raise SystemExit(f"{name}: the result differs from PyArrow's")
        print(f"{name}: {len(ours)} rows, {ours.null_count} of them null, equal to PyArrow's")


if __name__ == "__main__":
    main()
