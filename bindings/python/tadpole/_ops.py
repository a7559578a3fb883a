# Generated from the declarations in ops/. To update it: cmake --build build --target tadpole_python_api
# ruff: noqa
# fmt: off
"""One function for each built-in op."""

from __future__ import annotations

import math as _math
from collections.abc import Sequence
from typing import Literal, NamedTuple, SupportsIndex

from tadpole._lookup import find as _find
from tadpole._types import Array, ArrayLike, DTypeLike, Flag, Integers, Out, Real

__all__ = [
    "Where",
    "abs",
    "add",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "boolean_and",
    "boolean_mask",
    "boolean_not",
    "boolean_or",
    "broadcast_to",
    "cast",
    "concat",
    "cumsum",
    "divide",
    "equals",
    "exp",
    "filter_logits",
    "fmod",
    "gather",
    "index_select",
    "take",
    "gather_elements",
    "gather_nd",
    "greater",
    "greater_equal",
    "hardmax",
    "identity",
    "less",
    "less_equal",
    "log",
    "log_softmax",
    "matmul",
    "matmul_top_k",
    "MatmulTopKResult",
    "maximum",
    "minimum",
    "multiply",
    "nearest",
    "NearestResult",
    "negative",
    "non_max_suppression",
    "nonzero",
    "not_equals",
    "onehot",
    "pack_bits",
    "pad",
    "penalize",
    "permute",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_sum",
    "remainder",
    "reshape",
    "sample",
    "SampleResult",
    "scatter_add",
    "scatter_elements",
    "scatter_max",
    "scatter_min",
    "scatter_mul",
    "scatter_nd_add",
    "scatter_nd_update",
    "scatter_sub",
    "scatter_upd",
    "searchsorted",
    "select",
    "shape",
    "sigmoid",
    "slice",
    "softmax",
    "sort",
    "sqrt",
    "strided_slice",
    "subtract",
    "top_k",
    "TopKResult",
    "unique",
    "UniqueResult",
    "unpack_bits",
    "where",
]


_op_Where = _find("Where")


def Where(
    cond: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """With one input, nonzero; with three, select along axis 0.

    Args:
        cond (any type): NaN is true, and -0.0 is false.
        x (any type): The values where cond is true.
        y (any type): The values where cond is false; the shape of x.
        out: An array to write into, of the result's type and shape.

    Returns:
        As nonzero or select gives.

    Example:
        >>> tadpole.Where([1, 0], [1, 2], [3, 4])
        array([1, 4])
    """
    return _op_Where(cond, x, y, out)


_op_abs = _find("abs")


def abs(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """The absolute value. The lowest signed integer stays as it is.

    Args:
        x (any type but bool): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type and shape of x.

    Example:
        >>> tadpole.abs([-2, 3])
        array([2, 3])
    """
    return _op_abs(x, out)


_op_add = _find("add")


def add(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Adds x and y. Two bools add as or.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to. Integers wrap.

    Example:
        >>> tadpole.add([1, 2], 10)
        array([11, 12])
    """
    return _op_add(x, y, out)


_op_arange = _find("arange")


def arange(
    start: ArrayLike,
    stop: ArrayLike,
    step: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Counts from start up to, but not including, stop. Element i is start + i * step.

    Args:
        start (any type but bool): One element.
        stop (any type but bool): One element, of the type of start.
        step (any type but bool): One element of that type, not 0; negative counts down.
        out: An array to write into, of the result's type and shape.

    Returns:
        A vector of that type, on a GPU if an input is. Integers are exact, and floats are computed in
            float64.

    Example:
        >>> tadpole.arange(1, 10, 3)
        array([1, 4, 7])
    """
    return _op_arange(start, stop, step, out)


_op_argmax = _find("argmax")


def argmax(
    x: ArrayLike,
    axis: SupportsIndex | None = None,
    keep_dims: Flag = False,
    last_tie: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The index of the largest element, or of the first NaN.

    Args:
        x (any type): The values to search.
        axis: The axis to search; without it, all of x in C order.
        keep_dims: Keep each searched axis, with length 1.
        last_tie: Of equal elements the last wins, not the first.
        out: An array to write into, of the result's type and shape.

    Returns:
        The indices, as int64.

    Example:
        >>> tadpole.argmax([[1, 9, 4], [8, 2, 6]], axis=1)
        array([1, 0])
    """
    return _op_argmax(x, axis, keep_dims, last_tie, out)


_op_argmin = _find("argmin")


def argmin(
    x: ArrayLike,
    axis: SupportsIndex | None = None,
    keep_dims: Flag = False,
    last_tie: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The index of the smallest element, or of the first NaN.

    Args:
        x (any type): The values to search.
        axis: The axis to search; without it, all of x in C order.
        keep_dims: Keep each searched axis, with length 1.
        last_tie: Of equal elements the last wins, not the first.
        out: An array to write into, of the result's type and shape.

    Returns:
        The indices, as int64.

    Example:
        >>> tadpole.argmin([[1, 9, 4], [8, 2, 6]], axis=1)
        array([0, 1])
    """
    return _op_argmin(x, axis, keep_dims, last_tie, out)


_op_argsort = _find("argsort")


def argsort(
    x: ArrayLike,
    axis: SupportsIndex = -1,
    descending: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The positions that would sort along an axis. Equal elements keep their order, in both directions.

    Args:
        x (any type): The values to sort. NaN is the largest, and -0.0 equals 0.0.
        axis: The axis to sort along.
        descending: The largest first; otherwise the smallest.
        out: An array to write into, of the result's type and shape.

    Returns:
        Positions along the axis, as int64, in the shape of x.

    Example:
        >>> tadpole.argsort([30, 10, 30, 20], descending=True)
        array([0, 2, 3, 1])
    """
    return _op_argsort(x, axis, descending, out)


_op_boolean_and = _find("boolean_and")


def boolean_and(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether both masks are true.

    Args:
        x (bool or any integer type): The left operand.
        y (bool or any integer type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape.

    Example:
        >>> tadpole.boolean_and([True, True], [True, False])
        array([ True, False])
    """
    return _op_boolean_and(x, y, out)


_op_boolean_mask = _find("boolean_mask")


def boolean_mask(
    x: ArrayLike,
    mask: ArrayLike,
    axis: SupportsIndex = 0,
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    *,
    out: Out | None = None,
) -> Array:
    """Keeps the elements or slices of x where mask is true, in C order.

    Args:
        x (any type): The values.
        mask (bool or any integer type): Its shape is that of the axes of x from `axis` on, as many as it
            has.
        axis: The first axis of x that mask covers.
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        out: An array to write into, of the result's type and shape.

    Returns:
        x with the masked axes replaced by one, of the true positions.

    Example:
        >>> tadpole.boolean_mask([10, 20, 30], [True, False, True])
        array([10, 30])
    """
    return _op_boolean_mask(x, mask, axis, bit_offset, packed, out)


_op_boolean_not = _find("boolean_not")


def boolean_not(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether the mask is false.

    Args:
        x (bool or any integer type): The mask.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the shape of x.

    Example:
        >>> tadpole.boolean_not([True, False])
        array([False,  True])
    """
    return _op_boolean_not(x, out)


_op_boolean_or = _find("boolean_or")


def boolean_or(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether either mask is true.

    Args:
        x (bool or any integer type): The left operand.
        y (bool or any integer type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape.

    Example:
        >>> tadpole.boolean_or([True, False], [False, False])
        array([ True, False])
    """
    return _op_boolean_or(x, y, out)


_op_broadcast_to = _find("broadcast_to")


def broadcast_to(
    x: ArrayLike,
    shape: ArrayLike | Integers | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Repeats x to fill a shape, by NumPy's broadcasting rule.

    Args:
        x (any type): The values.
        shape: The new shape. It ends in the lengths of x, of which a 1 may become any length. It may also
            be an array of any integer type.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x, in that shape.

    Example:
        >>> tadpole.broadcast_to([7], [3])
        array([7, 7, 7])
    """
    return _op_broadcast_to(x, shape, None, out)


_op_cast = _find("cast")


def cast(
    x: ArrayLike,
    dtype: DTypeLike,
    *,
    out: Out | None = None,
) -> Array:
    """Converts each element to another type.

    Args:
        x (any type): The values.
        dtype: The type of the result.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape of x. Floats round to nearest even; a float becomes an integer by truncating and
            saturating, with NaN as 0; integers wrap.

    Example:
        >>> tadpole.cast([1, 2], "float16")
        array([1., 2.], dtype=float16)
    """
    return _op_cast(x, dtype, out)


_op_concat = _find("concat")


def concat(
    inputs: Sequence[ArrayLike],
    axis: SupportsIndex = 0,
    *,
    out: Out | None = None,
) -> Array:
    """Joins arrays end to end along one axis.

    Args:
        inputs (any type): They have one rank, of 1 or more, and one length on every other axis.
        axis: The axis to join along.
        out: An array to write into, of the result's type and shape.

    Returns:
        The inputs in order, in the type that they all promote to.

    Example:
        >>> tadpole.concat([[1, 2], [3]], axis=0)
        array([1, 2, 3])
    """
    return _op_concat(inputs, axis, out)


_op_cumsum = _find("cumsum")


def cumsum(
    x: ArrayLike,
    axis: SupportsIndex = -1,
    exclusive: Flag = False,
    reverse: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The running sum along an axis.

    Args:
        x (any type): The values.
        axis: The axis to sum along.
        exclusive: Leave each element out of its own sum, so that the first is 0.
        reverse: Sum from the end of the axis.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape and type of x, but int64 for bool. Integers wrap.

    Example:
        >>> tadpole.cumsum([1, 2, 3])
        array([1, 3, 6])
    """
    return _op_cumsum(x, axis, exclusive, reverse, out)


_op_divide = _find("divide")


def divide(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Divides x by y. A quotient of integers is truncated toward zero.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an
            integer, a 0 in y is an error.

    Example:
        >>> tadpole.divide([1.0, 7.0], 2)
        array([0.5, 3.5])
    """
    return _op_divide(x, y, out)


_op_equals = _find("equals")


def equals(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether x == y; false if either is NaN.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
            with a signed type exactly.

    Example:
        >>> tadpole.equals([1, 2], 2)
        array([False,  True])
    """
    return _op_equals(x, y, out)


_op_exp = _find("exp")


def exp(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """e to the power of x.

    Args:
        x (any float type): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type and shape of x.

    Example:
        >>> tadpole.exp([0.0, 1.0])
        array([1.        , 2.71828183])
    """
    return _op_exp(x, out)


_op_filter_logits = _find("filter_logits")


def filter_logits(
    logits: ArrayLike,
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    temperature: ArrayLike | None = None,
    top_k: ArrayLike | None = None,
    top_p: ArrayLike | None = None,
    min_p: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Applies a mask, a temperature, top-k, top-p and min-p to logits, in that order.

    Args:
        logits (any float type): The last axis has one for each token, and the leading axes count rows.
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        temperature (any type but bool): Divides the logits, and 0 keeps only the best token. The default
            is 1. Like each setting, it is one element, or has the leading axes of logits.
        top_k (any integer type): Keeps the k best tokens. 0 or less, the default, keeps all.
        top_p (any type but bool): Then keeps the fewest best tokens whose probability reaches this, in (0,
            1]. The default, 1, keeps all.
        min_p (any type but bool): Then keeps the tokens at least this many times as likely as the best, in
            [0, 1]. The default is 0.
        mask (bool or any integer type): True for the tokens that are allowed. It broadcasts to logits.
        out: An array to write into, of the result's type and shape.

    Returns:
        Each kept logit over the temperature, and -inf for the others. A row with no token left, or with
            NaN or +inf among its allowed logits, is all -inf. It may be logits itself.

    Example:
        >>> tadpole.filter_logits([1.0, 4.0, 3.0], temperature=2, top_k=2)
        array([-inf,  2. ,  1.5])
    """
    return _op_filter_logits(logits, temperature, top_k, top_p, min_p, mask, bit_offset, packed, out)


_op_fmod = _find("fmod")


def fmod(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """What is left of x / y, with the sign of x, as C's % and fmod have it.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an
            integer, a 0 in y is an error.

    Example:
        >>> tadpole.fmod([7, -7], 3)
        array([ 1, -1])
    """
    return _op_fmod(x, y, out)


_op_gather = _find("gather")


def gather(
    x: ArrayLike,
    indices: ArrayLike,
    axis: SupportsIndex = 0,
    fill: ArrayLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Picks slices of x along one axis.

    Args:
        x (any type): The values.
        indices (any integer type): Positions along the axis, in any shape. Without fill, negative ones
            count from the end.
        axis: The axis of x to pick along.
        fill (any type): One element, given for each index outside 0 to n - 1. Without it, -1 means the
            last item, so pass it if the indices may be padded with -1. An integer or bool x must be able
            to hold it.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape of x, with the axis replaced by the shape of indices.

    Example:
        >>> tadpole.gather([10, 20, 30], [2, 0])
        array([30, 10])
    """
    return _op_gather(x, indices, fill, axis, out)


index_select = gather
take = gather


_op_gather_elements = _find("gather_elements")


def gather_elements(
    x: ArrayLike,
    indices: ArrayLike,
    axis: SupportsIndex = 0,
    fill: ArrayLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Picks one element of x for each index: along axis 1, out[i, j] = x[i, indices[i, j]].

    Args:
        x (any type): The values.
        indices (any integer type): Positions along the axis. It has the rank of x, and is at most as long
            as x on every other axis.
        axis: The axis of x to pick along.
        fill (any type): One element, given for each index outside 0 to n - 1. Without it, -1 means the
            last item, so pass it if the indices may be padded with -1. An integer or bool x must be able
            to hold it.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x and the shape of indices.

    Example:
        >>> tadpole.gather_elements([[10, 20, 30]], [[2, 0]], axis=1)
        array([[30, 10]])
    """
    return _op_gather_elements(x, indices, fill, axis, out)


_op_gather_nd = _find("gather_nd")


def gather_nd(
    x: ArrayLike,
    indices: ArrayLike,
    batch_dims: SupportsIndex = 0,
    fill: ArrayLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Picks elements or slices of x by their coordinates.

    Args:
        x (any type): The values.
        indices (any integer type): Its last axis holds coordinates on the first axes of x after the batch.
        batch_dims: How many leading axes x and indices share.
        fill (any type): One element, given for each index outside 0 to n - 1. Without it, -1 means the
            last item, so pass it if the indices may be padded with -1. An integer or bool x must be able
            to hold it.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape of indices without its last axis, then the axes of x that are not indexed.

    Example:
        >>> tadpole.gather_nd([[1, 2], [3, 4]], [[1, 0], [0, 1]])
        array([3, 2])
    """
    return _op_gather_nd(x, indices, fill, batch_dims, out)


_op_greater = _find("greater")


def greater(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether x > y; false if either is NaN.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
            with a signed type exactly.

    Example:
        >>> tadpole.greater([1, 2], 1)
        array([False,  True])
    """
    return _op_greater(x, y, out)


_op_greater_equal = _find("greater_equal")


def greater_equal(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether x >= y; false if either is NaN.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
            with a signed type exactly.

    Example:
        >>> tadpole.greater_equal([1, 2], 2)
        array([False,  True])
    """
    return _op_greater_equal(x, y, out)


_op_hardmax = _find("hardmax")


def hardmax(
    x: ArrayLike,
    axis: SupportsIndex = -1,
    all_ties: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """1 at the first maximum along an axis, and 0 elsewhere. NaN is the largest.

    Args:
        x (any type): The values.
        axis: The axis to search.
        all_ties: Mark every maximum, not only the first.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape and type of x.

    Example:
        >>> tadpole.hardmax([1, 9, 9])
        array([0, 1, 0])
    """
    return _op_hardmax(x, axis, all_ties, out)


_op_identity = _find("identity")


def identity(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Gives x as it is.

    Args:
        x (any type): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type, shape and values of x.

    Example:
        >>> tadpole.identity([1, 2])
        array([1, 2])
    """
    return _op_identity(x, out)


_op_less = _find("less")


def less(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether x < y; false if either is NaN.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
            with a signed type exactly.

    Example:
        >>> tadpole.less([1, 2], 2)
        array([ True, False])
    """
    return _op_less(x, y, out)


_op_less_equal = _find("less_equal")


def less_equal(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether x <= y; false if either is NaN.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
            with a signed type exactly.

    Example:
        >>> tadpole.less_equal([1, 2], 1)
        array([ True, False])
    """
    return _op_less_equal(x, y, out)


_op_log = _find("log")


def log(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """The natural logarithm; -inf for 0, and NaN below it.

    Args:
        x (any float type): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type and shape of x.

    Example:
        >>> tadpole.log([1.0, 0.0])
        array([  0., -inf])
    """
    return _op_log(x, out)


_op_log_softmax = _find("log_softmax")


def log_softmax(
    x: ArrayLike,
    axis: SupportsIndex = -1,
    *,
    out: Out | None = None,
) -> Array:
    """The logarithm of softmax, which stays finite where the probability underflows.

    Args:
        x (any float type): The logits. A row gives NaN if it has a NaN or +inf, or only -inf.
        axis: The axis that the rows run along.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape and type of x.

    Example:
        >>> tadpole.log_softmax([0.0, -1000.0])
        array([    0., -1000.])
    """
    return _op_log_softmax(x, axis, out)


_op_matmul = _find("matmul")


def matmul(
    a: ArrayLike,
    b: ArrayLike,
    transpose_a: SupportsIndex = 0,
    transpose_b: SupportsIndex = 0,
    allow_tf32: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Multiplies matrices, or stacks of them, as numpy.matmul does.

    Args:
        a (any float type): [..., m, k], or a vector [k].
        b (any float type): [..., k, n], or a vector [k]. The leading axes of a and b broadcast.
        transpose_a: 1 swaps the last two axes of a first. A vector stays as it is.
        transpose_b: The same for b.
        allow_tf32: Lets a GPU round float32 factors to TF32, for speed. The CPU ignores it.
        out: An array to write into, of the result's type and shape.

    Returns:
        [..., m, n] without the axis of a vector, in the promoted type. Halves sum in float32.

    Example:
        >>> tadpole.matmul([[1.0, 2.0]], [[3.0], [4.0]])
        array([[11.]])
    """
    return _op_matmul(a, b, transpose_a, transpose_b, allow_tf32, out)


class MatmulTopKResult(NamedTuple):
    """The outputs of matmul_top_k."""

    scores: Array
    indices: Array


_op_matmul_top_k = _find("matmul_top_k", MatmulTopKResult)


def matmul_top_k(
    queries: ArrayLike,
    items: ArrayLike,
    k: ArrayLike | SupportsIndex | None = None,
    allow_tf32: Flag = False,
    mask: ArrayLike | None = None,
    *,
    out: Sequence[Out] | None = None,
) -> MatmulTopKResult:
    """Finds each query's k best inner products among the items that a mask allows.

    Args:
        queries (any float type): [q, d].
        items (any float type): [n, d].
        k: How many items to find for each query. It or the input is required. It may also be an array of
            any integer type.
        allow_tf32: As for matmul.
        mask (bool or any integer type): [n] or [q, n]: true for the items that may be chosen.
        out: An array for each output to write into, of the result's type and shape.

    Returns:
        scores: [q, k] in the promoted type, best first. A row short of k items ends in -inf.
        indices: int64 [q, k]: the row of items behind each score, or -1 if there is none. A gather without
            `fill` takes -1 for the last item.

    Example:
        >>> tadpole.matmul_top_k([[1.0, 0.0]], [[0.0, 1.0], [3.0, 0.0], [2.0, 2.0]], 2).indices
        array([[1, 2]])
    """
    _result: MatmulTopKResult = _op_matmul_top_k(queries, items, mask, k, None, allow_tf32, out)
    return _result


_op_maximum = _find("maximum")


def maximum(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """The larger of x and y. For two bools it is or.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to. It is NaN if either is, and x on a tie,
            also of -0.0 with 0.0.

    Example:
        >>> tadpole.maximum([-1, 2], 0)
        array([0, 2])
    """
    return _op_maximum(x, y, out)


_op_minimum = _find("minimum")


def minimum(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """The smaller of x and y. For two bools it is and.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to. It is NaN if either is, and x on a tie,
            also of -0.0 with 0.0.

    Example:
        >>> tadpole.minimum([-1, 2], 0)
        array([-1,  0])
    """
    return _op_minimum(x, y, out)


_op_multiply = _find("multiply")


def multiply(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Multiplies x by y. Two bools multiply as and.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to. Integers wrap.

    Example:
        >>> tadpole.multiply([1, 2], 10)
        array([10, 20])
    """
    return _op_multiply(x, y, out)


class NearestResult(NamedTuple):
    """The outputs of nearest."""

    scores: Array
    indices: Array


_op_nearest = _find("nearest", NearestResult)


def nearest(
    queries: ArrayLike,
    items: ArrayLike,
    k: ArrayLike | SupportsIndex | None = None,
    metric: Literal["dot", "cosine", "l2", "hamming"] | SupportsIndex = "dot",
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    mask: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    ids: ArrayLike | None = None,
    *,
    out: Sequence[Out] | None = None,
) -> NearestResult:
    """Finds each query's k nearest items, exactly and with no index, among those that a mask allows.

    Args:
        queries (int8, uint8, float16, bfloat16 or float32): [q, d], or one query [d]. Of the type of
            items, or float32.
        items (int8, uint8, float16, bfloat16 or float32): [n, d].
        k: How many items to find for each query. It or the input is required. It may also be an array of
            any integer type.
        metric: The largest inner product or cosine wins, or the smallest squared distance, or the fewest
            differing bits of uint8. It is one of "dot", "cosine", "l2", "hamming".
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        mask (bool or any integer type): [n] or [q, n]: true for the items that may be chosen.
        scales (float32): [n]. Item i counts as items[i] times scales[i].
        ids (any integer type): [n]: what to give in place of each item's row. A uint64 keeps its bits.
        out: An array for each output to write into, of the result's type and shape.

    Returns:
        scores: float32 [q, k], or [k] for one query, best first. An item whose score is NaN is never
            chosen. A row short of k items ends in -inf, or +inf for a distance.
        indices: int64, in the same shape: the row of items behind each score, or its id, or -1 if there is
            none.

    Example:
        >>> tadpole.nearest([1.0, 0.0], [[0.0, 1.0], [3.0, 0.0], [2.0, 2.0]], 2, metric="l2").indices
        array([0, 1])
    """
    _result: NearestResult = _op_nearest(queries, items, mask, scales, ids, k, None, metric, bit_offset, packed, out)
    return _result


_op_negative = _find("negative")


def negative(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Negates x. Integers wrap.

    Args:
        x (any type but bool): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type and shape of x.

    Example:
        >>> tadpole.negative([-2, 3])
        array([ 2, -3])
    """
    return _op_negative(x, out)


_op_non_max_suppression = _find("non_max_suppression")


def non_max_suppression(
    boxes: ArrayLike,
    scores: ArrayLike,
    max_output: ArrayLike | SupportsIndex | None = None,
    iou_threshold: ArrayLike | Real | None = None,
    score_threshold: ArrayLike | Real = -_math.inf,
    center_boxes: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """For each batch and class, keeps the best boxes that overlap no better one that is kept.

    Args:
        boxes (any float type): [b, n, 4]: each box is two opposite corners, in either order.
        scores (any float type): [b, c, n]. Of equal scores, the lower box goes first.
        max_output: The most boxes to keep for each batch and class. Needed, here or as an input. It may
            also be an array of any integer type.
        iou_threshold: From 0 to 1. A box is dropped if its intersection over union with a kept one is
            above this. Needed, here or as an input. It may also be an array of any type but bool.
        score_threshold: Only scores above this count, so never NaN. It is rounded to the type of scores.
            It may also be an array of any type but bool.
        center_boxes: Each box is its centre's x and y, its width and its height.
        out: An array to write into, of the result's type and shape.

    Returns:
        int64 [count, 3] of batch, class and box, by batch, class and falling score.

    Example:
        >>> tadpole.non_max_suppression([[[0.0, 0, 4, 4], [0, 0, 4, 3]]], [[[0.6, 0.9]]], 10, 0.5)
        array([[0, 0, 1]])
    """
    return _op_non_max_suppression(boxes, scores, max_output, iou_threshold, score_threshold, None, None, None, center_boxes, out)


_op_nonzero = _find("nonzero")


def nonzero(
    x: ArrayLike,
    size: SupportsIndex = -1,
    fill: SupportsIndex = -1,
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    length: SupportsIndex = -1,
    *,
    out: Out | None = None,
) -> Array:
    """Lists the coordinates of the non-zero elements, in C order.

    Args:
        x (any type): NaN counts as non-zero, and -0.0 as zero.
        size: If 0 or more, the number of rows: the list is cut or filled to it.
        fill: The value of the rows added to reach `size`. As an index, -1 means the last item, unless the
            gather has a fill or the scatter has skip_outside.
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        length: With `packed`, which requires it, how many bits of each row of x count.
        out: An array to write into, of the result's type and shape.

    Returns:
        int64 [count, rank of x].

    Example:
        >>> tadpole.nonzero([[0, 0, 7]])
        array([[0, 2]])
    """
    return _op_nonzero(x, size, fill, bit_offset, length, packed, out)


_op_not_equals = _find("not_equals")


def not_equals(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Whether x != y; true if either is NaN.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
            with a signed type exactly.

    Example:
        >>> tadpole.not_equals([1, 2], 2)
        array([ True, False])
    """
    return _op_not_equals(x, y, out)


_op_onehot = _find("onehot")


def onehot(
    indices: ArrayLike,
    depth: ArrayLike | SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    on: ArrayLike | Real = 1.0,
    off: ArrayLike | Real = 0.0,
    wrap_negative: Flag = False,
    dtype: DTypeLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Turns each index into a row that is `on` there and `off` elsewhere.

    Args:
        indices (any integer type): An index out of range gives a row that is all off.
        depth: The new axis's length. Needed, here or as an input. It may also be an array of any integer
            type.
        axis: Where the new axis stands in the result.
        on: The value at each index. It may also be an array of any type.
        off: The value elsewhere. It may also be an array of any type.
        wrap_negative: Indices from -depth to -1 count from the end.
        dtype: The result's type. The default is float32.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape of indices, with the new axis.

    Example:
        >>> tadpole.onehot([1], 3, dtype="int8")
        array([[0, 1, 0]], dtype=int8)
    """
    return _op_onehot(indices, depth, on, off, axis, None, None, None, wrap_negative, dtype, out)


_op_pack_bits = _find("pack_bits")


def pack_bits(
    mask: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Packs the last axis of a mask into bits, least significant first.

    Args:
        mask (bool or any integer type): One axis or more. Non-zero is true.
        out: An array to write into, of the result's type and shape.

    Returns:
        uint8, with eight positions of the last axis to a byte. Spare bits are 0.

    Example:
        >>> tadpole.pack_bits([True, False, True])
        array([5], dtype=uint8)
    """
    return _op_pack_bits(mask, out)


_op_pad = _find("pad")


def pad(
    x: ArrayLike,
    paddings: ArrayLike,
    mode: Literal["constant", "reflect", "symmetric", "edge", "wrap"] | SupportsIndex = "constant",
    value: ArrayLike | Real = 0.0,
    *,
    out: Out | None = None,
) -> Array:
    """Extends or crops each axis of x at both ends, as numpy.pad does.

    Args:
        x (any type): The values.
        paddings (any integer type): [rank of x, 2]: how much to add before and after each axis. Negative
            amounts crop, first. In constant mode a crop may pass the other end, if the length that results
            is not negative.
        mode: How the new positions are filled. It is one of "constant", "reflect", "symmetric", "edge",
            "wrap".
        value: What the constant mode adds. An integer or bool x must be able to hold it. It may also be an
            array of any type.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x.

    Example:
        >>> tadpole.pad([1, 2, 3], [[1, 2]], mode="reflect")
        array([2, 1, 2, 3, 2, 1])
    """
    return _op_pad(x, paddings, value, mode, None, out)


_op_penalize = _find("penalize")


def penalize(
    logits: ArrayLike,
    history: ArrayLike,
    repetition: ArrayLike | None = None,
    frequency: ArrayLike | None = None,
    presence: ArrayLike | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Applies repetition, frequency and presence penalties to the tokens of a history.

    Args:
        logits (any float type): The last axis has one for each token, and the leading axes count rows.
        history (any integer type): The leading axes of logits, then the tokens seen so far. Negative ids
            are padding.
        repetition (any type but bool): Divides a seen token's logit if that is positive, and multiplies it
            if not. It is above 0, and 1 by default. Like each setting, it is one element, or has the
            leading axes of logits.
        frequency (any type but bool): Is then subtracted for each time that the token was seen. The
            default is 0.
        presence (any type but bool): Is then subtracted once. The default is 0.
        out: An array to write into, of the result's type and shape.

    Returns:
        The logits after the penalties. It may be logits itself, and then costs what history does.

    Example:
        >>> tadpole.penalize([4.0, -4.0, 1.0], [0, 0, 1, -1], repetition=2)
        array([ 2., -8.,  1.])
    """
    return _op_penalize(logits, history, repetition, frequency, presence, out)


_op_permute = _find("permute")


def permute(
    x: ArrayLike,
    axes: Integers | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Reorders the axes of x.

    Args:
        x (any type): The values.
        axes: Each axis of x once; none reverses them.
        out: An array to write into, of the result's type and shape.

    Returns:
        Its axis n is axis `axes[n]` of x.

    Example:
        >>> tadpole.permute([[1], [2]], (1, 0))
        array([[1, 2]])
    """
    return _op_permute(x, axes, out)


_op_reduce_max = _find("reduce_max")


def reduce_max(
    x: ArrayLike,
    axes: Integers | None = None,
    keep_dims: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The largest element along some axes, or NaN if there is one.

    Args:
        x (any type): The values.
        axes: The axes to reduce, each once; none reduces them all.
        keep_dims: Keep each reduced axis, with length 1.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x.

    Example:
        >>> tadpole.reduce_max([[1, 9], [8, 2]], axes=1)
        array([9, 8])
    """
    return _op_reduce_max(x, axes, keep_dims, out)


_op_reduce_mean = _find("reduce_mean")


def reduce_mean(
    x: ArrayLike,
    axes: Integers | None = None,
    keep_dims: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The mean along some axes. The mean of nothing is NaN.

    Args:
        x (any type): The values.
        axes: The axes to reduce, each once; none reduces them all.
        keep_dims: Keep each reduced axis, with length 1.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x if that is a float, and else float64.

    Example:
        >>> tadpole.reduce_mean([[1, 9], [8, 2]], axes=0)
        array([4.5, 5.5])
    """
    return _op_reduce_mean(x, axes, keep_dims, out)


_op_reduce_min = _find("reduce_min")


def reduce_min(
    x: ArrayLike,
    axes: Integers | None = None,
    keep_dims: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The smallest element along some axes, or NaN if there is one.

    Args:
        x (any type): The values.
        axes: The axes to reduce, each once; none reduces them all.
        keep_dims: Keep each reduced axis, with length 1.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x.

    Example:
        >>> tadpole.reduce_min([[1, 9], [8, 2]], axes=1)
        array([1, 2])
    """
    return _op_reduce_min(x, axes, keep_dims, out)


_op_reduce_sum = _find("reduce_sum")


def reduce_sum(
    x: ArrayLike,
    axes: Integers | None = None,
    keep_dims: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """The sum along some axes. The sum of nothing is 0.

    Args:
        x (any type): The values.
        axes: The axes to reduce, each once; none reduces them all.
        keep_dims: Keep each reduced axis, with length 1.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x if that is a float, and else int64, which wraps.

    Example:
        >>> tadpole.reduce_sum([[1, 9], [8, 2]], axes=0)
        array([ 9, 11])
    """
    return _op_reduce_sum(x, axes, keep_dims, out)


_op_remainder = _find("remainder")


def remainder(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """What is left of x / y, with the sign of y, as Python's % has it.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an
            integer, a 0 in y is an error.

    Example:
        >>> tadpole.remainder([7, -7], 3)
        array([1, 2])
    """
    return _op_remainder(x, y, out)


_op_reshape = _find("reshape")


def reshape(
    x: ArrayLike,
    shape: ArrayLike | Integers | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Gives the elements of x, in C order, another shape.

    Args:
        x (any type): The values.
        shape: The new shape; one -1 stands for what is left. It may also be an array of any integer type.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type of x, in that shape.

    Example:
        >>> tadpole.reshape([[1, 2], [3, 4]], -1)
        array([1, 2, 3, 4])
    """
    return _op_reshape(x, shape, None, out)


class SampleResult(NamedTuple):
    """The outputs of sample."""

    tokens: Array
    logprobs: Array


_op_sample = _find("sample", SampleResult)


def sample(
    logits: ArrayLike,
    uniform: ArrayLike,
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    temperature: ArrayLike | None = None,
    top_k: ArrayLike | None = None,
    top_p: ArrayLike | None = None,
    min_p: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    *,
    out: Sequence[Out] | None = None,
) -> SampleResult:
    """Draws one token for each row of logits, from those that filter_logits keeps.

    Args:
        logits (any float type): The last axis has one for each token, and the leading axes count rows.
        uniform (any float type): A random number in [0, 1) for each row. The token drawn is the first, in
            index order, at which the running probability exceeds it.
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        temperature (any type but bool): Divides the logits, and 0 keeps only the best token. The default
            is 1. Like each setting, it is one element, or has the leading axes of logits.
        top_k (any integer type): Keeps the k best tokens. 0 or less, the default, keeps all.
        top_p (any type but bool): Then keeps the fewest best tokens whose probability reaches this, in (0,
            1]. The default, 1, keeps all.
        min_p (any type but bool): Then keeps the tokens at least this many times as likely as the best, in
            [0, 1]. The default is 0.
        mask (bool or any integer type): True for the tokens that are allowed. It broadcasts to logits.
        out: An array for each output to write into, of the result's type and shape.

    Returns:
        tokens: The leading axes of logits, as int64. A row with no token left, or with NaN or +inf among
            its allowed logits, gives -1.
        logprobs: The logarithm of each token's probability among those kept, as float32. It is NaN for -1.

    Example:
        >>> tadpole.sample([[1.0, 4.0, 4.0]], [0.7], top_k=2).tokens
        array([2])
    """
    _result: SampleResult = _op_sample(logits, uniform, temperature, top_k, top_p, min_p, mask, bit_offset, packed, out)
    return _result


_op_scatter_add = _find("scatter_add")


def scatter_add(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Adds updates to slices of x.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Positions along the axis, in any shape. Without skip_outside, negative
            ones count from the end.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather would
            give.
        axis: The axis of x that indices points into.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_add([0, 0, 0], [2, 2], [5, 6])
        array([ 0,  0, 11])
    """
    return _op_scatter_add(x, indices, updates, axis, skip_outside, out)


_op_scatter_elements = _find("scatter_elements")


def scatter_elements(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    reduction: Literal["assign", "add", "mul", "min", "max", "mean"] | SupportsIndex = "assign",
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Updates one element of x for each index: along axis 1, out[i, indices[i, j]] = updates[i, j].

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Positions along the axis. It has the rank of x, and is at most as long
            as x on every other axis.
        updates (any type): The type of x. It is one element, or at least as long as indices on each axis.
        axis: The axis of x that indices points into.
        reduction: How an update meets the value that is there. A mean counts that value too, rounds
            integers down, and refuses bool. It is one of "assign", "add", "mul", "min", "max", "mean".
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_elements([[0, 0, 0]], [[2, 0]], [[5, 6]], axis=1)
        array([[6, 0, 5]])
    """
    return _op_scatter_elements(x, indices, updates, axis, reduction, skip_outside, out)


_op_scatter_max = _find("scatter_max")


def scatter_max(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Raises slices of x to the updates that are larger. A NaN wins.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Positions along the axis, in any shape. Without skip_outside, negative
            ones count from the end.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather would
            give.
        axis: The axis of x that indices points into.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_max([4, 4, 4], [0, 2], [3, 6])
        array([4, 4, 6])
    """
    return _op_scatter_max(x, indices, updates, axis, skip_outside, out)


_op_scatter_min = _find("scatter_min")


def scatter_min(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Lowers slices of x to the updates that are smaller. A NaN wins.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Positions along the axis, in any shape. Without skip_outside, negative
            ones count from the end.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather would
            give.
        axis: The axis of x that indices points into.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_min([4, 4, 4], [0, 2], [3, 6])
        array([3, 4, 4])
    """
    return _op_scatter_min(x, indices, updates, axis, skip_outside, out)


_op_scatter_mul = _find("scatter_mul")


def scatter_mul(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Multiplies slices of x by updates.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Positions along the axis, in any shape. Without skip_outside, negative
            ones count from the end.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather would
            give.
        axis: The axis of x that indices points into.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_mul([1, 1, 1], [2, 2], [2, 3])
        array([1, 1, 6])
    """
    return _op_scatter_mul(x, indices, updates, axis, skip_outside, out)


_op_scatter_nd_add = _find("scatter_nd_add")


def scatter_nd_add(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Adds updates to elements or slices of x by their coordinates.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Its last axis holds coordinates on the first axes of x.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather_nd
            would give.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_nd_add([[1, 1]], [[0, 1]], [5])
        array([[1, 6]])
    """
    return _op_scatter_nd_add(x, indices, updates, skip_outside, out)


_op_scatter_nd_update = _find("scatter_nd_update")


def scatter_nd_update(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    reduction: Literal["assign", "add", "mul", "min", "max", "mean"] | SupportsIndex = "assign",
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Updates elements or slices of x by their coordinates.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Its last axis holds coordinates on the first axes of x.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather_nd
            would give.
        reduction: How an update meets the value that is there. A mean counts that value too, rounds
            integers down, and refuses bool. It is one of "assign", "add", "mul", "min", "max", "mean".
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_nd_update([[1, 1]], [[0, 1]], [5])
        array([[1, 5]])
    """
    return _op_scatter_nd_update(x, indices, updates, reduction, skip_outside, out)


_op_scatter_sub = _find("scatter_sub")


def scatter_sub(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Subtracts updates from slices of x.

    Args:
        x (any type but bool): The values before the updates.
        indices (any integer type): Positions along the axis, in any shape. Without skip_outside, negative
            ones count from the end.
        updates (any type but bool): The type of x. It is one element, or broadcasts to the shape that
            gather would give.
        axis: The axis of x that indices points into.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_sub([9, 9, 9], [2, 2], [1, 2])
        array([9, 9, 6])
    """
    return _op_scatter_sub(x, indices, updates, axis, skip_outside, out)


_op_scatter_upd = _find("scatter_upd")


def scatter_upd(
    x: ArrayLike,
    indices: ArrayLike,
    updates: ArrayLike,
    axis: SupportsIndex = 0,
    skip_outside: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Replaces slices of x. Of several updates to one slice, the last stays.

    Args:
        x (any type): The values before the updates.
        indices (any integer type): Positions along the axis, in any shape. Without skip_outside, negative
            ones count from the end.
        updates (any type): The type of x. It is one element, or broadcasts to the shape that gather would
            give.
        axis: The axis of x that indices points into.
        skip_outside: Skips each update with an index outside 0 to n - 1. Without it, -1 means the last
            item, so set it if the indices may be padded with -1.
        out: An array to write into, of the result's type and shape.

    Returns:
        x after the updates, applied in the order of indices. It may be x itself.

    Example:
        >>> tadpole.scatter_upd([0, 0, 0], [2, 2], [5, 6])
        array([0, 0, 6])
    """
    return _op_scatter_upd(x, indices, updates, axis, skip_outside, out)


_op_searchsorted = _find("searchsorted")


def searchsorted(
    sorted: ArrayLike,
    values: ArrayLike,
    right: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Finds where each value would go in a sorted row. NaN is the largest.

    Args:
        sorted (any type): [n], or [..., n] with the leading axes of values. Each row ascends, which is not
            checked.
        values (any type): They are compared with sorted in the type that the two promote to.
        right: A value goes after its equals; otherwise before them.
        out: An array to write into, of the result's type and shape.

    Returns:
        int64 from 0 to n, in the shape of values.

    Example:
        >>> tadpole.searchsorted([10, 20, 30], [20, 35])
        array([1, 3])
    """
    return _op_searchsorted(sorted, values, right, out)


_op_select = _find("select")


def select(
    cond: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    axis: SupportsIndex = 0,
    *,
    out: Out | None = None,
) -> Array:
    """Takes elements, or whole slices along an axis, from x where cond is true and from y elsewhere.

    Args:
        cond (bool or any integer type): The shape of x, or one element, or one element for each position
            of `axis`.
        x (any type): The values where cond is true.
        y (any type): The values where cond is false; the shape of x.
        axis: The axis that a row mask runs along.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape of x, in the type that x and y promote to.

    Example:
        >>> tadpole.select([True, False], [1, 2], [3, 4])
        array([1, 4])
    """
    return _op_select(cond, x, y, axis, out)


_op_shape = _find("shape")


def shape(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Gives the lengths of x as an array, so that a graph can compute with them.

    Args:
        x (any type): Its elements are not read.
        out: An array to write into, of the result's type and shape.

    Returns:
        int64 [rank of x].

    Example:
        >>> tadpole.shape([[1, 2, 3], [4, 5, 6]])
        array([2, 3])
    """
    return _op_shape(x, out)


_op_sigmoid = _find("sigmoid")


def sigmoid(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """The logistic function, 1 / (1 + exp(-x)).

    Args:
        x (any float type): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type and shape of x.

    Example:
        >>> tadpole.sigmoid([0.0, 100.0])
        array([0.5, 1. ])
    """
    return _op_sigmoid(x, out)


_op_slice = _find("slice")


def slice(
    x: ArrayLike,
    begin: ArrayLike | Integers | None = None,
    size: ArrayLike | Integers | None = None,
    *,
    out: Out | None = None,
) -> Array:
    """Takes a window of x, which must lie inside it.

    Args:
        x (any type): The values.
        begin: The first position on each axis, 0 or more. It may also be an array of any integer type.
        size: The length on each axis; -1 runs to the end. It may also be an array of any integer type.
        out: An array to write into, of the result's type and shape.

    Returns:
        The window.

    Example:
        >>> tadpole.slice([10, 20, 30, 40], begin=[1], size=[2])
        array([20, 30])
    """
    return _op_slice(x, begin, size, None, None, out)


_op_softmax = _find("softmax")


def softmax(
    x: ArrayLike,
    axis: SupportsIndex = -1,
    *,
    out: Out | None = None,
) -> Array:
    """exp(x) over its sum along an axis, which turns logits into probabilities.

    Args:
        x (any float type): The logits. A row gives NaN if it has a NaN or +inf, or only -inf.
        axis: The axis that the rows run along.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape and type of x.

    Example:
        >>> tadpole.softmax([3.0, 3.0])
        array([0.5, 0.5])
    """
    return _op_softmax(x, axis, out)


_op_sort = _find("sort")


def sort(
    x: ArrayLike,
    axis: SupportsIndex = -1,
    descending: Flag = False,
    *,
    out: Out | None = None,
) -> Array:
    """Sorts along an axis. Equal elements keep their order, in both directions.

    Args:
        x (any type): The values to sort. NaN is the largest, and -0.0 equals 0.0.
        axis: The axis to sort along.
        descending: The largest first; otherwise the smallest.
        out: An array to write into, of the result's type and shape.

    Returns:
        The shape and type of x. Every element keeps its bits.

    Example:
        >>> tadpole.sort([30, 10, 20])
        array([10, 20, 30])
    """
    return _op_sort(x, axis, descending, out)


_op_sqrt = _find("sqrt")


def sqrt(
    x: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """The square root; NaN below 0.

    Args:
        x (any float type): The values.
        out: An array to write into, of the result's type and shape.

    Returns:
        The type and shape of x.

    Example:
        >>> tadpole.sqrt([4.0, 9.0])
        array([2., 3.])
    """
    return _op_sqrt(x, out)


_op_strided_slice = _find("strided_slice")


def strided_slice(
    x: ArrayLike,
    begin: ArrayLike | Integers | None = None,
    end: ArrayLike | Integers | None = None,
    strides: ArrayLike | Integers | None = None,
    begin_mask: SupportsIndex = 0,
    ellipsis_mask: SupportsIndex = 0,
    end_mask: SupportsIndex = 0,
    new_axis_mask: SupportsIndex = 0,
    shrink_axis_mask: SupportsIndex = 0,
    *,
    out: Out | None = None,
) -> Array:
    """Slices as Python does: entry n is begin[n]:end[n]:strides[n], and later axes are kept whole.

    Args:
        x (any type): The values.
        begin: Where each entry starts; negative counts from the end. It may also be an array of any
            integer type.
        end: What each entry stops before. Bounds are clamped. It may also be an array of any integer type.
        strides: The step of each entry, not 0; negative goes backwards. It may also be an array of any
            integer type.
        begin_mask: Bit n leaves out `begin[n]`, as in `x[:5]`.
        ellipsis_mask: Bit n makes entry n `...`; at most one entry.
        end_mask: Bit n leaves out `end[n]`, as in `x[5:]`.
        new_axis_mask: Bit n makes entry n a new axis of length 1.
        shrink_axis_mask: Bit n makes entry n the one index `begin[n]`, and drops its axis.
        out: An array to write into, of the result's type and shape.

    Returns:
        The slice.

    Example:
        >>> tadpole.strided_slice([10, 20, 30, 40], begin=[3], end=[0], strides=[-2])
        array([40, 20])
    """
    return _op_strided_slice(x, begin, end, strides, begin_mask, ellipsis_mask, end_mask, new_axis_mask, shrink_axis_mask, None, None, None, out)


_op_subtract = _find("subtract")


def subtract(
    x: ArrayLike,
    y: ArrayLike,
    *,
    out: Out | None = None,
) -> Array:
    """Subtracts y from x. They cannot both be bool.

    Args:
        x (any type): The left operand.
        y (any type): The right operand; it broadcasts with x.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to. Integers wrap.

    Example:
        >>> tadpole.subtract([11, 12], 10)
        array([1, 2])
    """
    return _op_subtract(x, y, out)


class TopKResult(NamedTuple):
    """The outputs of top_k."""

    values: Array
    indices: Array


_op_top_k = _find("top_k", TopKResult)


def top_k(
    x: ArrayLike,
    k: ArrayLike | SupportsIndex = 1,
    axis: SupportsIndex = -1,
    sorted: Flag = True,
    largest: Flag = True,
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    mask: ArrayLike | None = None,
    *,
    out: Sequence[Out] | None = None,
) -> TopKResult:
    """The k largest or smallest elements along an axis. NaN is the largest; of equals the first wins.

    Args:
        x (any type): The values to rank.
        k: How many to take, from 0 to the length of the axis, or more with a mask. It may also be an array
            of any integer type.
        axis: The axis to rank along.
        sorted: Best first; otherwise in index order.
        largest: The largest; otherwise the smallest.
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        mask (bool or any integer type): True for the positions that may win. It broadcasts to x.
        out: An array for each output to write into, of the result's type and shape.

    Returns:
        values: The shape of x, with k along the axis. A row short of k allowed positions ends in -inf, the
            lowest integer or false; without `largest`, in +inf, the highest integer or true.
        indices: Where the values stand along the axis, as int64. A row short of k allowed positions ends
            in -1, which a gather without `fill` takes for the last item.

    Example:
        >>> tadpole.top_k([1, 9, 4], 2)
        TopKResult(values=array([9, 4]), indices=array([1, 2]))
    """
    _result: TopKResult = _op_top_k(x, k, mask, None, axis, bit_offset, sorted, largest, packed, out)
    return _result


class UniqueResult(NamedTuple):
    """The outputs of unique."""

    values: Array
    first: Array
    inverse: Array
    counts: Array


_op_unique = _find("unique", UniqueResult)


def unique(
    x: ArrayLike,
    *,
    out: Sequence[Out] | None = None,
) -> UniqueResult:
    """The distinct values of all of x, where they stand, and how often each occurs.

    Args:
        x (any type): The values. All NaNs count as one value, and so do -0.0 and 0.0.
        out: An array for each output to write into, of the result's type and shape.

    Returns:
        values: [count], ascending, with NaN last. Each has the bits of its first occurrence.
        first: int64 [count]: where each value first occurs, as a position of x in C order.
        inverse: int64, in the shape of x: the index of each element in `values`.
        counts: int64 [count]: how often each value occurs.

    Example:
        >>> tadpole.unique([30, 10, 30]).inverse
        array([1, 0, 1])
    """
    _result: UniqueResult = _op_unique(x, out)
    return _result


_op_unpack_bits = _find("unpack_bits")


def unpack_bits(
    bits: ArrayLike,
    length: SupportsIndex,
    bit_offset: SupportsIndex = 0,
    *,
    out: Out | None = None,
) -> Array:
    """Gives one bool for each bit of a packed mask.

    Args:
        bits (any integer type): The last axis holds bits, least significant first.
        length: How many bits to take from each row.
        bit_offset: The bit of each row that stands for position 0.
        out: An array to write into, of the result's type and shape.

    Returns:
        bool, in the shape of bits but with `length` for the last axis.

    Example:
        >>> tadpole.unpack_bits(tadpole.pack_bits([1, 0, 1]), 3)
        array([ True, False,  True])
    """
    return _op_unpack_bits(bits, length, bit_offset, out)


_op_where = _find("where")


def where(
    cond: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    packed: Flag = False,
    bit_offset: SupportsIndex = 0,
    *,
    out: Out | None = None,
) -> Array:
    """Takes each element from x where cond is true, and from y elsewhere.

    Args:
        cond (bool or any integer type): The mask. All three inputs broadcast, but for the last axis of a
            packed mask.
        x (any type): The values where cond is true.
        y (any type): The values where cond is false.
        packed: The mask's last axis holds bits, least significant first, in words of any integer type.
        bit_offset: With `packed`, the bit of each row that stands for position 0.
        out: An array to write into, of the result's type and shape.

    Returns:
        The broadcast shape, in the type that x and y promote to.

    Example:
        >>> tadpole.where([True, False], [1, 2], -1)
        array([ 1, -1])
    """
    return _op_where(cond, x, y, bit_offset, packed, out)
