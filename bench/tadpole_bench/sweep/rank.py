"""Ops that rank."""

from functools import partial
from typing import Any

import jax
import numpy as np
import tadpole

from ..case import Case
from .setting import ORDERS, TIES, TYPES, USUAL, Family, Setting, case, ordered, values, vary

RANKED = [
    *USUAL,
    *vary(width=(2**14, 2**20)),
    *vary(width=(256, 2**17), order=ORDERS),
    *vary(width=[2**17], dtype=TYPES),
]
WITH_K = [
    *RANKED,
    *vary(width=(64, 1024, 2**17), k=(1, 2, 32, 64, 512, 1024)),
    *vary(width=[2**17], k=(2**14, 2**17)),
    *vary(width=(64, 256, 2**17), dtype=("float32", "float64"), order=TIES),
    *vary(width=[2**17], k=[2048], order=(*ORDERS, *TIES)),
]


def top_k(setting: Setting, axis: int) -> Case:
    def partition(lib: Any, x: Any) -> Any:
        at = lib.argpartition(x, -k, axis).take(last_k, axis)
        at = lib.take_along_axis(at, lib.take_along_axis(x, at, axis).argsort(axis), axis)
        return lib.take_along_axis(x, at, axis), at

    x = ordered(setting, axis)
    k = min(setting.k, x.shape[axis])
    last_k = np.arange(-k, 0)
    best = np.argsort(-x if x.dtype.kind == "f" else ~x, axis, kind="stable").take(range(k), axis)
    return case(
        {"x": x},
        lambda x: tadpole.top_k(x, k, axis=axis),
        partition,
        lambda _, x: x.topk(k, axis),
        f"k = Constant<value_ints = [{k}]>() out0, out1 = TopK<axis = {axis}>(x, k)",
        expected=[np.take_along_axis(x, best, axis), best],
        # For other types, XLA sorts each row whole.
        xla=(lambda _, x: jax.lax.top_k(x, k, axis=axis)) if x.dtype == np.float32 else (),
    )


def argmax(setting: Setting, axis: int) -> Case:
    return case(
        {"x": ordered(setting, axis)},
        lambda x: tadpole.argmax(x, axis=axis),
        lambda _, x: x.argmax(axis),
        [lambda _, x: x.argmax(axis), lambda _, x: x.max(axis)],
        f"out0 = ArgMax<axis = {axis}, keepdims = 0>(x)",
    )


def hardmax(setting: Setting) -> Case:
    def put(lib: Any, x: Any) -> Any:
        result = lib.zeros(x.shape, x.dtype)
        lib.put_along_axis(result, x.argmax(1)[:, None], 1, 1)
        return result

    return case(
        {"x": values(setting)},
        tadpole.hardmax,
        put,
        lambda lib, x: lib.zeros_like(x).scatter_(1, x.max(1, keepdim=True)[1], 1),
        "out0 = Hardmax(x)",
        xla=lambda lib, x: (x.argmax(1)[:, None] == lib.arange(x.shape[1])).astype(x.dtype),
    )


FAMILIES = {
    "top_k_1": Family(partial(top_k, axis=1), WITH_K),
    "top_k_0": Family(partial(top_k, axis=0), [*RANKED, *vary(k=(1, 64, 1024)), *vary(order=TIES)]),
    "argmax_1": Family(partial(argmax, axis=1), RANKED),
    "argmax_0": Family(partial(argmax, axis=0), RANKED),
    "hardmax": Family(hardmax, USUAL),
}
