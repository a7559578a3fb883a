"""What Python adds to a call: a small one beside NumPy's and PyTorch's, and large ones beside the C API."""

import argparse
import gc
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import tadpole
import torch
from tadpole_bench_native import CApiCall

from . import report
from .case import Case
from .contender import BenchError
from .measure import passes_check, same_bits
from .options import SEED, chosen_workloads, exit_on_failure, parse_with_common_options
from .own import Tadpole
from .recording import record
from .workloads import WORKLOADS
from .workloads.data import HostSource

ROUND_SECONDS = 0.1
SMALL_SIZE = 8
SMALL_CALLS_A_TURN = 200
LARGE_SECONDS = 1e-4

Turn = Callable[[], float]  # gives the seconds of one call


@dataclass(frozen=True)
class Race:
    seconds: float
    rival_seconds: float
    ratio: float  # the median over neighbouring turns, which share the machine's noise

    def row(self, name: str) -> str:
        times = (f"{1e6 * seconds:.4g}" for seconds in (self.seconds, self.rival_seconds))
        return report.table_line([name, *times, f"{self.ratio:.3f}"])


def race(own: Turn, rival: Turn, rounds: int) -> Race:
    pairs: list[tuple[float, float]] = []
    deadline = time.perf_counter() + rounds * ROUND_SECONDS
    while time.perf_counter() < deadline:
        first, second, third, fourth = own(), rival(), rival(), own()
        pairs += [(first, second), (fourth, third)]
    return Race(median(a for a, _ in pairs), median(b for _, b in pairs), median(a / b for a, b in pairs))


def small_where(library: Any, rounds: int) -> Race:
    source = HostSource(SEED)
    arrays = {"cond": source.mask(SMALL_SIZE), "x": source.normal(SMALL_SIZE), "y": source.normal(SMALL_SIZE)}
    inputs = {name: library.asarray(array) for name, array in arrays.items()}
    if not same_bits(np.asarray(tadpole.where(*inputs.values())), np.where(*arrays.values())):
        raise BenchError("Tadpole's small where gave a wrong result")

    def turn_of(where: Callable[..., Any]) -> Turn:
        timer = timeit.Timer("where(cond, x, y)", globals={"where": where, **inputs})
        return lambda: timer.timeit(SMALL_CALLS_A_TURN) / SMALL_CALLS_A_TURN

    return race(turn_of(tadpole.where), turn_of(library.where), rounds)


def large_call(party: Tadpole, case: Case, rounds: int) -> Race:
    (contender,) = party.contenders(case)
    passes_check(party, contender, case)
    recording = record(case)
    native = CApiCall(recording.op, recording.inputs, recording.arguments)
    outputs = [np.zeros(expected.shape, expected.dtype) for expected in case.expected]
    native.run_and_copy(outputs)
    if not all(map(same_bits, outputs, case.expected)):
        raise BenchError(f"the C API's {recording.op} gave a wrong result")
    return race(partial(timeit.Timer(contender.call).timeit, 1), native.time, rounds)


def print_header(subject: str, rival: str) -> None:
    print(f"\n| {subject} | Tadpole from Python, µs | {rival}, µs | Ratio |\n| --- | ---: | ---: | ---: |")


def main() -> None:
    options = parse_with_common_options(
        argparse.ArgumentParser(prog="bench/run.sh python", description=__doc__), json=False
    )
    chosen = chosen_workloads(options.only)
    party = Tadpole(options.threads)
    versions = {party.name: party.version, "NumPy": np.__version__, "PyTorch": torch.__version__}
    print(report.setup_line({"CPU": report.cpu_name(), "Threads": options.threads, **versions}))
    gc.disable()  # a collection must not land in someone's turn

    print_header(f"where on {SMALL_SIZE} elements", "Its own where")
    for name, library in {"NumPy": np, "PyTorch": torch}.items():
        print(small_where(library, options.rounds).row(name), flush=True)

    print_header("Workload", "The C API")
    ratios = {}
    for name in chosen:
        result = large_call(party, WORKLOADS[name](HostSource(SEED), 1), options.rounds)
        print(result.row(name), flush=True)
        if result.rival_seconds >= LARGE_SECONDS:
            ratios[name] = result.ratio
        gc.collect()
    if ratios:
        worst = max(ratios, key=ratios.__getitem__)
        print(
            f"\nThe {len(ratios)} calls of {1e6 * LARGE_SECONDS:g} µs or more: geometric mean "
            f"{geometric_mean(ratios.values()):.3f}, highest {ratios[worst]:.3f} ({worst})."
        )


if __name__ == "__main__":
    exit_on_failure(main)
