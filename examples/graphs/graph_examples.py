"""Random inputs for each example graph, with the outputs that NumPy computes from them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Example:
    name: str
    inputs: dict[str, Array]
    outputs: list[Array]

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.json")


def top_indices(x: Array, k: int) -> Array:
    return np.argsort(-x, kind="stable")[..., :k]


def detection(rng: np.random.Generator, anchors: int, classes: int, threshold: float = 0.25) -> Example:
    """The 100 best pairs of box and class that pass the threshold; at 0.25, about 0.5% pass."""
    boxes = 640 * rng.random((anchors, 4), np.float32)
    scores = 1 / (1 + np.exp(5 - 1.5 * rng.standard_normal((anchors, classes), np.float32)))
    limit = np.array(threshold, np.float32)

    anchor, label = np.nonzero(scores > limit)
    kept = top_indices(scores[anchor, label], 100)
    outputs = [boxes[anchor[kept]], scores[anchor, label][kept], label[kept]]
    return Example("detection", {"boxes": boxes, "scores": scores, "threshold": limit}, outputs)


def logit_filter(rng: np.random.Generator, batch: int, vocabulary: int) -> Example:
    """Logits below the 50th of their row become -inf."""
    logits = rng.standard_normal((batch, vocabulary), np.float32)
    cutoff = np.sort(logits)[:, -50, None]
    filtered = np.where(logits < cutoff, np.float32(-np.inf), logits)
    return Example("logit_filter", {"logits": logits}, [filtered])


def expert_routing(rng: np.random.Generator, count: int, width: int, experts: int) -> Example:
    """Each expert picks its 256 best tokens, and its gated answers are added to them."""

    def eighths(*shape: int) -> Array:
        """Their inner products are exact in any order."""
        return rng.integers(-8, 9, shape).astype(np.float32) / np.float32(8)

    tokens, router, weights = eighths(count, width), eighths(experts, width), eighths(experts, width, width)
    affinity = router @ tokens.T
    chosen = top_indices(affinity, 256)
    gates = np.take_along_axis(affinity, chosen, 1)
    mixed = tokens.copy()
    np.add.at(mixed, chosen, (tokens[chosen] @ weights) * gates[..., None])
    return Example("expert_routing", {"tokens": tokens, "router": router, "weights": weights}, [mixed])
