"""Shows how Tadpole's time and memory grow when each workload is made ten times as large."""

import argparse
import threading
from dataclasses import astuple, dataclass

import tadpole

from .case import Case
from .measure import measure
from .options import SEED, chosen_workloads, exit_on_failure, parse_with_common_options
from .own import PlainCopy, Tadpole
from .report import table_line
from .workloads import WORKLOADS
from .workloads.data import HostSource

CALLS_WATCHED = 10


@dataclass(frozen=True)
class Cost:
    bytes_moved: int
    ms: float
    copy_ms: float
    peak_bytes: int


def peak_bytes(party: Tadpole, case: Case) -> int:
    """The result and the scratch, as a second thread sees them."""
    (contender,) = party.contenders(case)

    def call_repeatedly() -> None:
        for _ in range(CALLS_WATCHED):
            contender.call()  # each result is freed before the next is made

    peak = 0
    while peak < sum(array.nbytes for array in case.expected):
        caller = threading.Thread(target=call_repeatedly)
        caller.start()
        while caller.is_alive():
            peak = max(peak, tadpole.allocated_bytes())
    return peak


def main() -> None:
    options = parse_with_common_options(
        argparse.ArgumentParser(prog="bench/run.sh scaling", description=__doc__), json=False
    )
    party = Tadpole(options.threads)
    copy = PlainCopy(options.threads)

    def cost(name: str, scale: float) -> Cost:
        case = WORKLOADS[name](HostSource(SEED), scale)
        timings = measure(case, [party, copy], options.rounds)
        return Cost(
            case.bytes_moved(), timings[party.name].ms, timings[copy.name].ms, peak_bytes(party, case)
        )

    print(table_line(["Workload", "Bytes moved", "Tadpole's time", "The copy's time", "Peak memory"]))
    print(table_line(["---", *["---:"] * 4]))
    for name in chosen_workloads(options.only):
        pairs = zip(astuple(cost(name, 1)), astuple(cost(name, 10)), strict=True)
        print(table_line([name, *(f"{large / small:.1f}x" for small, large in pairs)]), flush=True)


if __name__ == "__main__":
    exit_on_failure(main)
