"""Finds results' symbolic shapes for PyTorch's compiler, from shape functions that take only integers.

The shape function is tried at many lengths, from the smallest to the largest. A result's length that is
linear in the symbolic ones in every trial, or a multiple of their product, gets that formula. Any other is
left for the compiled program to read from the result.
"""

import itertools
import math
import random
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import torch

from tadpole._core import Spec

Point = dict[Hashable, int]
"""A value for each variable: a symbolic length, by its expression, or what the op counts in its data."""

Trial = tuple[Point, tuple[Spec, ...]]

_TRIAL_VALUES = (*range(10), *(4**power + 1 for power in range(2, 31)))
_JOINT_TRIALS = 200
_LARGE_LENGTHS = (65537, 2**31)


class Lengths:
    """The shapes of one call's results.

    `infer` gives them at a point, and `start` is a point that the op accepts. `symbols` has each symbolic
    length by its expression.
    """

    def __init__(
        self, infer: Callable[[Point], tuple[Spec, ...]], symbols: Mapping[Hashable, Any], start: Point
    ) -> None:
        self._infer = infer
        self._symbols = symbols
        self._start = start
        self._specs = infer(start)
        self._groups = [*self._free_groups(), *((key,) for key in start if key not in symbols)]
        self._alone = {group: list(self._moves(group)) for group in self._groups}
        self._trials = [*itertools.chain(*self._alone.values()), *self._joint_moves()]

    def length(self, output: int, axis: int) -> Any:
        """An int, a formula in the symbolic lengths, or a new symbol."""
        first = self._specs[output].shape[axis]
        slopes = {
            group[0]: Fraction(specs[output].shape[axis] - first, point[group[0]] - self._start[group[0]])
            for group, trials in self._alone.items()
            for point, specs in trials
            if specs[output].shape[axis] != first
        }

        def linear(at: Mapping[Hashable, Any]) -> Any:
            scale = math.lcm(*(slope.denominator for slope in slopes.values()))
            steps = (int(slope * scale) * (at[key] - self._start[key]) for key, slope in slopes.items())
            return (first * scale + sum(steps)) // scale

        def product(at: Mapping[Hashable, Any]) -> Any:
            factor = Fraction(first, math.prod(self._start[key] for key in slopes))
            return factor.numerator * math.prod(at[key] for key in slopes) // factor.denominator

        if slopes.keys() <= self._symbols.keys():
            for formula in (linear, product):
                if all(formula(point) == specs[output].shape[axis] for point, specs in self._trials):
                    return formula(self._symbols)
        return torch.library.get_ctx().new_dynamic_size()

    def _free_groups(self) -> Iterator[tuple[Hashable, ...]]:
        """Lengths that can change only together. PyTorch is told that they are equal, and the rest fixed."""
        left = list(self._symbols)
        while left:
            key = left.pop(0)
            equal = [other for other in left if self._start[other] == self._start[key]]
            few = (others for count in range(3) for others in itertools.combinations(equal, count))
            for others in itertools.chain(few, [tuple(equal)]):
                group = (key, *others)
                if self._is_free(group):
                    for other in others:
                        torch._check(self._symbols[other] == self._symbols[key])
                        left.remove(other)
                    yield group
                    break
            else:
                torch._check(self._symbols[key] == self._start[key])

    def _is_free(self, group: tuple[Hashable, ...]) -> bool:
        """A length of 1 would pass by broadcasting, and a compiled program's ranks cannot change."""
        moves = list(self._moves(group))
        ranks = [len(spec.shape) for spec in self._specs]
        return any(point[group[0]] != 1 for point, _ in moves) and all(
            [len(spec.shape) for spec in specs] == ranks for _, specs in moves
        )

    def _values(self, key: Hashable) -> list[int]:
        start = self._start[key]
        lowest = 2 if key in self._symbols and self._symbols[key].node.hint is not None else 0
        values = {*_TRIAL_VALUES, start - 1, start + 1, 2 * start} - {start}
        return sorted(value for value in values if value >= lowest)

    def _moves(self, group: tuple[Hashable, ...]) -> Iterator[Trial]:
        return self._accepted(self._start | dict.fromkeys(group, value) for value in self._values(group[0]))

    def _joint_moves(self) -> Iterator[Trial]:
        choose = random.Random(0).choice
        values = {group: self._values(group[0]) for group in self._groups if self._alone[group]}

        def point() -> Point:
            moved = {group: choose(values[group]) for group in values if choose((False, True))}
            return self._start | {key: value for group, value in moved.items() for key in group}

        return self._accepted(point() for _ in range(_JOINT_TRIALS if len(values) > 1 else 0))

    def _accepted(self, points: Iterator[Point]) -> Iterator[Trial]:
        for point in points:
            try:
                yield point, self._infer(point)
            except (ValueError, IndexError, MemoryError):
                continue


def starts(symbols: Mapping[Hashable, Any], known: list[int]) -> Iterator[Point]:
    """The lengths being compiled for. Those that depend on data may be large, or must match a known one."""
    hints = {key: symbol.node.hint for key, symbol in symbols.items()}
    guesses = [*_LARGE_LENGTHS, *filter(None, hints.values()), *known] if None in hints.values() else [0]
    for guess in dict.fromkeys(guesses):
        yield {key: guess if hint is None else int(hint) for key, hint in hints.items()}
