"""The parties that are no peers: Tadpole through its Python package, and the plain copy."""

from functools import partial

import numpy as np
import tadpole
from tadpole_bench_native import plain_copy

from .case import Case
from .contender import Contender, as_list


class Tadpole:
    name = "Tadpole"
    version = f"{tadpole.__version__} ({tadpole.simd_target()})"

    def __init__(self, threads: int) -> None:
        tadpole.set_thread_limit(threads)

    def contenders(self, case: Case) -> list[Contender]:
        call = partial(case.tadpole, *case.inputs.values())
        return [Contender("Python", call, lambda: as_list(call()))]


class PlainCopy:
    """Reads half of the bytes that the work must move, and writes the other half."""

    name = "Copy"
    version = "memcpy"

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def contenders(self, case: Case) -> list[Contender]:
        target, source = (np.ones(case.bytes_moved() // 2, np.uint8) for _ in range(2))
        return [
            Contender(f"threads={threads}", partial(plain_copy, target, source, threads), None)
            for threads in sorted({1, self._threads})
        ]
