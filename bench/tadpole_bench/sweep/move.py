"""Ops that move data by index."""

from functools import partial
from typing import Any, Literal

import numpy as np
import tadpole
import torch

from ..case import Array, Case
from .setting import USUAL, Family, Setting, case, indices, other, values

FLIP_END = -(2**62)


def gather(setting: Setting, axis: int) -> Case:
    length = setting.shape[axis]
    return case(
        {"x": values(setting), "at": indices(length, length)},
        lambda x, at: tadpole.gather(x, at, axis=axis),
        lambda _, x, at: x.take(at, axis),
        [lambda _, x, at: x.index_select(axis, at), lambda _, x, at: x[at] if axis == 0 else x[:, at]],
        f"out0 = Gather<axis = {axis}>(x, at)",
    )


def gather_elements(setting: Setting, axis: int) -> Case:
    return case(
        {"x": values(setting), "at": indices(setting.shape[axis], *setting.shape)},
        lambda x, at: tadpole.gather_elements(x, at, axis=axis),
        lambda lib, x, at: lib.take_along_axis(x, at, axis),
        lambda _, x, at: x.gather(axis, at),
        f"out0 = GatherElements<axis = {axis}>(x, at)",
    )


def coordinates(setting: Setting) -> Array:
    flat = indices(int(np.prod(setting.shape)), max(setting.size // 4, 1))
    return np.stack(np.unravel_index(flat, setting.shape), 1)


def gather_nd(setting: Setting) -> Case:
    def by_index(_: Any, x: Any, at: Any) -> Any:
        return x[at[:, 0], at[:, 1]]

    inputs = {"x": values(setting), "at": coordinates(setting)}
    return case(inputs, tadpole.gather_nd, by_index, by_index, "out0 = GatherND(x, at)")


def copy_of(x: Any) -> Any:
    return x.clone() if isinstance(x, torch.Tensor) else x.copy()


def scatter_nd_update(setting: Setting) -> Case:
    def assign(_: Any, x: Any, at: Any, updates: Any) -> Any:
        result = copy_of(x)
        result[at[:, 0], at[:, 1]] = updates
        return result

    at = coordinates(setting)
    inputs = {"x": values(setting), "at": at, "updates": other(setting).ravel()[: len(at)]}
    return case(
        inputs,
        tadpole.scatter_nd_update,
        assign,
        assign,
        "out0 = ScatterND(x, at, updates)",
        xla=lambda _, x, at, updates: x.at[at[:, 0], at[:, 1]].set(updates),
    )


def rows_and_updates(setting: Setting) -> dict[str, Array]:
    rows = setting.shape[0]
    return {"x": values(setting), "at": indices(rows, rows), "updates": other(setting)}


def scatter_upd(setting: Setting) -> Case:
    def assign(_: Any, x: Any, at: Any, updates: Any) -> Any:
        result = copy_of(x)
        result[at] = updates
        return result

    spellings = [assign, lambda _, x, at, updates: x.index_copy(0, at, updates)]
    return case(
        rows_and_updates(setting),
        tadpole.scatter_upd,
        assign,
        spellings,
        xla=lambda _, x, at, updates: x.at[at].set(updates),
    )


def scatter_add(setting: Setting) -> Case:
    def add_at(lib: Any, x: Any, at: Any, updates: Any) -> Any:
        result = x.astype("float32" if x.dtype == "float16" else x.dtype)
        lib.add.at(result, at, updates)
        return result.astype(x.dtype, copy=False)

    return case(
        rows_and_updates(setting),
        tadpole.scatter_add,
        add_at,
        lambda _, x, at, updates: x.index_add(0, at, updates),
        xla=lambda _, x, at, updates: x.at[at].add(updates),
    )


def scatter_elements(setting: Setting, axis: int) -> Case:
    def put(lib: Any, x: Any, at: Any, updates: Any) -> Any:
        result = x.copy()
        lib.put_along_axis(result, at, updates, axis)
        return result

    return case(
        {"x": values(setting), "at": indices(setting.shape[axis], *setting.shape), "updates": other(setting)},
        lambda x, at, updates: tadpole.scatter_elements(x, at, updates, axis=axis),
        put,
        lambda _, x, at, updates: x.scatter(axis, at, updates),
        f"out0 = ScatterElements<axis = {axis}>(x, at, updates)",
        xla=lambda lib, x, at, updates: lib.put_along_axis(x, at, updates, axis, inplace=False),
    )


def onehot(setting: Setting) -> Case:
    rows, depth = setting.shape

    def assign(lib: Any, at: Any) -> Any:
        result = lib.zeros((rows, depth), dtype=getattr(lib, setting.dtype))
        result[lib.arange(rows), at] = 1
        return result

    def scatter(lib: Any, at: Any) -> Any:
        return lib.zeros((rows, depth), dtype=getattr(lib, setting.dtype)).scatter_(1, at[:, None], 1)

    inputs = {"at": indices(depth, rows)}
    return case(
        inputs,
        lambda at: tadpole.onehot(at, depth=depth, dtype=setting.dtype),
        assign,
        [assign, scatter],
        xla=lambda lib, at: (at[:, None] == lib.arange(depth)).astype(setting.dtype),
    )


def pad(setting: Setting, mode: Literal["constant", "reflect"]) -> Case:
    return case(
        {"x": values(setting), "amounts": np.ones((2, 2), np.int64)},
        lambda x, amounts: tadpole.pad(x, amounts, mode=mode),
        lambda lib, x, _: lib.pad(x, 1, mode),
        lambda lib, x, _: lib.nn.functional.pad(x[None], (1, 1, 1, 1), mode),
        f'p = Constant<value_ints = [1, 1, 1, 1]>() out0 = Pad<mode = "{mode}">(x, p)',
    )


def strided_slice(setting: Setting, steps: tuple[int, int]) -> Case:
    def sliced(_: Any, x: Any) -> Any:
        return copy_of(x[:: steps[0], :: steps[1]])

    flipped = [axis for axis, step in enumerate(steps) if step < 0]
    begin = [-1 if step < 0 else 0 for step in steps]
    end = [FLIP_END if step < 0 else -FLIP_END for step in steps]
    lists = {"b": begin, "e": end, "a": [0, 1], "s": list(steps)}
    constants = " ".join(f"{name} = Constant<value_ints = {items}>()" for name, items in lists.items())
    return case(
        {"x": values(setting)},
        lambda x: tadpole.strided_slice(x, begin=begin, end=end, strides=steps),
        sliced,
        (lambda _, x: x.flip(flipped)) if flipped else sliced,
        f"{constants} out0 = Slice(x, b, e, a, s)",
    )


def permute(setting: Setting) -> Case:
    return case(
        {"x": values(setting)},
        tadpole.permute,
        lambda _, x: x.T.copy(),
        lambda lib, x: x.T.clone(memory_format=lib.contiguous_format),
        "out0 = Transpose(x)",
    )


FAMILIES = {
    "gather_rows": Family(partial(gather, axis=0), USUAL),
    "gather_columns": Family(partial(gather, axis=1), USUAL),
    "gather_elements_0": Family(partial(gather_elements, axis=0), USUAL),
    "gather_elements_1": Family(partial(gather_elements, axis=1), USUAL),
    "gather_nd": Family(gather_nd, USUAL),
    "scatter_upd": Family(scatter_upd, USUAL),
    "scatter_add": Family(scatter_add, USUAL),
    "scatter_elements_0": Family(partial(scatter_elements, axis=0), USUAL),
    "scatter_elements_1": Family(partial(scatter_elements, axis=1), USUAL),
    "scatter_nd_update": Family(scatter_nd_update, USUAL),
    "onehot": Family(onehot, [setting for setting in USUAL if setting.layout == "dense"]),
    "pad_constant": Family(partial(pad, mode="constant"), USUAL),
    "pad_reflect": Family(partial(pad, mode="reflect"), USUAL),
    "slice_step2": Family(partial(strided_slice, steps=(2, 2)), USUAL),
    "slice_flip_rows": Family(partial(strided_slice, steps=(-1, 1)), USUAL),
    "slice_flip_columns": Family(partial(strided_slice, steps=(1, -1)), USUAL),
    "permute": Family(permute, USUAL),
}
