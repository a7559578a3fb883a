"""ONNX's ops that make tensors, or give them another shape."""

import itertools
from collections.abc import Sequence

import numpy as np

from tadpole import _core
from tadpole._onnx import calls
from tadpole._onnx.emitter import Emitter, Integer, Tensor, Unknown
from tadpole._onnx.integers import compute, entries_of, numbers, product, replaced, vector
from tadpole._onnx.node import OnnxNode, converts, positive_axes
from tadpole._onnx.tensors import dtype_of


@converts(Identity=1)
def identity(g: Emitter, node: OnnxNode) -> Tensor:
    return node[0]


@converts(Constant=1)
def constant(g: Emitter, node: OnnxNode) -> Tensor:
    if len(node.attributes) != 1:
        raise ValueError(f"it has {len(node.attributes)} values; expected one")
    ((name, value),) = node.attributes.items()
    if "string" in name:
        raise ValueError("Tadpole has no type for STRING")
    return g.constant(value, "float32" if "float" in name else "int64" if "int" in name else None)


@converts(ConstantOfShape=9)
def constant_of_shape(g: Emitter, node: OnnxNode) -> Tensor:
    value = calls.scalar(g, g.constant(node.attributes.get("value", np.float32(0))), "value")
    return calls.broadcast_to(g, value, entries_of(g, node[0], "the shape"))


@converts(Shape=1)
def shape(g: Emitter, node: OnnxNode) -> Tensor:
    return vector(g, node[0].shape[node.attributes.get("start") : node.attributes.get("end")])


@converts(Size=1)
def size(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.reshape(g, vector(g, [product(g, node[0].shape)]), [])


@converts(Range=11)
def arange(g: Emitter, node: OnnxNode) -> Tensor:
    dtype = dtype_of(node.attributes.get("stash_type", 1)) if calls.is_half(node[0]) else node[0].dtype
    if calls.is_half(node[0]) and dtype not in ("float32", "float64"):
        raise ValueError(f"stash_type is {dtype}; expected float32 or float64")
    start, stop, step = (calls.cast(g, each, dtype) for each in node.operands())
    length: Integer | None = None
    if all(each.array is not None for each in (start, stop, step)):
        (length,) = _core.Op("arange").infer(start.array, stop.array, step.array)[0].shape
    elif dtype == "int64" and entries_of(g, start) + entries_of(g, step) == [0, 1] and stop.size == 1:
        (length,) = entries_of(g, stop)
    result = g.emit("arange", {"start": start, "stop": stop, "step": step}, dtype, [length])
    return calls.cast(g, result, node[0].dtype)


@converts(Transpose=1)
def transpose(g: Emitter, node: OnnxNode) -> Tensor:
    rank = node[0].rank
    axes = node.attributes.get("perm", range(rank)[::-1])
    if sorted(axes) != list(range(rank)):
        raise ValueError(f"perm is {axes}; expected each of the {rank} axes once")
    return calls.permute(g, node[0], list(axes))


@converts(Reshape=5)
def reshape(g: Emitter, node: OnnxNode) -> Tensor:
    x, target = node[0], entries_of(g, node[1], "the shape")
    if node.flag("allowzero"):
        return calls.reshape(g, x, target)
    if 0 in target[x.rank :]:
        raise ValueError(f"the shape {calls.text_of(target)} copies an axis that rank {x.rank} lacks")
    # A 0 copies the length of x, also if it is itself the length of an empty tensor.
    copies = [*x.shape[: len(target)], *target[x.rank :]]
    target = [copy if n == 0 else n for n, copy in zip(target, copies, strict=True)]
    may_be_zero = [isinstance(n, Unknown) and n is not copy for n, copy in zip(target, copies, strict=True)]
    if any(may_be_zero) and not calls.is_implied(x, target):
        at_run = replaced(g, target, 0, copies)
        target = [at_run[axis] if may_be_zero[axis] else n for axis, n in enumerate(target)]
    return calls.reshape(g, x, target)


def as_matrix(g: Emitter, x: Tensor, axis: int) -> Tensor:
    rows, columns = product(g, x.shape[:axis]), product(g, x.shape[axis:])
    # Beside a length that may be 0, a -1 could be anything.
    if isinstance(rows, int) and rows > 0:
        columns = -1
    elif isinstance(columns, int) and columns > 0:
        rows = -1
    return calls.reshape(g, x, [rows, columns])


@converts(Flatten=1)
def flatten(g: Emitter, node: OnnxNode) -> Tensor:
    x = node[0]
    return as_matrix(g, x, x.rank if node.attributes.get("axis", 1) == x.rank else node.axis(1))


@converts(Squeeze=1)
def squeeze(g: Emitter, node: OnnxNode) -> Tensor:
    x, axes = node[0], node.axes(1)
    if axes is None:
        if x.size is None:
            raise ValueError(
                f"with no axes, the rank that it gives {calls.text_of(x.shape)} depends on the run"
            )
        axes = [axis for axis, length in enumerate(x.shape) if length == 1]
    axes = positive_axes(axes, x.rank)
    if any(isinstance(x.shape[axis], int) and x.shape[axis] != 1 for axis in axes):
        raise ValueError(f"the axes {axes} of {calls.text_of(x.shape)} are not all of length 1")
    return calls.reshape(g, x, [length for axis, length in enumerate(x.shape) if axis not in axes])


@converts(Unsqueeze=1)
def unsqueeze(g: Emitter, node: OnnxNode) -> Tensor:
    axes = node.axes(1) or []
    return calls.unsqueeze(g, node[0], positive_axes(axes, node[0].rank + len(axes)))


@converts(Expand=8)
def expand(g: Emitter, node: OnnxNode) -> Tensor:
    x, wanted = node[0], entries_of(g, node[1], "the shape")
    # Unlike NumPy's broadcast_to, it keeps the length of x where the shape has a 1.
    certain = calls.broadcast_shape(x.shape, wanted)
    if None not in certain:
        return calls.broadcast_to(g, x, [n for n in certain if n is not None])
    rank = len(certain)
    at_run = replaced(g, [*[1] * (rank - len(wanted)), *wanted], 1, [*[1] * (rank - x.rank), *x.shape])
    return calls.broadcast_to(g, x, [at_run[axis] if n is None else n for axis, n in enumerate(certain)])


@converts(Tile=6)
def tile(g: Emitter, node: OnnxNode) -> Tensor:
    x, repeats = node[0], entries_of(g, node[1], "repeats")
    if len(repeats) != x.rank:
        raise ValueError(f"repeats has {len(repeats)} values; expected {x.rank}, one for each axis")
    pairs = list(zip(repeats, x.shape, strict=True))
    lengths = [compute(g, "multiply", count, length) for count, length in pairs]
    if all(1 in pair for pair in pairs):
        return calls.broadcast_to(g, x, lengths)
    # The copies lie along a new axis before each old one. Leaving out lengths of 1 keeps the rank low.
    axes = [axis for count, length in pairs for axis in ((1, count), (length, length)) if axis[1] != 1]
    spread = calls.reshape(g, x, [before for before, _ in axes])
    return calls.reshape(g, calls.broadcast_to(g, spread, [after for _, after in axes]), lengths)


@converts(Concat=4)
def concat(g: Emitter, node: OnnxNode) -> Tensor:
    parts, axis = node.operands(), node.axis(0)
    if len(parts) == 1:
        return parts[0]
    columns = list(zip(*(part.shape for part in parts), strict=True))
    common = [next((n for n in column if isinstance(n, int)), column[0]) for column in columns]
    joined = numbers(columns[axis])
    lengths = calls.splice(common, axis, [None if joined is None else sum(joined)])
    return g.emit("concat", {"inputs": parts}, parts[0].dtype, lengths, axis=axis)


@converts(Split=2)
def split(g: Emitter, node: OnnxNode) -> Sequence[Tensor]:
    x, axis = node[0], node.axis(0)
    sizes = _part_sizes(g, node, x.shape[axis])
    starts = itertools.accumulate([0, *sizes[:-1]], lambda start, n: compute(g, "add", start, n))
    before, after = axis, x.rank - axis - 1
    return [
        calls.with_lists(
            g,
            "slice",
            x,
            calls.splice(x.shape, axis, [n]),
            begin=[*[0] * before, start, *[0] * after],
            size=[*[-1] * before, n, *[-1] * after],
        )
        for start, n in zip(starts, sizes, strict=True)
    ]


def _part_sizes(g: Emitter, node: OnnxNode, length: Integer) -> list[Integer]:
    count, given = node.output_count, node.optional(1)
    sizes: list[Integer]
    if given is not None and given.array is not None:
        sizes = given.array.ravel().tolist()
    elif given is not None:
        sizes = entries_of(g, given, "split")
    elif "split" in node.attributes:
        sizes = node.attributes["split"]
    elif node.attributes.get("num_outputs", count) != count:
        raise ValueError(f"num_outputs is {node.attributes['num_outputs']}; expected {count}, as it has")
    else:
        whole = compute(g, "divide", compute(g, "add", length, count - 1), count)
        sizes = [*[whole] * (count - 1), compute(g, "subtract", length, product(g, [whole, count - 1]))]
    if len(sizes) != count:
        raise ValueError(f"split has {len(sizes)} values; expected {count}, one for each output")
    fixed = numbers(sizes)
    if fixed is not None and (min(fixed) < 0 or (isinstance(length, int) and sum(fixed) != length)):
        raise ValueError(f"parts of the lengths {fixed} do not make up an axis of {calls.text_of([length])}")
    return sizes
