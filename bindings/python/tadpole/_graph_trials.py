"""Suggests values for the unknown lengths of a call, the likeliest to suit its op first."""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

Trial = tuple[int, ...]
"""A length for each unknown."""

Shape = Sequence[Hashable]
"""Each axis is a fixed length or an unknown."""

_MAX_TRIALS = 2048
_MAX_HINT = 1 << 31


def trials(
    unknowns: Sequence[Hashable], shapes: Sequence[Shape], settings: Iterable[Sequence[int]]
) -> Iterator[Trial]:
    """`shapes` are the inputs', and `settings` has the integers of each parameter that may set a shape."""
    lengths = _hints(shapes, settings)
    count = len(unknowns)
    uniform = [(length,) * count for length in lengths]
    # An axis that nothing fixes may have to broadcast, or to hold what the settings ask of it.
    rests = 1, lengths[0], 2
    copied = [
        tuple(copy.get(unknown, rest) for unknown in unknowns) for rest in rests for copy in _copies(shapes)
    ]
    starts = dict.fromkeys([*copied, *((rest,) * count for rest in rests)])
    changed = (trial for start in starts for trial in _with_one_changed(start, lengths))
    mixed = itertools.product(sorted(lengths, key=lambda length: length or math.inf), repeat=count)
    seen = set()
    for trial in itertools.chain(uniform[:1], starts, uniform, changed, mixed):
        if trial not in seen:
            seen.add(trial)
            yield trial
            if len(seen) == _MAX_TRIALS:
                return


def neighbours(trial: Trial) -> set[Trial]:
    """Trials that show whether a rank follows a length, as that of gather_nd does."""
    return {(1,) * len(trial), (2,) * len(trial), *_with_one_changed(trial, (0, 1, 2))} - {trial}


def _hints(shapes: Sequence[Shape], settings: Iterable[Sequence[int]]) -> list[int]:
    """The lengths that the call suggests, from the largest, which exceeds all that it names."""
    # A box has four coordinates.
    hints = {0, 1, 2, 4, *map(len, shapes), *(n for shape in shapes for n in shape if isinstance(n, int))}
    reach = 0
    for setting in settings:
        numbers = [abs(number) for number in setting if abs(number) < _MAX_HINT]
        product = math.prod(numbers)
        hints.update(numbers)
        if 0 < product < _MAX_HINT:
            # One symbol may stand on several axes.
            hints.update(root for n in (1, 2, 3, 4) if (root := round(product ** (1 / n))) ** n == product)
            hints.update(factor for factor in (3, 5, 7) if product % factor == 0)
        reach += max(numbers, default=0)
    return sorted({max(reach, *hints) + 1, *hints}, reverse=True)


def _copies(shapes: Sequence[Shape]) -> Iterator[dict[Hashable, int]]:
    """Gives unknowns the fixed lengths of another input, with their first or their last axes aligned."""
    for source, step in itertools.product(shapes, (-1, 1)):
        pairs = [
            (axis, length)
            for shape in shapes
            for axis, length in zip(shape[::step], source[::step], strict=False)
            if isinstance(length, int) and not isinstance(axis, int)
        ]
        if pairs:
            # A length of 1 may only be there to broadcast, so any other wins.
            yield dict(sorted(pairs, key=lambda pair: pair[1] != 1))


def _with_one_changed(trial: Trial, lengths: Sequence[int]) -> Iterator[Trial]:
    for length, position in itertools.product(lengths, range(len(trial))):
        yield (*trial[:position], length, *trial[position + 1 :])
