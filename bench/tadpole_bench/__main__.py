"""The benchmark's command line."""

import argparse
import gc
import json
import os
import re
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

from . import report
from .contender import BenchError, Party
from .measure import measure
from .native import PlainCopy, Tadpole
from .workloads import GROUPS, WORKLOADS

SEED = 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run.sh", description="Time Tadpole beside NumPy, PyTorch and ONNX Runtime."
    )
    add = parser.add_argument
    add("--only", type=pattern, default="", metavar="REGEX", help="run the workloads or groups that match")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="default: every core")
    add("--rounds", type=positive, default=5, help="turns that each party takes (default: 5)")
    add("--quick", action="store_true", help="time only Tadpole and the copy")
    add("--json", type=Path, metavar="FILE", help="also write every round and every spelling's time")
    add("--library", type=Path, required=True, metavar="FILE", help="time another libtadpole.so")
    add("--copy-library", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: no directory {options.json.parent}")
    return options


def load_peers(threads: int) -> list[Party]:
    from .peers import all_peers  # here, so that --quick starts at once

    return all_peers(threads)


def run(options: argparse.Namespace) -> None:
    in_groups = {name for group, names in GROUPS.items() if options.only.fullmatch(group) for name in names}
    chosen = [name for name in WORKLOADS if name in in_groups or options.only.search(name)]
    if not chosen:
        names = ", ".join([*WORKLOADS, *GROUPS])
        raise BenchError(f"no workload matches '{options.only.pattern}'; there are {names}")

    tadpole = Tadpole(options.library, options.threads)
    peers = [] if options.quick else load_peers(options.threads)
    parties: list[Party] = [tadpole, *peers, PlainCopy(options.copy_library, options.threads)]
    peer_names = [peer.name for peer in peers]
    setup = {"CPU": report.cpu_name(), "Threads": options.threads, "Rounds": options.rounds}
    setup |= {party.name: party.version for party in parties}
    print("; ".join(f"{key}: {value}" for key, value in setup.items()), end="\n\n")
    print(report.table_header(peer_names))

    gc.disable()  # a collection must not land in someone's turn
    rows = []
    for name in chosen:
        try:
            timings = measure(WORKLOADS[name](np.random.default_rng(SEED)), parties, options.rounds)
        except BenchError as error:
            raise BenchError(f"{name}: {error}") from error
        rows.append(report.Row(name, timings))
        print(report.table_row(rows[-1], peer_names), flush=True)
        gc.collect()
    print("", *report.summary(rows, peer_names), sep="\n")

    if options.json:
        document = {"setup": setup, "workloads": [asdict(row) for row in rows]}
        options.json.write_text(json.dumps(document, indent=2) + "\n")


if __name__ == "__main__":
    try:
        run(parse_options())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench: {failure}")
