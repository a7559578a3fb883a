"""What the command lines of the CPU and the GPU benchmark share."""

import argparse
import re
from pathlib import Path

from .contender import BenchError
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


def parse_with_common_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    add = parser.add_argument
    add("--only", type=pattern, default="", metavar="REGEX", help="run the workloads or groups that match")
    add("--rounds", type=positive, default=5, help="turns that each party takes (default: 5)")
    add("--json", type=Path, metavar="FILE", help="also write every round and every spelling's time")
    add("--library", type=Path, required=True, metavar="FILE", help="time another libtadpole.so")
    options = parser.parse_args()
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: no directory {options.json.parent}")
    return options


def chosen_workloads(only: re.Pattern[str]) -> list[str]:
    in_groups = {name for group, names in GROUPS.items() if only.fullmatch(group) for name in names}
    chosen = [name for name in WORKLOADS if name in in_groups or only.search(name)]
    if not chosen:
        names = ", ".join([*WORKLOADS, *GROUPS])
        raise BenchError(f"no workload matches '{only.pattern}'; there are {names}")
    return chosen
