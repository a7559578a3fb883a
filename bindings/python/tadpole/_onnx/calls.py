"""The calls that many ONNX ops are made of, each with the rule for its result's shape."""

import functools
import itertools
from collections.abc import Sequence

from tadpole._onnx.emitter import Emitter, Integer, Shape, Tensor, Unknown
from tadpole._onnx.integers import numbers, ratio, vector


def is_float(x: Tensor) -> bool:
    return "float" in x.dtype


def is_half(x: Tensor) -> bool:
    return x.dtype in ("float16", "bfloat16")


def text_of(shape: Shape) -> str:
    return f"[{', '.join(str(n) if isinstance(n, int) else '?' for n in shape)}]"


def splice(shape: Shape, axis: int, lengths: Shape) -> Shape:
    """Puts `lengths` in the place of one axis."""
    return [*shape[:axis], *lengths, *shape[axis + 1 :]]


def broadcast_shape(*shapes: Shape) -> Shape:
    result: list[Integer | None] = []
    for lengths in itertools.zip_longest(*map(reversed, shapes), fillvalue=1):
        others = set(lengths) - {1}
        fixed = [n for n in others if isinstance(n, int)]
        if len(fixed) > 1:
            raise ValueError(f"the shapes {' and '.join(map(text_of, shapes))} do not broadcast")
        result.append(fixed[0] if fixed else None if len(others) > 1 else next(iter(others), 1))
    return result[::-1]


def cast(g: Emitter, x: Tensor, dtype: str) -> Tensor:
    return x if x.dtype == dtype else g.emit("cast", {"x": x}, dtype, x.shape, dtype=dtype)


def unary(g: Emitter, op: str, x: Tensor, **arguments: object) -> Tensor:
    return g.emit(op, {"x": x}, x.dtype, x.shape, **arguments)


def binary(g: Emitter, op: str, x: Tensor, y: Tensor, dtype: str | None = None) -> Tensor:
    return g.emit(op, {"x": x, "y": y}, dtype or x.dtype, broadcast_shape(x.shape, y.shape))


def chain(g: Emitter, op: str, operands: Sequence[Tensor]) -> Tensor:
    return functools.reduce(lambda x, y: binary(g, op, x, y), operands)


def where(g: Emitter, cond: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return g.emit(
        "where", {"cond": cond, "x": x, "y": y}, x.dtype, broadcast_shape(cond.shape, x.shape, y.shape)
    )


def gather(g: Emitter, x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    shape = splice(x.shape, axis, indices.shape)
    return g.emit("gather", {"x": x, "indices": indices}, x.dtype, shape, axis=axis)


def item(g: Emitter, x: Tensor, axis: int, index: int) -> Tensor:
    """Gives a view of one position of an axis, without that axis."""
    length = x.shape[axis]
    if isinstance(length, int) and not -length <= index < length:
        raise ValueError(f"the index {index} is out of range for axis {axis} of length {length}")
    bounds = {"begin": [0] * axis + [index], "end": [0] * (axis + 1), "strides": [1] * (axis + 1)}
    masks = {"end_mask": (1 << axis) - 1, "shrink_axis_mask": 1 << axis}
    return g.emit("strided_slice", {"x": x}, x.dtype, splice(x.shape, axis, []), **bounds, **masks)


def permute(g: Emitter, x: Tensor, axes: Sequence[int]) -> Tensor:
    if x.origin and x.origin.op == "permute":
        earlier = dict(x.origin.arguments)["axes"]
        return permute(g, x.origin.inputs[0][1], [earlier[axis] for axis in axes])
    if list(axes) == sorted(axes):
        return x
    return g.emit("permute", {"x": x}, x.dtype, [x.shape[axis] for axis in axes], axes=axes)


def with_lists(g: Emitter, op: str, x: Tensor, shape: Shape, /, **lists: Sequence[Integer]) -> Tensor:
    """Calls an op that takes its lists either all as arguments or all as inputs."""
    if all(numbers(each) is not None for each in lists.values()):
        return g.emit(op, {"x": x}, x.dtype, shape, **lists)
    return g.emit(op, {"x": x} | {name: vector(g, each) for name, each in lists.items()}, x.dtype, shape)


def reshape(g: Emitter, x: Tensor, lengths: Sequence[Integer]) -> Tensor:
    """A -1 stands for what is left, and a 0 for itself."""
    target = list(lengths)
    if target.count(-1) > 1 or any(isinstance(n, int) and n < -1 for n in target):
        raise ValueError(f"the shape is {text_of(target)}; expected lengths, and at most one -1")
    if -1 in target and (rest := ratio(x.shape, [n for n in target if n != -1])) is not None:
        target[target.index(-1)] = rest
    # An earlier reshape is passed over, unless a run has to check it.
    if x.origin and x.origin.op == "reshape" and ratio(x.origin.inputs[0][1].shape, x.shape) == 1:
        x = x.origin.inputs[0][1]
    if tuple(target) == x.shape:
        return x
    shape = [None if n == -1 else n for n in target]
    if is_implied(x, target):
        target = [n if isinstance(n, int) else -1 for n in target]
    return with_lists(g, "reshape", x, shape, shape=target)


def is_implied(x: Tensor, target: Sequence[Integer]) -> bool:
    """Whether one length of a new shape is unknown, and is in every run what the others leave."""
    return sum(isinstance(n, Unknown) for n in target) == 1 and ratio(x.shape, target) == 1


def unsqueeze(g: Emitter, x: Tensor, axes: Sequence[int]) -> Tensor:
    lengths = iter(x.shape)
    return reshape(g, x, [1 if axis in axes else next(lengths) for axis in range(x.rank + len(axes))])


def scalar(g: Emitter, x: Tensor, name: str) -> Tensor:
    if x.size not in (1, None):
        raise ValueError(f"{name} has shape {text_of(x.shape)}; expected one element")
    return reshape(g, x, [])


def broadcast_to(g: Emitter, x: Tensor, lengths: Sequence[Integer]) -> Tensor:
    if any(isinstance(n, int) and n < 0 for n in lengths):
        raise ValueError(f"the shape {text_of(lengths)} has a negative length")
    return x if tuple(lengths) == x.shape else with_lists(g, "broadcast_to", x, lengths, shape=lengths)
