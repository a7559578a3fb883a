"""Random inputs for each example graph, with the outputs that NumPy computes from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tadpole
from numpy.typing import NDArray

Array = NDArray[Any]

FOLDER = Path(__file__).parent
CLASSES, IOU_THRESHOLD = 92, 0.5  # as in detection.onnx


@dataclass(frozen=True)
class Example:
    path: Path
    inputs: dict[str, Array]
    outputs: list[Array]
    errors: list[float]  # how far each output may be off, which is 0 unless it follows from a softmax

    def load(self) -> tadpole.Graph:
        return (tadpole.Graph.from_onnx if self.path.suffix == ".onnx" else tadpole.Graph.load)(self.path)

    def accepts(self, outputs: Sequence[Array]) -> bool:
        return all(
            (found.dtype, found.shape) == (expected.dtype, expected.shape)
            and np.allclose(found, expected, rtol=0, atol=error)
            for found, expected, error in zip(outputs, self.outputs, self.errors, strict=True)
        )


def softmax(x: Array) -> Array:
    weights: Array = np.exp(x.astype(np.float64))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def intersection_over_union(box: Array, others: Array) -> Any:
    shared = (np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])).clip(0).prod(1)
    return shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - shared)


def detection(rng: np.random.Generator, batch: int, queries: int, threshold: float) -> Example:
    """Outputs like DETR's: a fifth of the queries see one of an image's eight objects, and the rest none."""
    each_image, seen = np.arange(batch)[:, None], rng.integers(8, size=(batch, queries))
    objects = np.concatenate([rng.uniform(0.2, 0.8, (batch, 8, 2)), rng.uniform(0.1, 0.4, (batch, 8, 2))], -1)
    pred_boxes = (objects[each_image, seen] + rng.uniform(-0.04, 0.04, (batch, queries, 4))).astype(
        np.float32
    )
    likeliest = rng.integers(CLASSES - 1, size=(batch, 8))[each_image, seen]
    likeliest[rng.random((batch, queries)) > 0.2] = CLASSES - 1
    logits = rng.standard_normal((batch, queries, CLASSES), np.float32)
    logits[each_image, np.arange(queries), likeliest] += 6
    sizes = rng.integers(400, 1300, (batch, 2)).astype(np.float32)

    probabilities = softmax(logits)[..., :-1]
    images, found = np.nonzero(probabilities.max(-1) > threshold)
    scores, labels = probabilities[images, found].max(-1), probabilities[images, found].argmax(-1)
    centres, extents = np.split(pred_boxes[images, found], 2, 1)
    boxes = np.hstack([centres - extents / 2, centres + extents / 2]) * sizes[images][:, [1, 0, 1, 0]]
    kept = np.zeros(0, np.int64)
    for n in np.argsort(-scores, kind="stable"):
        rivals = kept[(images[kept] == images[n]) & (labels[kept] == labels[n])]
        if not (intersection_over_union(boxes[n], boxes[rivals]) > IOU_THRESHOLD).any():
            kept = np.append(kept, n)

    return Example(
        FOLDER / "detection.onnx",
        {
            "logits": logits,
            "pred_boxes": pred_boxes,
            "sizes": sizes,
            "threshold": np.array(threshold, np.float32),
        },
        [images[kept], boxes[kept], scores[kept].astype(np.float32), labels[kept]],
        errors=[0, 0, 1e-5, 0],
    )


def logit_filter(rng: np.random.Generator, batch: int, vocabulary: int) -> Example:
    """Logits below the 50th of their row become -inf."""
    logits = rng.standard_normal((batch, vocabulary), np.float32)
    cutoff = np.sort(logits)[:, -min(50, vocabulary), None]
    filtered = np.where(logits < cutoff, np.float32(-np.inf), logits)
    return Example(FOLDER / "logit_filter.json", {"logits": logits}, [filtered], errors=[0])


def expert_routing(rng: np.random.Generator, count: int, width: int, experts: int) -> Example:
    """Each token goes to its two best experts, whose gated answers are added to it."""

    def fractions(denominator: int, *shape: int) -> Array:
        """Their inner products are exact in any order, so everybody chooses the same experts."""
        return rng.integers(-8, 9, shape).astype(np.float32) / np.float32(denominator)

    tokens, router = fractions(8, count, width), fractions(64, experts, width)
    weights = fractions(64, experts, width, width)
    affinity = tokens @ router.T
    chosen = np.argsort(-affinity, kind="stable")[:, :2]
    gates = softmax(np.take_along_axis(affinity, chosen, 1))
    mixed = tokens.astype(np.float64)
    for expert in range(experts):
        senders, choices = np.nonzero(chosen == expert)
        mixed[senders] += gates[senders, choices, None] * (tokens[senders] @ weights[expert])
    inputs = {"tokens": tokens, "router": router, "weights": weights}
    return Example(FOLDER / "expert_routing.json", inputs, [mixed.astype(np.float32)], errors=[1e-5])
