"""The GPU benchmark's command line."""

import argparse
import gc
import math
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from ..case import Case, Workload
from ..contender import BenchError, Party
from ..measure import measure
from ..options import SEED, chosen_workloads, exit_on_failure, parse_with_common_options
from ..report import Row, setup_line, write_json
from ..workloads import GROUPS, WORKLOADS
from . import report
from .device import Device
from .parties import DeviceCopy, DeviceTadpole, DeviceTorch, takes_indices

TRAFFIC_BYTES = 2**28  # five times an H100's L2 cache
SELF_CHECK_SCALE = 1 / 64
SELF_CHECK_BYTES = 2**18


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m tadpole_bench.gpu", description="Time Tadpole beside PyTorch and a copy on a GPU."
    )
    parser.add_argument(
        "--device",
        choices=["cuda", "cpu"],
        default="cuda",
        help="cpu only checks the benchmark itself, on small inputs",
    )
    return parse_with_common_options(parser)


def grown(workload: Workload, scale: float, traffic: int) -> Case:
    while True:
        case = workload(np.random.default_rng(SEED), scale)
        if case.bytes_moved() >= traffic:
            return case
        scale *= math.ceil(traffic / case.bytes_moved())


def runs(workloads: Sequence[str], device: Device) -> Iterator[tuple[str, Workload, int]]:
    """Each row's name and workload, and the least traffic that it must have."""
    for name in workloads:
        yield name, WORKLOADS[name], TRAFFIC_BYTES if device.is_gpu else SELF_CHECK_BYTES
    for name in workloads:
        if name in GROUPS["top_k"]:
            yield report.as_stated(name), WORKLOADS[name], 0


def run(options: argparse.Namespace) -> None:
    workloads = chosen_workloads(options.only)
    device = Device(options.device)
    checked, deferred = (DeviceTadpole(options.library, device, deferred=mode) for mode in (False, True))
    peers: list[Party] = [DeviceTorch(device), DeviceCopy(device)]
    setup = {"Device": device.name, "Rounds": options.rounds}
    setup |= {party.name: party.version for party in (checked, *peers)}
    print(setup_line(setup), report.table_header(), sep="\n\n")

    gc.disable()  # a collection must not land in someone's turn
    rows, failed = [], []
    for name, workload, traffic in runs(workloads, device):
        case = grown(workload, 1 if device.is_gpu else SELF_CHECK_SCALE, traffic)
        modes = [checked, deferred] if takes_indices(case) else [checked]
        # Time on a GPU is dear, so one failure does not cost the other rows.
        try:
            rows.append(Row(name, measure(case, [*modes, *peers], options.rounds, device.take_turn)))
            print(report.table_row(rows[-1], case.bytes_moved()), flush=True)
        except (BenchError, RuntimeError) as error:
            failed.append(name)
            print(f"{name} failed: {error}", file=sys.stderr)
        gc.collect()
    print("", *report.verdicts(rows, judge=device.is_gpu), sep="\n")

    if options.json:
        write_json(options.json, setup, rows)
    if failed:
        raise BenchError(f"these failed: {', '.join(failed)}")


if __name__ == "__main__":
    exit_on_failure(lambda: run(parse_options()))
