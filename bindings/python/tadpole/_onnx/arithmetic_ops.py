"""ONNX's element-wise ops, reductions and matrix products."""

from collections.abc import Sequence

import numpy as np

from tadpole._onnx import calls
from tadpole._onnx.emitter import Emitter, Integer, Tensor
from tadpole._onnx.integers import product, vector
from tadpole._onnx.node import OnnxNode, converts, positive_axes
from tadpole._onnx.shape_ops import as_matrix
from tadpole._onnx.tensors import dtype_of

_NAMES = {
    "Add": "add",
    "And": "boolean_and",
    "Div": "divide",
    "Equal": "equals",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
    "LogSoftmax": "log_softmax",
    "Max": "maximum",
    "Min": "minimum",
    "Mul": "multiply",
    "Neg": "negative",
    "Not": "boolean_not",
    "Or": "boolean_or",
    "Sub": "subtract",
    "Xor": "not_equals",
}

# From these sizes on, a float has no fraction.
_WHOLE_FROM = {"bfloat16": 2**7, "float16": 2**10, "float32": 2**23, "float64": 2**52}


def _name_of(node: OnnxNode) -> str:
    return _NAMES.get(node.op, node.op.lower())


@converts(Abs=6, Exp=6, Log=6, Neg=6, Not=1, Sigmoid=6, Sqrt=6)
def unary(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.unary(g, _name_of(node), node[0])


@converts(Add=7, And=7, Div=7, Max=8, Min=8, Mul=7, Or=7, Sub=7)
def chain(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.chain(g, _name_of(node), node.operands())


@converts(Mod=10)
def mod(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.binary(g, "fmod" if node.flag("fmod") else "remainder", node[0], node[1])


@converts(Equal=7, Greater=7, GreaterOrEqual=12, Less=7, LessOrEqual=12, Xor=7)
def compare(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.binary(g, _name_of(node), node[0], node[1], "bool")


@converts(IsNaN=9)
def is_nan(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.binary(g, "not_equals", node[0], node[0], "bool")


@converts(Relu=6)
def relu(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.binary(g, "maximum", node[0], g.constant(0, node[0].dtype))


@converts(Reciprocal=6)
def reciprocal(g: Emitter, node: OnnxNode) -> Tensor:
    return calls.binary(g, "divide", g.constant(1, node[0].dtype), node[0])


@converts(Ceil=6, Floor=6)
def to_whole(g: Emitter, node: OnnxNode) -> Tensor:
    x = node[0]
    if node.op == "Floor":
        return _floor(g, x)
    return calls.unary(g, "negative", _floor(g, calls.unary(g, "negative", x)))


def _floor(g: Emitter, x: Tensor) -> Tensor:
    whole = calls.cast(g, calls.cast(g, x, "int64"), x.dtype)
    lower = calls.binary(
        g, "subtract", whole, calls.cast(g, calls.binary(g, "less", x, whole, "bool"), x.dtype)
    )
    # Everything else is its own floor: -0, NaN, and what int64 cannot hold.
    fits = calls.binary(
        g, "less", calls.unary(g, "abs", x), g.constant(_WHOLE_FROM[x.dtype], x.dtype), "bool"
    )
    has_fraction = calls.binary(g, "boolean_and", fits, calls.binary(g, "not_equals", x, whole, "bool"))
    return calls.where(g, has_fraction, lower, x)


@converts(Pow=7)
def power(g: Emitter, node: OnnxNode) -> Tensor:
    x, given = node.operands()
    exponent = given.array.item() if given.array is not None and given.size == 1 else None
    wide = calls.cast(g, x, "float32") if calls.is_half(x) else x
    if exponent in (1, 2, 3, 4):
        result = calls.chain(g, "multiply", [wide] * int(exponent))
    elif exponent == 0.5 and calls.is_float(x):
        # Unlike a square root, this power of -0 is 0, and of -inf is inf.
        is_lowest = calls.binary(g, "equals", wide, g.constant(-np.inf, wide.dtype), "bool")
        root = calls.where(g, is_lowest, g.constant(np.inf, wide.dtype), calls.unary(g, "sqrt", wide))
        result = calls.unary(g, "abs", root)
    else:
        raise ValueError("expected one constant as the exponent: 1, 2, 3, 4, or for floats 0.5")
    return calls.unsqueeze(g, calls.cast(g, result, x.dtype), range(max(given.rank - x.rank, 0)))


@converts(Clip=11)
def clip(g: Emitter, node: OnnxNode) -> Tensor:
    x = node[0]
    # In this order max wins where min is above it.
    for index, name, op in (1, "min", "maximum"), (2, "max", "minimum"):
        if bound := node.optional(index):
            x = calls.binary(g, op, x, calls.scalar(g, bound, name))
    return x


@converts(Cast=6, CastLike=15)
def cast(g: Emitter, node: OnnxNode) -> Tensor:
    # The attributes saturate and round_mode concern only 8-bit floats.
    return calls.cast(g, node[0], dtype_of(node.attributes["to"]) if node.op == "Cast" else node[1].dtype)


@converts(Hardmax=1, LogSoftmax=1, Softmax=1)
def along_axis(g: Emitter, node: OnnxNode) -> Tensor:
    x, axis = node[0], node.axis(-1 if node.version >= 13 else 1)
    if node.version >= 13 or axis == x.rank - 1:
        return calls.unary(g, _name_of(node), x, axis=axis)
    # Before opset 13 the axes from `axis` on count as one.
    return calls.reshape(g, calls.unary(g, _name_of(node), as_matrix(g, x, axis), axis=1), x.shape)


@converts(CumSum=11)
def cumsum(g: Emitter, node: OnnxNode) -> Tensor:
    axes = positive_axes(node.axes(1) or [], node[0].rank)
    if len(axes) != 1:
        raise ValueError(f"it has {len(axes)} axes; expected one")
    flags = {name: node.flag(name) for name in ("exclusive", "reverse")}
    return calls.unary(g, "cumsum", node[0], axis=axes[0], **flags)


def _reduce(g: Emitter, op: str, x: Tensor, axes: Sequence[int], keep_dims: bool) -> Tensor:
    """Here no axes means none."""
    if not axes:
        return x
    shape = [1 if axis in axes else n for axis, n in enumerate(x.shape) if keep_dims or axis not in axes]
    dtype = "int64" if op == "reduce_sum" and not calls.is_float(x) else x.dtype
    return g.emit(op, {"x": x}, dtype, shape, axes=sorted(axes), keep_dims=keep_dims)


@converts(ReduceL2=1, ReduceMax=1, ReduceMean=1, ReduceMin=1, ReduceSum=1)
def reduce(g: Emitter, node: OnnxNode) -> Tensor:
    x, keep_dims = node[0], node.flag("keepdims", True)
    axes = positive_axes(node.axes(1) or ([] if node.flag("noop_with_empty_axes") else range(x.rank)), x.rank)
    if node.op == "ReduceL2":
        # The square of a half or of an integer would overflow long before the norm does.
        wide = calls.cast(
            g, x, "float32" if calls.is_half(x) else x.dtype if calls.is_float(x) else "float64"
        )
        squares = calls.binary(g, "multiply", wide, wide)
        result = calls.unary(g, "sqrt", _reduce(g, "reduce_sum", squares, axes, keep_dims))
    elif node.op == "ReduceMean" and not calls.is_float(x):
        wide_type = "uint64" if x.dtype == "uint64" else "int64"
        total = calls.cast(g, _reduce(g, "reduce_sum", x, axes, keep_dims), wide_type)
        count = calls.reshape(g, vector(g, [product(g, [x.shape[axis] for axis in axes])]), [])
        result = calls.binary(g, "divide", total, calls.cast(g, count, wide_type))
    else:
        if node.op in ("ReduceMin", "ReduceMax"):
            x = _never_empty(g, x, axes, highest=node.op == "ReduceMin")
        result = _reduce(g, "reduce_" + node.op.removeprefix("Reduce").lower(), x, axes, keep_dims)
    return calls.cast(g, result, x.dtype)


def _never_empty(g: Emitter, x: Tensor, axes: Sequence[int], highest: bool) -> Tensor:
    """Extends each axis that may be empty by the type's extreme, which is ONNX's result for no elements."""
    added = [int(axis in axes and (n == 0 or not isinstance(n, int))) for axis, n in enumerate(x.shape)]
    if not any(added):
        return x
    extremes: tuple[float, float] = (-np.inf, np.inf) if calls.is_float(x) else (False, True)
    if "int" in x.dtype:
        extremes = (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    paddings, value = g.constant([[0, n] for n in added], "int64"), g.constant(extremes[highest], x.dtype)
    shape = [(1 if n == 0 else None) if more else n for n, more in zip(x.shape, added, strict=True)]
    return g.emit("pad", {"x": x, "paddings": paddings, "value": value}, x.dtype, shape)


def _transposed(g: Emitter, x: Tensor) -> Tensor:
    return calls.permute(g, x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def _product(
    g: Emitter, a: Tensor, b: Tensor, transpose_a: bool = False, transpose_b: bool = False
) -> Tensor:
    left, right = _transposed(g, a) if transpose_a else a, _transposed(g, b) if transpose_b else b
    if calls.is_float(a):
        columns: Sequence[Integer] = right.shape[-1:] if b.rank > 1 else ()
        shape = [*calls.broadcast_shape(a.shape[:-2], b.shape[:-2]), *left.shape[-2:-1], *columns]
        flags = {"transpose_a": int(transpose_a), "transpose_b": int(transpose_b)}
        return g.emit("matmul", {"a": a, "b": b}, a.dtype, shape, **flags)
    # Tadpole's matmul takes only floats, in which large integers would round.
    if b.rank > 1:
        right = _transposed(g, right)
        if a.rank > 1:
            left, right = calls.unsqueeze(g, left, [a.rank - 1]), calls.unsqueeze(g, right, [b.rank - 2])
    terms = calls.binary(g, "multiply", left, right)
    return calls.cast(g, _reduce(g, "reduce_sum", terms, [terms.rank - 1], False), a.dtype)


@converts(MatMul=1)
def matmul(g: Emitter, node: OnnxNode) -> Tensor:
    return _product(g, node[0], node[1])


@converts(Gemm=7)
def gemm(g: Emitter, node: OnnxNode) -> Tensor:
    alpha, beta = node.attributes.get("alpha", 1.0), node.attributes.get("beta", 1.0)
    addend = node.optional(2) if beta != 0 else None
    # Halves round once, at the end.
    dtype = "float32" if calls.is_half(node[0]) and (addend or alpha != 1) else node[0].dtype
    a, b = calls.cast(g, node[0], dtype), calls.cast(g, node[1], dtype)
    transpose_a, transpose_b = (node.attributes.get(name, 0) != 0 for name in ("transA", "transB"))
    result = _scaled(g, _product(g, a, b, transpose_a and a.rank > 1, transpose_b), alpha, "alpha")
    if addend:
        result = calls.binary(g, "add", result, _scaled(g, calls.cast(g, addend, dtype), beta, "beta"))
    return calls.cast(g, result, node[0].dtype)


def _scaled(g: Emitter, x: Tensor, factor: float, name: str) -> Tensor:
    if factor == 1:
        return x
    if calls.is_float(x):
        return calls.binary(g, "multiply", x, g.constant(factor, x.dtype))
    if not factor.is_integer() or abs(factor) >= 2**63:
        raise ValueError(
            f"{name} is {factor}; expected a whole number, since ONNX does not say how integers round"
        )
    return calls.binary(g, "multiply", x, g.constant(np.int64(factor).astype(x.dtype)))
