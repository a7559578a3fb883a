"""The parties that are no peers: Tadpole through its Python package, the plain copy and the plain read."""

from functools import partial

import numpy as np
import tadpole
from tadpole_bench_native import plain_copy, plain_read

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


class PlainRead:
    """Reads the largest input where it lies, or as many of its bytes as the work must read."""

    name = "Read"
    version = "a load from each cache line"

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def contenders(self, case: Case) -> list[Contender]:
        largest = max(case.inputs.values(), key=lambda x: x.nbytes)
        source = largest.reshape(-1).view(np.uint8)[: case.bytes_read]
        return [
            Contender(
                f"threads={threads}, streams={streams}", partial(plain_read, source, threads, streams), None
            )
            for threads in sorted({1, self._threads})
            for streams in (1, 4, 8)
        ]
