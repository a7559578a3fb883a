"""Ops that choose by mask, and those around them."""

from functools import partial
from typing import Any

import tadpole

from ..case import Array, Case
from .setting import MASKED, USUAL, Family, Setting, case, other, plain, truths, values

WHERE = "out0 = Where(mask, x, y)"


def where(lib: Any, mask: Any, x: Any, y: Any) -> Any:
    return lib.where(mask, x, y)


def where_of(mask: Array, x: Array, y: Array) -> Case:
    return case({"mask": mask, "x": x, "y": y}, tadpole.where, where, where, WHERE)


def select(setting: Setting) -> Case:
    def by_rows(lib: Any, mask: Any, x: Any, y: Any) -> Any:
        return lib.where(mask[:, None], x, y)

    inputs = {"mask": truths(setting, setting.shape[0]), "x": values(setting), "y": other(setting)}
    return case(inputs, tadpole.select, by_rows, by_rows)


def nonzero(setting: Setting) -> Case:
    x = values(setting)
    x *= truths(setting, *x.shape)
    return nonzero_of(x)


def nonzero_of(x: Array) -> Case:
    numpy = [lambda lib, x: lib.argwhere(x), lambda lib, x: lib.divmod(lib.flatnonzero(x), x.shape[1])]
    return case({"x": x}, tadpole.nonzero, numpy, lambda _, x: x.nonzero(), "out0 = NonZero(x)", xla=())


def boolean_mask(setting: Setting, rank: int) -> Case:
    def by_index(_: Any, x: Any, mask: Any) -> Any:
        return x[mask]

    def compress(_: Any, x: Any, mask: Any) -> Any:
        return x.compress(mask.ravel(), 0 if rank == 1 else None)

    inputs = {"x": values(setting), "mask": truths(setting, *setting.shape[:rank])}
    onnx = "out0 = Compress<axis = 0>(x, mask)" if rank == 1 else ""
    return case(inputs, tadpole.boolean_mask, [by_index, compress], by_index, onnx, xla=())


def binary(op: str, onnx_op: str, x: Array, y: Array) -> Case:
    def run(lib: Any, x: Any, y: Any) -> Any:
        return getattr(lib, op)(x, y)

    return case({"x": x, "y": y}, getattr(tadpole, op), run, run, f"out0 = {onnx_op}(x, y)")


def cast(setting: Setting) -> Case:
    target = "float16" if setting.dtype == "float32" else "float32"
    return case(
        {"x": values(setting)},
        lambda x: tadpole.cast(x, dtype=target),
        lambda _, x: x.astype(target),
        lambda lib, x: x.to(getattr(lib, target)),
        f"out0 = Cast<to = {10 if target == 'float16' else 1}>(x)",
    )


FAMILIES = {
    "where": Family(lambda s: where_of(truths(s, *s.shape), values(s), other(s)), MASKED),
    "where_scalar": Family(lambda s: where_of(truths(s, *s.shape), values(s), plain(s.dtype)), USUAL),
    "where_columns": Family(lambda s: where_of(truths(s, s.shape[1]), values(s), other(s)), USUAL),
    "select": Family(select, MASKED),
    "nonzero": Family(nonzero, MASKED),
    "nonzero_bool": Family(
        lambda s: nonzero_of(truths(s, *s.shape)),
        [s for s in MASKED if (s.dtype, s.layout) == ("float32", "dense")],
    ),
    "boolean_mask": Family(partial(boolean_mask, rank=2), MASKED),
    "boolean_mask_rows": Family(partial(boolean_mask, rank=1), MASKED),
    "greater": Family(lambda s: binary("greater", "Greater", values(s), plain(s.dtype)), USUAL),
    "add": Family(lambda s: binary("add", "Add", values(s), other(s)), USUAL),
    "multiply_rows": Family(
        lambda s: binary("multiply", "Mul", values(s), plain(s.dtype, s.shape[0], 1)), USUAL
    ),
    "cast": Family(cast, USUAL),
}
