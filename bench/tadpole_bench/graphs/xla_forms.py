"""The examples' work in JAX. XLA needs fixed shapes, so it is told beforehand what the data would decide."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from graph_examples import IOU_THRESHOLD, Example

from ..case import Array, Program


def form(name: str, function: Callable[..., Any], example: Example) -> Program:
    """A result may end in padding, and have int32 for int64."""

    def trimmed(outputs: list[Array]) -> list[Array]:
        pairs = zip(outputs, example.outputs, strict=True)
        return [np.asarray(found, expected.dtype)[: len(expected)] for found, expected in pairs]

    return Program(name, lambda _, *inputs: function(*inputs), trimmed)


def detect(room: int, logits: Any, pred_boxes: Any, sizes: Any, threshold: Any) -> Any:
    """No image has more than `room` boxes above the threshold."""
    objects = jax.nn.softmax(logits)[..., :-1]
    scores, queries = jax.lax.top_k(objects.max(-1), room)
    labels = jnp.take_along_axis(objects, queries[..., None], 1).argmax(-1)
    centres, extents = jnp.split(jnp.take_along_axis(pred_boxes, queries[..., None], 1), 2, -1)
    scale = sizes[:, None, ::-1]
    low, high = (centres - 0.5 * extents) * scale, (centres + 0.5 * extents) * scale

    sides = jnp.minimum(high[:, :, None], high[:, None]) - jnp.maximum(low[:, :, None], low[:, None])
    shared, areas = sides.clip(0).prod(-1), (high - low).prod(-1)
    overlaps = shared / (areas[:, :, None] + areas[:, None] - shared) > IOU_THRESHOLD
    drops = jnp.triu(overlaps & (labels[:, :, None] == labels[:, None]), 1)
    above = scores > threshold

    # Each pass settles at least one more box, and a few passes usually settle all.
    def settle(state: Any) -> Any:
        return above & ~(drops & state[0][:, :, None]).any(1), state[0]

    kept, _ = jax.lax.while_loop(lambda state: (state[0] != state[1]).any(), settle, (above, ~above))
    best, order = jax.lax.top_k(jnp.where(kept, scores, -1).ravel(), kept.size)
    return order // room, jnp.concatenate([low, high], -1).reshape(-1, 4)[order], best, labels.ravel()[order]


def detection(example: Example) -> list[Program]:
    scores = jax.nn.softmax(example.inputs["logits"])[..., :-1].max(-1)
    room = int((scores > example.inputs["threshold"]).sum(1).max())
    return [form("a matrix of overlaps", partial(detect, room), example)]


def logit_filter(example: Example) -> list[Program]:
    def by_where(logits: Any) -> Any:
        # A slice of the result would keep XLA from using its own top-k.
        cutoff = jax.lax.top_k(logits, 50)[0].min(1, keepdims=True)
        return jnp.where(logits < cutoff, -jnp.inf, logits)

    def by_scatter(logits: Any) -> Any:
        best, tokens = jax.lax.top_k(logits, 50)
        return jnp.full_like(logits, -jnp.inf).at[jnp.arange(len(logits))[:, None], tokens].set(best)

    return [form("where", by_where, example), form("scatter into -inf", by_scatter, example)]


def route(capacity: int, is_batched: bool, tokens: Any, router: Any, weights: Any) -> Any:
    best, chosen = jax.lax.top_k(tokens @ router.T, 2)
    gates = jax.nn.softmax(best)
    counts = jax.nn.one_hot(chosen.ravel(), len(router), dtype=jnp.int32).cumsum(0)
    places = jnp.take_along_axis(counts, chosen.reshape(-1, 1), 1).reshape(chosen.shape) - 1
    queues = (
        jnp.zeros((len(router), capacity), jnp.int32).at[chosen, places].set(jnp.arange(len(tokens))[:, None])
    )
    if is_batched:
        answers = tokens[queues] @ weights
    else:
        answers = jnp.stack([tokens[queue] @ matrix for queue, matrix in zip(queues, weights, strict=True)])
    return tokens + sum(gates[:, n, None] * answers[chosen[:, n], places[:, n]] for n in range(2))


def expert_routing(example: Example) -> list[Program]:
    chosen = np.argsort(-example.inputs["tokens"] @ example.inputs["router"].T, kind="stable")[:, :2]
    capacity = int(np.bincount(chosen.ravel()).max())
    return [
        form("padded queues", partial(route, capacity, True), example),
        form("a product for each expert", partial(route, capacity, False), example),
    ]
