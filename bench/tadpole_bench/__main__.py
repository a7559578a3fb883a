"""The benchmark's command line."""

import argparse
import gc

from . import report
from .contender import BenchError, Party
from .measure import measure
from .options import SEED, chosen_workloads, exit_on_failure, file_to_write, parse_with_common_options
from .own import PlainCopy, Tadpole
from .workloads import WORKLOADS
from .workloads.data import HostSource


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run.sh", description="Time Tadpole beside NumPy, PyTorch and ONNX Runtime."
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--quick", action="store_true", help="time only Tadpole and the copy")
    add("--chart", type=file_to_write, metavar="FILE", help="also draw the ratios, as .svg or .png")
    return parse_with_common_options(parser)


def load_peers(threads: int) -> list[Party]:
    from .peers import all_peers  # here, so that --quick starts at once

    return all_peers(threads)


def run(options: argparse.Namespace) -> None:
    chosen = chosen_workloads(options.only)
    tadpole = Tadpole(options.threads)
    peers = [] if options.quick else load_peers(options.threads)
    parties: list[Party] = [tadpole, *peers, PlainCopy(options.threads)]
    peer_names = [peer.name for peer in peers]
    setup = {"CPU": report.cpu_name(), "Threads": options.threads, "Rounds": options.rounds}
    setup |= {party.name: party.version for party in parties}
    print(report.setup_line(setup), end="\n\n")
    print(report.table_header(peer_names))

    gc.disable()  # a collection must not land in someone's turn
    rows = []
    for name in chosen:
        try:
            timings = measure(WORKLOADS[name](HostSource(SEED), 1), parties, options.rounds)
        except BenchError as error:
            raise BenchError(f"{name}: {error}") from error
        rows.append(report.Row(name, timings))
        print(report.table_row(rows[-1], peer_names), flush=True)
        gc.collect()
    print("", *report.summary(rows, peer_names), sep="\n")

    if options.json:
        report.write_json(options.json, setup, rows)
    if options.chart:
        from .chart import draw  # here, because it is slow to import

        draw(options.chart, rows, peer_names, f"{setup['CPU']}, {options.threads} threads.")


if __name__ == "__main__":
    exit_on_failure(lambda: run(parse_options()))
