"""Finds the types and shapes of a node's outputs, by asking the planner about a graph of that node alone."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tadpole._graph_settings import shape_from_settings
from tadpole._graph_trials import neighbours, trials
from tadpole._graph_values import (
    SMALL,
    Arguments,
    Length,
    Node,
    Value,
    assemble,
    decides_shapes,
    declaration_of,
)

_REFUSALS = (ValueError, TypeError, IndexError)

_MAX_STAND_IN = 1 << 24

_MAX_GUESSED_RANK = 8


def infer(op: str, inputs: Sequence[tuple[str, Value]], arguments: Arguments) -> list[Value]:
    """Gives the outputs, or raises the op's error if no lengths that were tried make the call right."""
    call = _Call(op, inputs, arguments)
    named = dict(inputs)
    if op == "shape" and not named["x"].rank_is_known:
        return [Value("int64", (None,))]
    if _suits_no_guess(op, named):
        if all(value.rank_is_known for value in call.values):
            call.plan([1] * len(call.unknowns))  # This checks all but the values.
        shape = shape_from_settings(op, named, arguments)
        if op == "arange":
            return [Value(named["start"].dtype, tuple(shape or [None]))]
        if shape is None:
            return [Value(named["x"].dtype, (None,) * max(1, len(named["x"].shape)), rank_is_known=False)]
        return [Value(named["x"].dtype, tuple(shape))]

    outputs = _ask_at_some_rank(call)
    shape = shape_from_settings(op, named, arguments)
    for value in outputs:
        if shape is not None and value.rank_is_known:
            value.shape = tuple(
                new if old is None else old for old, new in zip(value.shape, shape, strict=True)
            )
    return outputs


def _suits_no_guess(op: str, inputs: Mapping[str, Value]) -> bool:
    """These ops accept so few settings that they would refuse a guess at one, or at the rank of x."""
    if op == "arange":
        return any(value.data is None for value in inputs.values())
    if op not in ("reshape", "broadcast_to"):
        return False
    return not inputs["x"].rank_is_known or ("shape" in inputs and inputs["shape"].data is None)


def _ask_at_some_rank(call: "_Call") -> list[Value]:
    """The shape of a value of unknown rank is a guess, and a call is not wrong for disagreeing with it."""
    try:
        return _ask_planner(call)
    except (ValueError, IndexError):
        unranked = [value for value in call.values if not value.rank_is_known]
        for rank in range(_MAX_GUESSED_RANK + 1) if unranked else ():
            guesses = {value: Value(value.dtype, (None,) * rank, rank_is_known=False) for value in unranked}
            inputs = [(name, guesses.get(value, value)) for name, value in call.inputs]
            with contextlib.suppress(*_REFUSALS):
                return _ask_planner(_Call(call.op, inputs, call.arguments))
        raise


def _ask_planner(call: "_Call") -> list[Value]:
    if all(value.rank_is_known for value in call.values):
        # The planner takes two symbols for two lengths, though a run may give them the same one.
        distinct = [f"s{number}" for number in range(len(call.unknowns))]
        symbols = {s: u for s, u in zip(distinct, call.unknowns, strict=True) if isinstance(u, str)}
        for lengths, known in (distinct, symbols), (["same"] * len(distinct), {}):
            try:
                outputs = call.plan(lengths)
            except _REFUSALS:
                continue
            for value in outputs or ():
                value.shape = tuple(known.get(n) if isinstance(n, str) else n for n in value.shape)
            if outputs:
                return outputs
    return call.try_lengths()


class _Call:
    def __init__(self, op: str, inputs: Sequence[tuple[str, Value]], arguments: Arguments) -> None:
        self.op = op
        self.inputs = inputs
        self.arguments = arguments
        self.values = list(dict.fromkeys(value for _, value in inputs))
        shaping = {each["name"] for each in declaration_of(op)["inputs"] if decides_shapes(each)}
        self.settings = [value for name, value in inputs if name in shaping and "int" in value.dtype]
        axes = itertools.chain.from_iterable(map(_axes_of, self.values))
        self.unknowns = list(dict.fromkeys(axis for axis in axes if not isinstance(axis, int)))

    def plan(self, lengths: Sequence[Length], fill: int = 0, filled_size: int = -1) -> list[Value] | None:
        """Gives None if the planner cannot tell. Inputs of at most `filled_size` elements hold `fill`."""
        given: dict[object, Length] = dict(zip(self.unknowns, lengths, strict=True))
        stand_ins = {}
        for value in self.values:
            shape = tuple(n if isinstance(n, int) else given[n] for n in _axes_of(value))
            size = math.prod(n for n in shape if isinstance(n, int))
            if value.data is not None:
                data = value.data if size <= max(SMALL, filled_size) else None
            else:
                data = _element(value.dtype, fill) * size if size <= filled_size else None
            stand_ins[value] = Value(value.dtype, shape, data)
        outputs = [Value("", ()) for _ in declaration_of(self.op)["outputs"]]
        node = Node(
            self.op, [(name, stand_ins[value]) for name, value in self.inputs], self.arguments, outputs
        )
        names = {value: str(number) for number, value in enumerate([*outputs, *stand_ins.values()])}
        try:
            planned = assemble(list(stand_ins.values()), [node], outputs, names).outputs()
        except _REFUSALS as error:
            error.args = (str(error).removeprefix("node '0': "),)
            raise
        known = [Value(dtype, shape) for _, dtype, shape in planned if dtype and shape is not None]
        return known if len(known) == len(planned) else None

    def try_lengths(self) -> list[Value]:
        """Finds the types and the ranks from particular lengths that the op accepts."""
        lengths, outputs = self._first_accepted()
        # The number of values in a setting, such as reshape's shape, may itself be a rank.
        ranks_can_hold = all(value.rank_is_known for value in self.values) and all(
            isinstance(length, int) for value in self.settings for length in value.shape
        )
        accepted = [outputs]
        for others in neighbours(lengths) if ranks_can_hold else ():
            with contextlib.suppress(*_REFUSALS):
                accepted.append(self._plan_with_values(others))
        return [
            Value(
                found[0].dtype,
                (None,) * len(found[0].shape),
                rank_is_known=ranks_can_hold and len({len(value.shape) for value in found}) == 1,
            )
            for found in zip(*accepted, strict=True)
        ]

    def _first_accepted(self) -> tuple[tuple[int, ...], list[Value]]:
        errors: list[Exception] = []
        for lengths in trials(self.unknowns, [*map(_axes_of, self.values)], self._setting_values()):
            try:
                return lengths, self._plan_with_values(lengths)
            except _REFUSALS as error:
                if not errors:
                    errors.append(error)
                    if lengths:
                        error.add_note(self._note(lengths))
        raise errors[0]

    def _plan_with_values(self, lengths: Sequence[int]) -> list[Value]:
        if outputs := self.plan(lengths):
            return outputs
        errors = []
        for filled_size in SMALL, _MAX_STAND_IN:
            for fill in 1, 0, -1:
                try:
                    if outputs := self.plan(lengths, fill, filled_size):
                        return outputs
                    break
                except _REFUSALS as error:
                    errors.append(error)
            else:
                raise errors[0]
        raise ValueError(f"{self.op}: the types of its outputs cannot be found before a run")

    def _setting_values(self) -> Iterator[list[int]]:
        """Gives the integers of each argument, and of each constant that may set a shape."""
        for argument in self.arguments.values():
            items = argument if isinstance(argument, tuple) else [argument]
            yield [item for item in items if isinstance(item, int)]
        for value in self.settings:
            if value.data is not None:
                yield np.frombuffer(value.data, value.dtype)[:SMALL].tolist()

    def _note(self, lengths: Sequence[int]) -> str:
        tried = ", ".join(
            f"{unknown if isinstance(unknown, str) else 'a length that only a run tells'} = {length}"
            for unknown, length in zip(self.unknowns, lengths, strict=True)
        )
        return f"This is with {tried}. The other lengths that were tried failed too."


def _axes_of(value: Value) -> list[int | str | tuple[Value, int]]:
    """Gives the shape, with a key of its own for each length that has no name."""
    return [(value, axis) if length is None else length for axis, length in enumerate(value.shape)]


def _element(dtype: str, fill: int) -> bytes:
    """Only integers and masks set shapes, so a float is always 0."""
    if dtype == "bool":
        return bytes([fill != 0])
    kind = dtype.rstrip("0123456789")
    return (0 if "float" in kind else fill).to_bytes(int(dtype[len(kind) :]) // 8, "little", signed=True)
