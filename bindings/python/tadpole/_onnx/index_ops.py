"""ONNX's ops that select, place or pad elements."""

from tadpole._onnx import calls
from tadpole._onnx.emitter import Emitter, Integer, Tensor
from tadpole._onnx.integers import INT64_MAX, compute, entries_of, numbers, vector
from tadpole._onnx.node import OnnxNode, converts, positive_axes

_WHOLE_AXIS = (0, INT64_MAX, 1)


@converts(Where=9)
def where(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.where(g, *node.operands())


def _coordinates(g: Emitter, x: Tensor) -> Tensor:
    return g.emit("nonzero", {"x": x}, "int64", [None, x.rank])


@converts(NonZero=9)
def nonzero(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.permute(g, _coordinates(g, node[0]), [1, 0])


@converts(Compress=9)
def compress(g: Emitter, node: OnnxNode) -> Tensor:
    x, mask = node.operands()
    if mask.rank != 1:
        raise ValueError(f"the condition has rank {mask.rank}; expected 1")
    x, axis = (x, node.axis(0)) if "axis" in node.attributes else (calls.reshape(g, x, [-1]), 0)
    if mask.shape[0] != x.shape[axis]:
        # The condition may be shorter than the axis.
        return calls.gather(g, x, calls.item(g, _coordinates(g, mask), 1, 0), axis)
    return g.emit(
        "boolean_mask", {"x": x, "mask": mask}, x.dtype, calls.splice(x.shape, axis, [None]), axis=axis
    )


@converts(Gather=1)
def gather(g: Emitter, node: OnnxNode) -> Tensor:
    x, indices = node.operands()
    if indices.rank == 0 and indices.array is not None:
        return calls.item(g, x, node.axis(0), int(indices.array))
    return calls.gather(g, x, indices, node.axis(0))


@converts(GatherElements=11)
def gather_elements(g: Emitter, node: OnnxNode) -> Tensor:
    x, indices = node.operands()
    return g.emit("gather_elements", {"x": x, "indices": indices}, x.dtype, indices.shape, axis=node.axis(0))


@converts(GatherND=11)
def gather_nd(g: Emitter, node: OnnxNode) -> Tensor:
    x, indices = node.operands()
    batch_dims, indexed = node.attributes.get("batch_dims", 0), indices.shape[-1]
    if not isinstance(indexed, int):
        raise ValueError("only a run tells the last length of its indices, which sets the result's rank")
    shape = indices.shape[:-1] + x.shape[batch_dims + indexed :]
    return g.emit("gather_nd", {"x": x, "indices": indices}, x.dtype, shape, batch_dims=batch_dims)


@converts(ScatterElements=11, ScatterND=11)
def scatter(g: Emitter, node: OnnxNode) -> Tensor:
    x, indices, updates = node.operands()
    reduction = node.choice("reduction", "none", "add", "mul", "min", "max", "mean").replace("none", "assign")
    inputs = {"x": x, "indices": indices, "updates": updates}
    if node.op == "ScatterND":
        return g.emit("scatter_nd_update", inputs, x.dtype, x.shape, reduction=reduction)
    return g.emit("scatter_elements", inputs, x.dtype, x.shape, axis=node.axis(0), reduction=reduction)


@converts(Slice=10)
def strided_slice(g: Emitter, node: OnnxNode) -> Tensor:
    x, starts, ends = node[0], entries_of(g, node[1], "starts"), entries_of(g, node[2], "ends")
    steps = entries_of(g, node[4], "steps") if node.optional(4) else [1] * len(starts)
    axes = node.axes(3)
    axes = positive_axes(range(len(starts)) if axes is None else axes, x.rank)
    if not len(starts) == len(ends) == len(steps) == len(axes):
        raise ValueError("starts, ends, axes and steps differ in length")
    if 0 in steps:
        raise ValueError("a step is 0")

    ranges: list[tuple[Integer, Integer, Integer]] = [_WHOLE_AXIS] * x.rank
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        ranges[axis] = (_clamped_start(g, start, step, x.shape[axis]), end, step)
    shape = [_slice_length(length, *bounds) for length, bounds in zip(x.shape, ranges, strict=True)]
    if tuple(shape) == x.shape and all(step == 1 for step in steps):
        return x
    begin, end_, strides = zip(*ranges[: max(axes) + 1], strict=True)
    return calls.with_lists(g, "strided_slice", x, shape, begin=begin, end=end_, strides=strides)


def _clamped_start(g: Emitter, start: Integer, step: Integer, length: Integer) -> Integer:
    """Going backwards from before the first element, ONNX takes that element, and Python's rule nothing."""
    is_inside = start >= -1 if isinstance(start, int) else start.is_length
    if is_inside or (isinstance(step, int) and step > 0):
        return start
    return compute(g, "maximum", start, compute(g, "subtract", 0, length))


def _slice_length(length: Integer, start: Integer, end: Integer, step: Integer) -> Integer | None:
    if start == 0 and step == 1 and end in (INT64_MAX, length):
        return length
    fixed = numbers([length, start, end, step])
    return None if fixed is None else len(range(fixed[0])[slice(*fixed[1:])])


@converts(Pad=11)
def pad(g: Emitter, node: OnnxNode) -> Tensor:
    x, amounts, axes = node[0], entries_of(g, node[1], "pads"), node.axes(3)
    mode = node.choice("mode", "constant", "reflect", "edge", "wrap")
    axes = positive_axes(range(x.rank) if axes is None else axes, x.rank)
    if len(amounts) != 2 * len(axes):
        raise ValueError(f"pads has {len(amounts)} values; expected {2 * len(axes)}, two for each axis")
    if all(amount == 0 for amount in amounts):
        return x

    pairs: list[list[Integer]] = [[0, 0]] * x.rank
    shape: list[Integer | None] = list(x.shape)
    for position, axis in enumerate(axes):
        pairs[axis] = amounts[position :: len(axes)]
        if pairs[axis] != [0, 0]:
            terms = numbers([x.shape[axis], *pairs[axis]])
            shape[axis] = None if terms is None else sum(terms)
    paddings = calls.reshape(g, vector(g, [amount for pair in pairs for amount in pair]), [x.rank, 2])
    value = node.optional(2) if mode == "constant" else None
    return g.emit("pad", {"x": x, "paddings": paddings, "value": value}, x.dtype, shape, mode=mode)


@converts(OneHot=11)
def onehot(g: Emitter, node: OnnxNode) -> Tensor:
    indices, depth, values = node.operands()
    axis = node.axis(-1, indices.rank + 1)
    (length,) = entries_of(g, calls.scalar(g, depth, "depth"))
    inputs = {
        "indices": calls.cast(g, indices, "int64") if calls.is_float(indices) else indices,
        "depth": vector(g, [length]),
        "on": calls.item(g, values, 0, 1),
        "off": calls.item(g, values, 0, 0),
    }
    shape = [*indices.shape[:axis], length, *indices.shape[axis:]]
    return g.emit("onehot", inputs, values.dtype, shape, axis=axis, wrap_negative=True)
