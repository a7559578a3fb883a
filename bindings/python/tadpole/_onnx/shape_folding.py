"""Follows lengths through the nodes that take a shape apart and put a new one together.

An exporter writes `x.reshape(x.shape[0], -1)` as Shape, Gather, Unsqueeze and Concat. Seeing through those
keeps fixed lengths fixed, and leaves the graph few such nodes to run.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from tadpole._onnx import calls
from tadpole._onnx.emitter import Emitter, Integer, Tensor
from tadpole._onnx.integers import MAX_ENTRIES, entries_of, vector
from tadpole._onnx.node import CONVERTERS, OnnxNode

# These ops only move the elements of these inputs.
_MOVED = {
    "Concat": slice(None),
    "Gather": slice(1),
    "Reshape": slice(1),
    "Slice": slice(1),
    "Split": slice(1),
    "Squeeze": slice(1),
    "Unsqueeze": slice(1),
    "Where": slice(1, 3),
}


def convert_node(g: Emitter, node: OnnxNode) -> Sequence[Tensor]:
    folded = _fold_comparison(g, node) if node.op == "Equal" else _fold_move(g, node)
    return folded or _convert(g, node)


def _convert(g: Emitter, node: OnnxNode) -> Sequence[Tensor]:
    results = CONVERTERS[node.op].convert(g, node)
    return [results] if isinstance(results, Tensor) else results


def _is_short(tensor: Tensor) -> bool:
    return (
        tensor.dtype == "int64"
        and tensor.rank <= 1
        and tensor.size is not None
        and tensor.size <= MAX_ENTRIES
    )


def _fold_move(g: Emitter, node: OnnxNode) -> Sequence[Tensor] | None:
    """Runs the op on the positions of the entries, to see where each one goes."""
    moved = range(len(node.inputs))[_MOVED.get(node.op, slice(0))]
    others = [tensor for index, tensor in enumerate(node.inputs) if tensor and index not in moved]
    if not all(_is_short(node[index]) for index in moved) or any(tensor.array is None for tensor in others):
        return None
    if node.op != "Concat" and not any(node[index].entries for index in moved):
        return None
    table: list[Integer] = []
    inputs = list(node.inputs)
    for index in moved:
        entries = entries_of(g, node[index])
        positions = np.arange(len(table), len(table) + len(entries))
        inputs[index] = g.constant(positions if node[index].rank else positions[0], "int64")
        table += entries
    results = []
    for result in _convert(g, dataclasses.replace(node, inputs=inputs)):
        if result.array is None or not _is_short(result):
            return None
        entries = [table[position] for position in result.array.flat]
        results.append(calls.reshape(g, vector(g, entries), result.shape))
        if results[-1].array is None:
            results[-1].entries = tuple(entries)
    return results


def _fold_comparison(g: Emitter, node: OnnxNode) -> Sequence[Tensor] | None:
    """PyTorch's `expand` looks for -1 among its lengths."""
    x, y = node.operands()
    if not x.entries or y.array is None or y.shape != x.shape:
        return None
    pairs = list(zip(x.entries, y.array.flat, strict=True))
    if not all(isinstance(entry, int) or (entry.is_length and number < 0) for entry, number in pairs):
        return None
    equal = [entry == int(number) for entry, number in pairs]
    return [g.constant(np.reshape(equal, y.array.shape), "bool")]
