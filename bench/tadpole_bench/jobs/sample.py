"""The sampling jobs. A peer gives each row's token, and the number of tokens that it drew from."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import tadpole
import torch

from ..case import Array, Calls, Case, Program
from ..options import SEED
from ..own import PlainRead
from . import llama_cpp
from .family import Family
from .logits import real_logits
from .peers import REWORKED, in_pool, split

TEMPERATURE, TOP_P = 0.8, 0.9
PEER_TOLERANCE = 2e-3  # of the probability kept, since llama.cpp sums the vocabulary in float32


def draw(weights: Array, total: float, uniform: float) -> tuple[int, int]:
    """A place among weights that come best first, and the size of their nucleus."""
    running = weights.cumsum()
    count = int(running.searchsorted(TOP_P * total)) + 1
    return int(running.searchsorted(uniform * running[count - 1])), count


def numpy_top_k(row: Array, uniform: float, top_k: int) -> tuple[int, int]:
    best = row.argpartition(-top_k)[-top_k:]
    best = best[row[best].argsort()[::-1]]
    weights = np.exp((row[best] - row[best[0]]) / TEMPERATURE)
    place, count = draw(weights, weights.sum(), uniform)
    return best[place], count


def numpy_top_p(row: Array, uniform: float, prune: bool) -> tuple[int, int]:
    weights = row - row.max()
    weights *= 1 / TEMPERATURE
    total = np.exp(weights, out=weights).sum()
    # The tokens below this weight cannot add up to 1 - TOP_P, so none of them is in the nucleus.
    ranked = np.sort(weights[weights >= total * (1 - TOP_P) / len(row)] if prune else weights)[::-1]
    place, count = draw(ranked, total, uniform)
    return int((weights == ranked[place]).argmax()), count


def numpy_calls(logits: Array, uniform: Array, top_k: int) -> Calls:
    def by_row(sample_row: Any) -> Any:
        return tuple(zip(*map(sample_row, logits, uniform), strict=True))

    if top_k:
        return {"argpartition": partial(by_row, partial(numpy_top_k, top_k=top_k))}
    return {
        "exp, sort": partial(by_row, partial(numpy_top_p, prune=False)),
        "exp, drop the tail, sort": partial(by_row, partial(numpy_top_p, prune=True)),
    }


def torch_calls(logits: Array, uniform: Array, top_k: int) -> Calls:
    rows, thresholds = torch.from_numpy(logits), torch.from_numpy(uniform)[:, None]

    def draw_rows(probabilities: Any, tokens: Any) -> Any:
        running = probabilities.cumsum(1)
        last = (running < TOP_P).sum(1, keepdim=True)
        places = torch.searchsorted(running, thresholds * running.gather(1, last))
        return tokens.gather(1, places)[:, 0], last[:, 0] + 1

    def best_first() -> Any:
        values, tokens = rows.topk(top_k)
        return draw_rows((values / TEMPERATURE).softmax(1), tokens)

    def softmax_first() -> Any:
        probabilities = (rows / TEMPERATURE).softmax(1)
        k = 256
        while (best := probabilities.topk(k)).values.sum(1).min() < TOP_P:
            k = min(8 * k, rows.shape[1])
        return draw_rows(*best)

    return {"topk": best_first} if top_k else {"softmax, topk with a growing k": softmax_first}


def xla_top_k(top_k: int, jax: Any, logits: Any, uniform: Any) -> Any:
    values, tokens = jax.lax.top_k(logits, top_k)
    running = jax.nn.softmax(values / TEMPERATURE).cumsum(1)
    last = (running < TOP_P).sum(1, keepdims=True)
    drawn = uniform[:, None] * jax.numpy.take_along_axis(running, last, 1)
    places = (running < drawn).sum(1, keepdims=True)
    return jax.numpy.take_along_axis(tokens, places, 1)[:, 0], last[:, 0] + 1


def llama_calls(logits: Array, top_k: int) -> Calls:
    sampler = llama_cpp.Sampler(logits.shape[1], TEMPERATURE, top_k, TOP_P)
    return {"sampler chain": partial(sampler.sample, logits)}


def sampling(threads: int, rows: int, top_k: int) -> Case:
    logits = real_logits()[:rows]
    uniform = np.random.default_rng(SEED).random(rows, np.float32)

    order = np.argsort(-logits, kind="stable")[:, : top_k or None]
    ranked = np.take_along_axis(logits, order, 1).astype(np.float64)
    weights = np.exp((ranked - ranked[:, :1]) / TEMPERATURE)
    running = weights.cumsum(1) / weights.sum(1, keepdims=True)

    def nucleus_sizes(top_p: float) -> Any:
        return (running < top_p).sum(1) + 1

    expected = np.empty(rows, np.int64)
    for row, size in enumerate(nucleus_sizes(TOP_P)):
        by_index = order[row, :size].argsort()
        sums = weights[row, by_index].cumsum()
        expected[row] = order[row, by_index[sums.searchsorted(uniform[row] * sums[-1], "right")]]

    def from_the_nucleus(found: Sequence[Array]) -> bool:
        tokens, counts = found
        least, most = nucleus_sizes(TOP_P - PEER_TOLERANCE), nucleus_sizes(TOP_P + PEER_TOLERANCE)
        inside = all(token in best[:size] for token, best, size in zip(tokens, order, most, strict=True))
        return inside and bool(np.all((least <= counts) & (counts <= most)))

    def reworked() -> Calls:
        parts = split(rows, threads)
        return {
            **in_pool("llama.cpp", [llama_calls(logits[part], top_k) for part in parts], join_rows),
            **in_pool(
                "NumPy", [numpy_calls(logits[part], uniform[part], top_k) for part in parts], join_rows
            ),
        }

    return Case(
        inputs={"logits": logits, "uniform": uniform},
        tadpole=lambda x, u: tadpole.sample(x, u, temperature=TEMPERATURE, top_k=top_k, top_p=TOP_P).tokens,
        expected=[expected],
        accepts_from_peer=from_the_nucleus,
        xla=[Program("top_k", partial(xla_top_k, top_k))] if top_k else [],
        prepared={
            "llama.cpp": partial(llama_calls, logits, top_k),
            "PyTorch": partial(torch_calls, logits, uniform, top_k),
            "NumPy": partial(numpy_calls, logits, uniform, top_k),
            REWORKED: reworked if 1 < threads <= rows else dict,
        },
    )


def join_rows(parts: list[Any]) -> list[Array]:
    return [np.concatenate(output) for output in zip(*parts, strict=True)]


SAMPLE = Family(
    {
        "sample_one_row": partial(sampling, rows=1, top_k=50),
        "sample_top_k": partial(sampling, rows=32, top_k=50),
        "sample_top_p": partial(sampling, rows=32, top_k=0),
    },
    ["llama.cpp", "PyTorch", "NumPy", "XLA"],
    PlainRead,
)
