"""The command line, and the stages' shares of the time."""

import argparse
import math
import os
import resource
import shutil
import signal
import sys
import time
from pathlib import Path
from typing import NoReturn

from .gtest_log import test_names
from .pool import Pool
from .process import Deadline, run_to_end
from .report import Report
from .stages import BUNDLE, DEVICE_TESTS, SMALLEST_GPU_CALL, TOOLS, Stages

SHARES = {"smoke": 3, "bench": 4, "tests": 3, "sanitizer": 2}
MOST_JOBS = 12  # the processes take turns on one GPU

DESCRIPTION = """\
Checks Tadpole on this host's first visible GPU. With no stage named, or with `all`, it runs these in order:

  smoke      a few cases of every device test; those of matmul need the host's cuBLAS
  bench      the benchmark, which needs NumPy 2 and PyTorch with CUDA; see `run bench -- --help`
  tests      the device tests in full
  sanitizer  the same, thinned, under compute-sanitizer's memcheck, racecheck, synccheck and initcheck"""

EPILOG = """\
PYTHON and COMPUTE_SANITIZER name other programs, and GTEST_FILTER chooses tests. TADPOLE_TEST_ONE_IN=n runs
about one case in n; the default is 100 for smoke and 50 for the sanitizer.

Exit status: 0 if everything passed, 1 if something failed, 2 if nothing could run, 3 if a stage was skipped
or did not finish."""


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="run",
        usage="run [OPTION]... [STAGE]... [-- BENCHMARK_OPTION...]",
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("stages", nargs="*", help=argparse.SUPPRESS)
    add("--logs", type=Path, default="tadpole-gpu-logs", metavar="DIR", help="default: %(default)s")
    add("--time-limit", type=positive, default=465, metavar="SECONDS", help="in all (default: %(default)s)")
    add(
        "--silence-limit",
        type=positive,
        default=60,
        metavar="SECONDS",
        help="stops a test that spends this long on one case (default: %(default)s)",
    )
    jobs = min(MOST_JOBS, len(os.sched_getaffinity(0)))
    add("--jobs", type=int, default=jobs, metavar="N", help="test processes at once (default: %(default)s)")

    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:split])
    options.benchmark_options = arguments[split + 1 :]
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if unknown := set(options.stages) - {*SHARES, "all"}:
        parser.error(f"unknown stage '{min(unknown)}' (see --help)")
    named = (SHARES if name == "all" else [name] for name in options.stages or ["all"])
    options.stages = list(dict.fromkeys(stage for stages in named for stage in stages))
    return options


def refuse(reason: str) -> NoReturn:
    print(f"run: {reason}", file=sys.stderr)
    sys.exit(2)


def check_host(log: Path, deadline: Deadline) -> list[str]:
    """Describes the host, and returns the names of the tests. Refuses a host where nothing can run."""
    about = (BUNDLE / "ABOUT").read_text(encoding="utf-8")
    status, listing = run_to_end([DEVICE_TESTS, "--gtest_list_tests"], log, deadline)
    if status != 0:
        refuse(f"the programs do not start on this host. {listing}{about}")
    status, problem = run_to_end(SMALLEST_GPU_CALL, log, deadline)
    if status != 0:
        refuse(f"no usable GPU, so nothing ran: {problem.strip() or 'no answer in time'}")
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv"]
        about += run_to_end(query, log, deadline)[1]
    log.write_text(about, encoding="utf-8")
    print(about, end="")
    return test_names(listing) or refuse("no test matches GTEST_FILTER")


def main() -> int:
    options = parse_options(sys.argv[1:])
    deadline = Deadline(options.time_limit)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, Deadline.interrupt)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump of gigabytes would use up the time

    checks = [check for stage in options.stages for check in (TOOLS if stage == "sanitizer" else [stage])]
    try:
        options.logs.mkdir(parents=True, exist_ok=True)
        report = Report(options.logs, checks)
    except OSError as error:
        refuse(f"cannot write the logs: {error}")
    tests = check_host(options.logs / "host.log", deadline)
    pool = Pool(report, options.logs, options.jobs, options.silence_limit)
    stages = Stages(report, pool, options.logs, tests, options.benchmark_options)

    for position, stage in enumerate(options.stages):
        # What a stage leaves of its share goes to the later ones.
        seconds = deadline.left() * SHARES[stage] / sum(SHARES[name] for name in options.stages[position:])
        if not seconds:
            break
        print(f"== {stage}, for at most {seconds:.0f} s")
        start = time.monotonic()
        getattr(stages, stage)(Deadline(seconds))
        print(f"== {stage} took {time.monotonic() - start:.0f} s")
    print(f"\nFrom {options.logs / 'summary.log'}:\n{report.summary()}", end="")
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
