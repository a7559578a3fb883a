"""Times each op over types, sizes, widths, densities, k and layouts, and lists where a peer is faster."""

import argparse
import gc
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

import threadpoolctl

from ..case import Case
from ..contender import BenchError, Contender, Party
from ..eager import NumPy, PyTorch
from ..measure import TURN_SECONDS, passes_check, take_cpu_turn, wait_for_idle_workers
from ..onnx_runtime import OnnxRuntime
from ..options import add_threads_option, exit_on_failure, pattern, positive
from ..own import Tadpole
from ..xla import Xla
from .families import FAMILIES, PARTS

GLANCE_SECONDS = 0.003
CLEARLY_FASTER = 0.85
CALL_SECONDS = 2e-6  # a gap below this is the cost of a call, which `bench/run.sh python` times


@dataclass(frozen=True)
class Point:
    name: str
    own: float  # seconds
    peer: float
    peer_name: str

    @property
    def ratio(self) -> float:
        return self.peer / self.own

    @property
    def is_cliff(self) -> bool:
        return self.peer < CLEARLY_FASTER * (self.own - CALL_SECONDS)

    def __str__(self) -> str:
        times = f"{1e3 * self.own:.3g} ms; {self.peer_name} {1e3 * self.peer:.3g} ms"
        return f"{self.name}: {self.ratio:.2f} ({times})"


def glance(contender: Contender) -> float:
    """The fastest of a few calls."""
    times: list[float] = []
    while sum(times) < GLANCE_SECONDS or (len(times) < 3 and sum(times) < 10 * GLANCE_SECONDS):
        start = time.perf_counter()
        contender.call()
        times.append(time.perf_counter() - start)
    return min(times)


def peer_times(peers: Sequence[Party], case: Case, uses_blas: bool) -> Iterator[tuple[float, str, Contender]]:
    for peer in peers:
        if uses_blas:
            wait_for_idle_workers()
        try:
            for contender in peer.contenders(case):
                if isinstance(peer, Xla):
                    contender.call()  # the first call compiles
                yield glance(contender), f"{peer.name} {contender.name}", contender
        except Exception:  # each library has errors of its own for a type or shape that it lacks
            if isinstance(peer, NumPy | Xla):
                raise


def time_point(name: str, case: Case, tadpole: Tadpole, peers: Sequence[Party], uses_blas: bool) -> Point:
    (own,) = tadpole.contenders(case)
    try:
        passes_check(tadpole, own, case)
    except BenchError as error:
        raise BenchError(f"{name}: {error}") from error
    wait_for_idle_workers()
    own_seconds = glance(own)
    peer_seconds, peer_name, best = min(peer_times(peers, case, uses_blas), key=lambda timed: timed[0])
    point = Point(name, own_seconds, peer_seconds, peer_name)
    if not point.is_cliff:
        return point
    rounds = [[take_cpu_turn(party, TURN_SECONDS / 2).ms / 1e3 for party in (own, best)] for _ in range(3)]
    return Point(name, median(turns[0] for turns in rounds), median(turns[1] for turns in rounds), peer_name)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run.sh sweep", description=__doc__)
    add = parser.add_argument
    names = ", ".join([*PARTS, *FAMILIES])
    add("names", nargs="*", metavar="NAME", help=f"parts or families (default: all): {names}")
    add("--only", type=pattern, default="", metavar="REGEX", help="such as '^top_k' or 'pad.*width=3'")
    add("--max-size", type=positive, default=10**7, help="in elements; 100000000 for all (default: 10000000)")
    add("--all", action="store_true", help="print every point, not only the cliffs")
    add_threads_option(parser)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in PARTS and name not in FAMILIES]:
        parser.error(f"no part or family is named {unknown[0]!r}; there are {names}")
    return options


def main() -> None:
    options = parse_options()
    chosen = {family for name in options.names or PARTS for family in PARTS.get(name, [name])}
    threadpoolctl.threadpool_limits(options.threads)
    tadpole = Tadpole(options.threads)
    # PyTorch goes last, because its threads spin on after a call.
    threads = options.threads
    peers: list[Party] = [NumPy(), OnnxRuntime(threads, spins_on=False), Xla(threads), PyTorch(threads)]
    gc.disable()
    every: list[Point] = []
    for family_name in filter(chosen.__contains__, FAMILIES):
        family = FAMILIES[family_name]
        named = {f"{family_name} {s.label()}": s for s in family.settings if s.size <= options.max_size}
        points = []
        for name in filter(options.only.search, named):
            points.append(time_point(name, family.build(named[name]), tadpole, peers, family.uses_blas))
            if points[-1].is_cliff or options.all:
                print("  CLIFF" if points[-1].is_cliff else "       ", points[-1], flush=True)
            gc.collect(0)
        if points:
            print(summary(family_name, points), flush=True)
        every += points
    if not every:
        raise BenchError(
            f"no point matches '{options.only.pattern}' with at most {options.max_size} elements"
        )
    print(summary("All", every))


def summary(name: str, points: Sequence[Point]) -> str:
    large = [point.ratio for point in points if point.peer > 10 * CALL_SECONDS]
    mean = f"; the {len(large)} past Python's overhead run at {geometric_mean(large):.2f}" if large else ""
    return f"{name}: {len(points)} points, {sum(point.is_cliff for point in points)} cliffs{mean}"


if __name__ == "__main__":
    exit_on_failure(main)
