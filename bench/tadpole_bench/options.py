"""What the benchmarks' command lines share."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Collection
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


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads",
        type=positive,
        default=len(os.sched_getaffinity(0)),
        help="CPU threads (default: every core)",
    )


def file_to_write(text: str) -> Path:
    if not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"no directory {Path(text).parent}")
    return Path(text)


def parse_with_common_options(
    parser: argparse.ArgumentParser, json: bool = True, only: bool = True
) -> argparse.Namespace:
    add = parser.add_argument
    if only:
        add(
            "--only", type=pattern, default="", metavar="REGEX", help="run the workloads or groups that match"
        )
    add("--rounds", type=positive, default=5, help="turns that each party takes (default: 5)")
    if json:
        add(
            "--json",
            type=file_to_write,
            metavar="FILE",
            help="also write every round and every spelling's time",
        )
    add_threads_option(parser)
    return parser.parse_args()


def exit_on_failure(main: Callable[[], None]) -> None:
    try:
        main()
    except (BenchError, OSError) as failure:
        sys.exit(f"bench: {failure}")


def chosen_workloads(only: re.Pattern[str], extra: Collection[str] = ()) -> list[str]:
    in_groups = {name for group, names in GROUPS.items() if only.fullmatch(group) for name in names}
    chosen = [name for name in (*WORKLOADS, *extra) if name in in_groups or only.search(name)]
    if not chosen:
        names = ", ".join([*WORKLOADS, *extra, *GROUPS])
        raise BenchError(f"no workload matches '{only.pattern}'; there are {names}")
    return chosen
