"""Jobs that share their peers, a table and a geometric mean."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..case import Case
from ..contender import Party

Job = Callable[[int], Case]  # takes the number of threads


@dataclass(frozen=True)
class Family:
    jobs: Mapping[str, Job]
    peers: Sequence[str]
    yardstick: Callable[[int], Party]
