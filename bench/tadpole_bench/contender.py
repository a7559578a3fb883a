"""A call that is ready to be checked and timed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .case import Array, Case


class BenchError(Exception):
    """A failure that ends the run with a message."""


@dataclass(frozen=True)
class Contender:
    name: str
    call: Callable[[], object]  # timed; the result is dropped at once
    outputs: Callable[[], Sequence[Array]] | None  # checked; the plain copy and read have none
    may_race: bool = False


def as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


class Party(Protocol):
    name: str
    version: str

    def contenders(self, case: Case) -> list[Contender]: ...
