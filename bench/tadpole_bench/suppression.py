"""Non-maximum suppression of random boxes, for the jobs and the sweep."""

from functools import partial

import numpy as np
import tadpole

from .case import Array, Case, Graph
from .options import SEED

MAX_OUTPUT, IOU_THRESHOLD = 100, 0.5


def numpy_suppression(boxes: Array, scores: Array, threshold: Array) -> Array:
    """For one image, whose boxes have their lower corners first."""
    selected = []
    for label, row in enumerate(scores):
        left = np.flatnonzero(row > threshold)
        left = left[np.argsort(-row[left], kind="stable")]
        low, high = boxes[left, :2], boxes[left, 2:]
        shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(-1)
        areas = (high - low).prod(-1)
        overlaps = shared / (areas[:, None] + areas - shared) > IOU_THRESHOLD
        dropped = np.zeros(len(left), bool)
        for rank in range(len(left)):
            if not dropped[rank]:
                dropped[rank + 1 :] |= overlaps[rank, rank + 1 :]
        selected += [(0, label, box) for box in left[~dropped][:MAX_OUTPUT]]
    return np.array(selected, np.int64).reshape(-1, 3)


def suppression(count: int, classes: int, share_above: float) -> Case:
    rng = np.random.default_rng(SEED)
    corners = 500 * rng.random((1, count, 2), np.float32)
    sizes = 20 + 180 * rng.random((1, count, 2), np.float32)
    boxes = np.concatenate([corners, corners + sizes], -1)
    scores = rng.random((1, classes, count), np.float32)
    threshold = np.array([1 - share_above], np.float32)
    nodes = f"""most = Constant<value_ints = [{MAX_OUTPUT}]>()
        iou = Constant<value_floats = [{IOU_THRESHOLD}]>()
        out0 = NonMaxSuppression(boxes, scores, most, iou, threshold)"""
    by_matrix = partial(numpy_suppression, boxes[0], scores[0], threshold)
    return Case(
        inputs={"boxes": boxes, "scores": scores, "threshold": threshold},
        tadpole=lambda b, s, least: tadpole.non_max_suppression(b, s, MAX_OUTPUT, IOU_THRESHOLD, least),
        expected=[by_matrix()],
        onnx=[Graph("NonMaxSuppression", nodes)],
        prepared={"NumPy": lambda: {"a matrix of overlaps for each class": by_matrix}},
    )
