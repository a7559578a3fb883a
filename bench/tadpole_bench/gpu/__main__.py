"""The GPU benchmark's command line."""

import argparse
import signal
from contextlib import closing

from ..contender import BenchError
from ..options import chosen_workloads, exit_on_failure, parse_with_common_options, positive
from .plan import FULL_TRAFFIC, plan
from .results import Results
from .worker import Worker

SELF_CHECK_TRAFFIC = 2**18
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m tadpole_bench.gpu", description="Time Tadpole beside PyTorch and a copy on a GPU."
    )
    add = parser.add_argument
    add(
        "--device",
        choices=["cuda", "cpu"],
        default="cuda",
        help="cpu only checks the benchmark itself, on small inputs",
    )
    add(
        "--traffic",
        type=positive,
        metavar="BYTES",
        help=f"the least that a row moves (default: {FULL_TRAFFIC}); with less, no target is judged",
    )
    add(
        "--row-limit",
        type=positive,
        default=30,
        metavar="SECONDS",
        help="fail a row that takes longer (default: 30)",
    )
    options = parse_with_common_options(parser)
    options.traffic = options.traffic or (FULL_TRAFFIC if options.device == "cuda" else SELF_CHECK_TRAFFIC)
    return options


def stop(*_: object) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # `timeout` sends its signal twice
    raise KeyboardInterrupt


def measure_until_failure(options: argparse.Namespace, results: Results) -> None:
    jobs = results.pending()
    with closing(Worker(options, jobs)) as worker:
        results.begin(worker.receive())
        for job in jobs:
            try:
                results.add(worker.receive(options.row_limit))
            except BenchError as error:
                results.fail(job, str(error))
                return


def run(options: argparse.Namespace) -> None:
    jobs = plan(chosen_workloads(options.only), options.traffic)
    results = Results(jobs, options.json, judge=options.device == "cuda" and options.traffic >= FULL_TRAFFIC)
    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    try:
        while results.pending():
            measure_until_failure(options, results)
    except KeyboardInterrupt:
        raise BenchError(f"stopped with {len(results.pending())} of {len(jobs)} rows not run") from None
    finally:
        results.end()
    if results.failed:
        raise BenchError(f"these failed: {'; '.join(results.failed)}")


if __name__ == "__main__":
    exit_on_failure(lambda: run(parse_options()))
