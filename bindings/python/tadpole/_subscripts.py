"""Python's basic subscripts, as in `x[1:, ..., None, 0]`, in the terms of `strided_slice`."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from tadpole._traced_length import TracedLength

_INT64 = np.iinfo(np.int64)


def strided_slice_arguments(entries: Sequence[object]) -> dict[str, object]:
    masks = dict.fromkeys(["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"], 0)
    bounds: list[tuple[int | TracedLength, ...]] = []
    for position, entry in enumerate(entries):
        bit = 1 << position
        if entry is None or entry is Ellipsis:
            masks["new_axis_mask" if entry is None else "ellipsis_mask"] |= bit
            bounds.append((0, 0, 1))
        elif isinstance(entry, slice):
            masks["begin_mask"] |= bit if entry.start is None else 0
            masks["end_mask"] |= bit if entry.stop is None else 0
            bounds.append((_bound(entry.start, 0), _bound(entry.stop, 0), _bound(entry.step, 1)))
        elif isinstance(entry, int | np.integer | TracedLength) and not isinstance(entry, bool):
            masks["shrink_axis_mask"] |= bit
            bounds.append((_bound(entry, 0), 0, 1))
        else:
            raise TypeError(
                f"a subscript of a traced value is of type {type(entry).__name__}; expected an int, a slice, "
                "None or ...; for indices or a mask, call tadpole.gather or tadpole.boolean_mask"
            )
    return masks | {
        name: [bound[n] for bound in bounds] for n, name in enumerate(["begin", "end", "strides"])
    }


def _bound(value: Any, default: int) -> int | TracedLength:
    if isinstance(value, TracedLength):
        return value
    return default if value is None else max(-_INT64.max, min(operator.index(value), _INT64.max))
