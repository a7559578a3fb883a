"""Integers that set shapes: numbers where the model fixes them, and otherwise values of the graph."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence

from tadpole._onnx.emitter import Emitter, Integer, Tensor, Unknown

INT64_MAX = 2**63 - 1

# Two for each axis of the highest rank, as Pad takes.
MAX_ENTRIES = 64

_ON_NUMBERS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.floordiv,
    "maximum": max,
}


def entries_of(g: Emitter, tensor: Tensor, name: str = "a list") -> list[Integer]:
    """Gives the elements of a short tensor. How many there are must be fixed, since that sets a rank."""
    if tensor.size is None:
        raise ValueError(f"only a run tells how many values {name} has; expected a fixed number")
    if tensor.size > MAX_ENTRIES:
        raise ValueError(f"{name} has {tensor.size} values; expected at most {MAX_ENTRIES}")
    if tensor.dtype != "int64":
        tensor = g.emit("cast", {"x": tensor}, "int64", tensor.shape, dtype="int64")
    if tensor.array is not None:
        return list(tensor.array.ravel().tolist())
    if tensor.entries is None:
        tensor.entries = tuple(Unknown(tensor, position, False) for position in range(tensor.size or 0))
    return list(tensor.entries)


def numbers(integers: Sequence[Integer]) -> list[int] | None:
    """Gives them as they are if all are fixed."""
    fixed = [each for each in integers if isinstance(each, int)]
    return fixed if len(fixed) == len(integers) else None


def vector(g: Emitter, integers: Sequence[Integer]) -> Tensor:
    """Gives an int64 vector. A length is read where it first arose, so no later tensor is kept for it."""
    runs: list[list[Integer]] = []
    for each in integers:
        if runs and _follows(runs[-1][-1], each):
            runs[-1].append(each)
        else:
            runs.append([each])
    pieces = [_piece(g, run) for run in runs or [[]]]
    result = pieces[0] if len(pieces) == 1 else g.emit("concat", {"inputs": pieces}, "int64", [len(integers)])
    if result.array is None:
        result.entries = tuple(integers)
    return result


def _follows(before: Integer, after: Integer) -> bool:
    if isinstance(before, int) or isinstance(after, int):
        return isinstance(before, int) and isinstance(after, int)
    is_next = after.position == before.position + 1
    return is_next and after.source is before.source and after.is_length == before.is_length


def _piece(g: Emitter, run: Sequence[Integer]) -> Tensor:
    if not run or isinstance(run[0], int):
        return g.constant(run, "int64")
    whole = run[0].source
    if run[0].is_length:
        whole = g.emit("shape", {"x": whole}, "int64", [whole.rank])
    elif whole.rank != 1:
        whole = g.emit("reshape", {"x": whole}, "int64", [whole.size], shape=[-1])
    if whole.size == len(run):
        return whole
    return g.emit("slice", {"x": whole}, "int64", [len(run)], begin=[run[0].position], size=[len(run)])


def compute(g: Emitter, op: str, x: Integer, y: Integer) -> Integer:
    """`divide` is only for operands that are not negative."""
    if isinstance(x, int) and isinstance(y, int):
        return _ON_NUMBERS[op](x, y)
    neutral = {"add": 0, "multiply": 1}.get(op)
    if neutral in (x, y):
        return y if x == neutral else x
    return entries_of(g, g.emit(op, {"x": vector(g, [x]), "y": vector(g, [y])}, "int64", [1]))[0]


def product(g: Emitter, integers: Sequence[Integer]) -> Integer:
    fixed, unknowns = _factors(integers)
    start: Integer = fixed
    return functools.reduce(lambda x, y: compute(g, "multiply", x, y), unknowns.elements(), start)


def replaced(
    g: Emitter, integers: Sequence[Integer], marker: int, others: Sequence[Integer]
) -> list[Integer]:
    """Gives `integers`, with the matching one of `others` wherever a run finds `marker`."""
    given = vector(g, integers)
    marked = g.emit("equals", {"x": given, "y": g.constant(marker, "int64")}, "bool", given.shape)
    chosen = g.emit("where", {"cond": marked, "x": vector(g, others), "y": given}, "int64", given.shape)
    return entries_of(g, chosen)


def ratio(dividend: Sequence[Integer], divisor: Sequence[Integer]) -> Integer | None:
    """Divides one product by another, if the factors cancel down to a number or to one length."""
    (above, unknowns), (below, cancelled) = _factors(dividend), _factors(divisor)
    if below <= 0 or above % below != 0 or not cancelled <= unknowns:
        return None
    left = list((unknowns - cancelled).elements())
    if not left:
        return above // below
    return left[0] if len(left) == 1 and above == below else None


def _factors(integers: Sequence[Integer]) -> tuple[int, Counter[Unknown]]:
    fixed = math.prod(each for each in integers if isinstance(each, int))
    return fixed, Counter(each for each in integers if isinstance(each, Unknown))
