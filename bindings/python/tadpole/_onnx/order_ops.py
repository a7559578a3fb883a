"""ONNX's ops that rank elements."""

import sys
from collections.abc import Sequence

from tadpole._onnx import calls
from tadpole._onnx.emitter import Emitter, Tensor
from tadpole._onnx.integers import entries_of, vector
from tadpole._onnx.node import OnnxNode, converts
from tadpole._onnx.shape_ops import as_matrix


@converts(TopK=10)
def top_k(g: Emitter, node: OnnxNode) -> Sequence[Tensor]:
    x, axis = node[0], node.axis(-1)
    (k,) = entries_of(g, node[1] if node[1].size == 1 else calls.scalar(g, node[1], "k"))
    shape = calls.splice(x.shape, axis, [k])
    results = [(x.dtype, shape), ("int64", shape)]
    arguments = {"axis": axis, "largest": node.flag("largest", True), "sorted": node.flag("sorted", True)}
    if isinstance(k, int):
        return g.emit_all("top_k", {"x": x}, results, k=k, **arguments)
    return g.emit_all("top_k", {"x": x, "k": vector(g, [k])}, results, **arguments)


@converts(ArgMax=1, ArgMin=1)
def arg_extreme(g: Emitter, node: OnnxNode) -> Tensor:
    x, axis, keep_dims = node[0], node.axis(0), node.flag("keepdims", True)
    shape = calls.splice(x.shape, axis, [1] if keep_dims else [])
    last_tie = node.flag("select_last_index")
    return g.emit(
        node.op.lower(), {"x": x}, "int64", shape, axis=axis, keep_dims=keep_dims, last_tie=last_tie
    )


@converts(Unique=11)
def unique(g: Emitter, node: OnnxNode) -> Sequence[Tensor]:
    x, axis = node[0], node.axis(0) if "axis" in node.attributes else None
    by_slices = axis is not None and x.rank > 1
    values, first, inverse, counts = _unique(g, _slice_keys(g, x, axis or 0) if by_slices else x)
    inverse = calls.reshape(g, inverse, [-1])
    if not node.flag("sorted", True):
        order = calls.unary(g, "argsort", first)
        values, first, counts = (calls.gather(g, each, order) for each in (values, first, counts))
        inverse = calls.gather(g, calls.unary(g, "argsort", order), inverse)
    return [calls.gather(g, x, first, axis or 0) if by_slices else values, first, inverse, counts]


def _unique(g: Emitter, x: Tensor) -> list[Tensor]:
    return g.emit_all(
        "unique", {"x": x}, [(x.dtype, [None]), ("int64", [None]), ("int64", x.shape), ("int64", [None])]
    )


def _slice_keys(g: Emitter, x: Tensor, axis: int) -> Tensor:
    """Gives one key for each slice, such that the keys are in the slices' lexicographic order."""
    keys = as_matrix(g, calls.permute(g, x, [axis, *(other for other in range(x.rank) if other != axis)]), 1)
    rows, width = keys.shape
    if not isinstance(width, int) or width == 0:
        raise ValueError(
            f"its slices have {calls.text_of([width])} elements; expected a fixed number above 0"
        )
    # Each round replaces the keys by their ranks, and joins two neighbours into one number.
    while width > 1:
        distinct, _, ranks, _ = _unique(g, keys)
        if width % 2:
            paddings = g.constant([[0, 0], [0, 1]], "int64")
            ranks = g.emit("pad", {"x": ranks, "paddings": paddings}, "int64", [rows, width + 1])
        width = (width + 1) // 2
        pairs = calls.reshape(g, ranks, [rows, width, 2])
        high = calls.binary(g, "multiply", calls.item(g, pairs, 2, 0), vector(g, distinct.shape))
        keys = calls.binary(g, "add", high, calls.item(g, pairs, 2, 1))
    return keys


@converts(NonMaxSuppression=10)
def non_max_suppression(g: Emitter, node: OnnxNode) -> Tensor:
    scores = node[1]
    if node.optional(4) is None:
        # With no threshold even a score of -inf counts, so it becomes a number below every float32.
        lowest = g.constant(-sys.float_info.max)
        scores = calls.binary(g, "maximum", calls.cast(g, scores, "float64"), lowest)
    max_output = node.optional(2) or g.constant(0, "int64")
    inputs = {
        "boxes": node[0],
        "scores": scores,
        "max_output": calls.binary(g, "maximum", max_output, g.constant(0, "int64")),
        "iou_threshold": node.optional(3) or g.constant(0, "float32"),
        "score_threshold": node.optional(4),
    }
    return g.emit(
        "non_max_suppression", inputs, "int64", [None, 3], center_boxes=node.flag("center_point_box")
    )
