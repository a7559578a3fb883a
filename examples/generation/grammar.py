"""A small grammar, whose mask in each state has a bit for each token, in int32 words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tadpole
from numpy.typing import NDArray

DEAD, START = 0, 1


@dataclass(frozen=True)
class Run:
    """One to `longest` of these ASCII characters. Unless that is one, the next run must have others."""

    characters: str
    longest: int = 1


def literal(text: str) -> list[Run]:
    return [Run(character) for character in text]


def character_table(runs: list[Run]) -> NDArray[Any]:
    """The state after each state and byte. A state is a run and a count of its characters."""
    table = np.full((START + 1 + sum(run.longest for run in runs), 256), DEAD, np.int16)
    before = range(START, START + 1)
    for run in runs:
        states, characters = range(before.stop, before.stop + run.longest), list(run.characters.encode())
        table[before.start : before.stop, characters] = states[0]
        for state in states[:-1]:
            table[state, characters] = state + 1
        before = states
    return table


class Grammar:
    """The last run must be one character. After it, only the end token is allowed."""

    def __init__(self, runs: list[Run], tokens: list[str], end_token: int) -> None:
        table = character_table(runs)
        self.final = len(table) - 1
        self.longest = sum(run.longest for run in runs)
        self.after = np.full((len(table), len(tokens)), DEAD, np.int16)  # the state after a state and a token
        for token, text in enumerate(tokens):
            if text and token != end_token:
                states = np.arange(len(table))
                for byte in text.encode():
                    states = table[states, byte]
                self.after[:, token] = states
        self.after[self.final, end_token] = self.final
        whole_words = tadpole.pad(self.after != DEAD, [[0, 0], [0, -len(tokens) % 32]])
        self.masks: NDArray[np.int32] = tadpole.pack_bits(whole_words).view(np.int32)
