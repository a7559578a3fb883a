"""The benchmark's command line."""

import argparse
import gc

from . import report
from .contender import BenchError, Party
from .measure import measure
from .options import SEED, chosen_workloads, exit_on_failure, parse_with_common_options
from .own import PlainCopy, Tadpole
from .workloads import FAMILIES, WORKLOADS
from .workloads.data import HostSource


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run.sh", description="Time Tadpole beside NumPy, PyTorch, ONNX Runtime and XLA."
    )
    parser.add_argument("--quick", action="store_true", help="time only Tadpole and the copy")
    return parse_with_common_options(parser)


def load_peers(threads: int) -> list[Party]:
    # They are imported here, so that --quick starts at once.
    from .eager import NumPy, PyTorch
    from .onnx_runtime import OnnxRuntime
    from .xla import Xla

    return [NumPy(), PyTorch(threads), OnnxRuntime(threads), Xla(threads)]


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
        family_of = {name: family for family, names in FAMILIES.items() for name in names}
        records = [report.record(row, family_of[row.workload], peer_names) for row in rows]
        report.write_json(options.json, "ops", setup, report.group_means(rows, peer_names), records)


if __name__ == "__main__":
    exit_on_failure(lambda: run(parse_options()))
