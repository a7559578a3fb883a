"""Shows how Tadpole's time and memory grow when each workload or use of an op is made ten times as large."""

import argparse
import threading
from dataclasses import astuple, dataclass

import tadpole

from .case import Case
from .measure import measure
from .options import SEED, chosen_workloads, exit_on_failure, parse_with_common_options
from .own import PlainCopy, Tadpole
from .report import table_line
from .sweep.families import FAMILIES
from .sweep.product import Product
from .sweep.setting import AnySetting, Setting
from .workloads import WORKLOADS
from .workloads.data import HostSource

CALLS_WATCHED = 10
ROWS, ONE_ROW = Setting(), Setting(width=2**40)

# The ops that no workload has, each as a family of the sweep and the point to grow.
USES: dict[str, tuple[str, AnySetting]] = {
    **{op: (op, ROWS) for op in ("exp", "sigmoid", "divide", "reduce_sum", "unique", "searchsorted")},
    **{f"{op}_rows": (f"{op}_1", ROWS) for op in ("sort", "argsort", "reduce_max", "cumsum", "softmax")},
    **{f"{op}_one_row": (f"{op}_1", ONE_ROW) for op in ("sort", "argsort", "cumsum", "softmax")},
    **{f"{op}_columns": (f"{op}_0", ROWS) for op in ("reduce_sum", "cumsum", "softmax")},
    "non_max_suppression": ("non_max_suppression", Setting(size=8400 * 4, width=4, density=0.03)),
    **{op: (op, Setting(width=2**17, k=50)) for op in ("sample", "filter_logits")},
    "matmul": ("matmul", Product(256, 256, 4096)),
    "matmul_tiny": ("matmul_tiny", Product(1, 64, 1, batch=20_000)),
    "matmul_vector": ("matmul_vector", Product(1, 256, 4096)),
    "matmul_top_k": ("matmul_top_k", Product(16, 128, 10**4)),
    "nearest": ("nearest", Product(1, 128, 10**4)),
}


@dataclass(frozen=True)
class Cost:
    bytes_moved: int
    ms: float
    copy_ms: float
    peak_bytes: int


def build(name: str, scale: int) -> Case:
    if name in WORKLOADS:
        return WORKLOADS[name](HostSource(SEED), scale)
    family, setting = USES[name]
    return FAMILIES[family].build(setting.grown(scale))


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

    def cost(name: str, scale: int) -> Cost:
        case = build(name, scale)
        timings = measure(case, [party, copy], options.rounds)
        return Cost(
            case.bytes_moved(), timings[party.name].ms, timings[copy.name].ms, peak_bytes(party, case)
        )

    growths = ["Bytes moved", "Tadpole's time", "The copy's time", "Peak memory"]
    print(table_line(["Workload", *growths, "Tadpole / copy, before", "After"]))
    print(table_line(["---", *["---:"] * 6]))
    for name in chosen_workloads(options.only, USES):
        costs = cost(name, 1), cost(name, 10)
        factors = [f"{large / small:.1f}x" for small, large in zip(*map(astuple, costs), strict=True)]
        print(table_line([name, *factors, *(f"{each.ms / each.copy_ms:.2f}" for each in costs)]), flush=True)


if __name__ == "__main__":
    exit_on_failure(main)
