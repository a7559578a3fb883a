"""Ops that filter logits and draw tokens. A k of 0 keeps every token."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np
import tadpole

from ..case import Array, Case
from .setting import TIES, TOLERANCES, Family, Setting, case, ordered, vary

LOGITS = [
    *vary(width=(16, 64, 100, 256, 2**17), k=(0, 8)),
    *vary(width=[2**17], k=(1, 1024)),
    *vary(width=[2**17], size=[2**17], k=(0, 50)),
    *vary(width=[2**17], dtype=("float16", "float64"), k=(0, 50)),
    *vary(width=[2**17], order=("ascending", "equal", *TIES), k=[50]),
]


def kept(logits: Array, k: int) -> Array:
    best = np.argsort(-logits, kind="stable")[:, : k or None]
    result = np.full_like(logits, -np.inf)
    np.put_along_axis(result, best, np.take_along_axis(logits, best, 1), 1)
    return result


def filter_logits(setting: Setting) -> Case:
    def by_partition(lib: Any, x: Any) -> Any:
        return lib.where(x < lib.partition(x, -k)[:, -k, None], -lib.inf, x)

    def by_scatter(lib: Any, x: Any) -> Any:
        best, tokens = x.topk(k, sorted=False)
        return lib.full_like(x, -lib.inf).scatter_(1, tokens, best)

    x, k = ordered(setting, 1), setting.k
    return case(
        {"x": x},
        lambda x: tadpole.filter_logits(x, top_k=k),
        by_partition,
        by_scatter,
        expected=[kept(x, k)],
        xla=lambda lib, x: lib.where(x < jax.lax.top_k(x, k)[0].min(1, keepdims=True), -lib.inf, x),
    )


def sample(setting: Setting) -> Case:
    def with_numpy(lib: Any, x: Any, uniform: Any) -> Any:
        return draw_from(lib, lib.take_along_axis(x, lib.argpartition(x, -k)[:, -k:], 1) if k else x, uniform)

    def draw_from(lib: Any, x: Any, uniform: Any) -> Any:
        sums = lib.exp(x - x.max(1, keepdims=True)).cumsum(1)
        return (sums > uniform[:, None] * sums[:, -1:]).argmax(1)

    def with_xla(lib: Any, x: Any, uniform: Any) -> Any:
        if not k:
            return draw_from(lib, x, uniform)
        best, tokens = jax.lax.top_k(x, k)
        return lib.take_along_axis(tokens, draw_from(lib, best, uniform)[:, None], 1)

    def with_torch(lib: Any, x: Any, uniform: Any) -> Any:
        sums = (x.topk(k).values if k else x).softmax(1, lib.float32).cumsum(1)
        return lib.searchsorted(sums, uniform[:, None])

    def lies_between(found: Sequence[Array]) -> bool:
        slack = TOLERANCES["float32"]
        return bool(np.all((drawn_at(uniform - slack) <= found[0]) & (found[0] <= drawn_at(uniform + slack))))

    def drawn_at(shares: Array) -> Any:
        return (running <= shares[:, None] * running[:, -1:]).sum(1)

    x, k = ordered(setting, 1), setting.k
    uniform = np.random.default_rng(0).random(len(x), np.float32)
    running = np.exp(kept(x, k), dtype=np.float64).cumsum(1)
    draw = case(
        {"x": x, "uniform": uniform},
        lambda x, uniform: tadpole.sample(x, uniform, top_k=k).tokens,
        with_numpy,
        with_torch,
        expected=[drawn_at(uniform)],
        xla=with_xla,
    )
    return replace(draw, accepts=lies_between)


FAMILIES = {
    "filter_logits": Family(filter_logits, [setting for setting in LOGITS if setting.k]),
    "sample": Family(sample, LOGITS),
}
