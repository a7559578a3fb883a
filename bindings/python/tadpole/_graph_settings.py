"""The shapes that follow from settings, such as a k or a new shape, of which only a part may be known.

The planner needs all of a setting's values, and vouches for no length of an op that may clamp one.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tadpole._graph_values import Arguments, Length, Value

_INT64_MAX = 2**63 - 1

Shape = Sequence[Length]


class _Settings:
    def __init__(self, inputs: Mapping[str, Value], arguments: Arguments) -> None:
        self.inputs = inputs
        self.arguments: Mapping[str, Any] = arguments

    def __getitem__(self, name: str) -> Shape:
        """Raises LookupError if not even the number of its values is known."""
        if name not in self.inputs:
            given = self.arguments.get(name, ())
            return given if isinstance(given, tuple) else (given,)
        elements = self.inputs[name].elements()
        if elements is None:
            raise LookupError(name)
        return elements

    def shape_of(self, name: str) -> list[Length]:
        if not self.inputs[name].rank_is_known:
            raise LookupError(name)
        return list(self.inputs[name].shape)


def shape_from_settings(op: str, inputs: Mapping[str, Value], arguments: Arguments) -> Shape | None:
    """Gives the shape of each output of a call that its op accepts, or None if the settings tell nothing."""
    try:
        return _RULES[op](_Settings(inputs, arguments))
    except LookupError:
        return None


def _length(element: Length) -> Length:
    return None if isinstance(element, int) and element < 0 else element


def _reshape(call: _Settings) -> Shape:
    x, wanted = call.inputs["x"], call["shape"]
    rest = _quotient(x.shape, [n for n in wanted if n != -1]) if x.rank_is_known else None
    return [rest if n == -1 else _length(n) for n in wanted]


def _quotient(dividend: Shape, divisor: Shape) -> Length:
    """Divides one product of lengths by another."""
    symbols = Counter(n for n in dividend if isinstance(n, str))
    symbols.subtract(n for n in divisor if isinstance(n, str))
    above, below = (math.prod(n for n in shape if isinstance(n, int)) for shape in (dividend, divisor))
    if None in (*dividend, *divisor) or below <= 0 or -symbols:
        return None
    match list(symbols.elements()):
        case []:
            return above // below
        case [symbol] if above == below:
            return symbol
    return None


def _arange(call: _Settings) -> Shape:
    is_count = call["start"] == (0,) and call["step"] == (1,)
    return [_length(call["stop"][0]) if is_count else None]


def _top_k(call: _Settings) -> Shape:
    shape = call.shape_of("x")
    shape[call.arguments.get("axis", -1)] = _length(call["k"][0])
    return shape


def _onehot(call: _Settings) -> Shape:
    shape = call.shape_of("indices")
    shape.insert(call.arguments.get("axis", -1) % (len(shape) + 1), _length(call["depth"][0]))
    return shape


def _shifted(length: Length, *amounts: Length) -> Length:
    numbers = [amount for amount in amounts if isinstance(amount, int)]
    if len(numbers) < len(amounts):
        return None
    return length + sum(numbers) if isinstance(length, int) else None if sum(numbers) else length


def _pad(call: _Settings) -> Shape:
    paddings = call["paddings"]
    return [
        _shifted(n, paddings[2 * axis], paddings[2 * axis + 1]) for axis, n in enumerate(call.shape_of("x"))
    ]


def _slice(call: _Settings) -> Shape:
    return [
        _shifted(length, -begin if isinstance(begin, int) else None) if size == -1 else _length(size)
        for length, begin, size in zip(call.shape_of("x"), call["begin"], call["size"], strict=True)
    ]


def _strided_slice(call: _Settings) -> Shape:
    def has(mask: str, entry: int) -> bool:
        return entry < 64 and bool(call.arguments.get(f"{mask}_mask", 0) >> entry & 1)

    entries = list(enumerate(zip(call["begin"], call["end"], call["strides"], strict=True)))
    rest = call.shape_of("x")
    covered = len(rest) - sum(
        not has("ellipsis", entry) and not has("new_axis", entry) for entry, _ in entries
    )
    shape: list[Length] = []
    for entry, (begin, end, step) in entries:
        if has("ellipsis", entry):
            shape, rest = shape + rest[:covered], rest[covered:]
        elif has("new_axis", entry):
            shape.append(1)
        elif has("shrink_axis", entry):
            rest.pop(0)
        elif isinstance(step, int):
            far = _INT64_MAX if step > 0 else -_INT64_MAX
            first = (0 if step > 0 else -1) if has("begin", entry) else begin
            shape.append(_sliced(rest.pop(0), first, far if has("end", entry) else end, step))
        else:
            rest.pop(0)
            shape.append(None)
    return shape + rest


def _sliced(length: Length, begin: Length, end: Length, step: int) -> Length:
    if isinstance(length, int) and isinstance(begin, int) and isinstance(end, int):
        return len(range(length)[begin:end:step])
    forwards = (begin, step) == (0, 1) and end is not None and end in (_INT64_MAX, length)
    backwards = (begin, step) == (-1, -1) and end in (-_INT64_MAX, -_INT64_MAX - 1)
    return length if forwards or backwards else None


_RULES: dict[str, Callable[[_Settings], Shape]] = {
    "arange": _arange,
    "broadcast_to": lambda call: [*map(_length, call["shape"])],
    "onehot": _onehot,
    "pad": _pad,
    "reshape": _reshape,
    "slice": _slice,
    "strided_slice": _strided_slice,
    "top_k": _top_k,
}
