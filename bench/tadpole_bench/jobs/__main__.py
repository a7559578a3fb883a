"""Time whole jobs beside the libraries that people use for them."""

import argparse
import gc
from collections.abc import Mapping, Sequence

from .. import report
from ..contender import BenchError, Party
from ..measure import measure
from ..options import exit_on_failure, parse_with_common_options
from ..own import Tadpole
from .bits import BITS
from .family import Family
from .order import ORDER
from .peers import REWORKED, Peer, find_peer, limit_threads
from .sample import SAMPLE
from .search import MATMUL, SEARCH
from .softmax import SOFTMAX

FAMILIES = {
    "sample": SAMPLE,
    "softmax": SOFTMAX,
    "search": SEARCH,
    "bits": BITS,
    "matmul": MATMUL,
    "order": ORDER,
}


def parse_options() -> argparse.Namespace:
    names = [name for title, family in FAMILIES.items() for name in (title, *family.jobs)]
    parser = argparse.ArgumentParser(prog="bench/run.sh jobs", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"families or jobs (default: all): {', '.join(names)}"
    )
    parser.add_argument("--quick", action="store_true", help="time only Tadpole and the plain read or copy")
    options = parse_with_common_options(parser, only=False)
    if unknown := [name for name in options.names if name not in names]:
        parser.error(f"no job or family is named {unknown[0]!r}; there are {', '.join(names)}")
    return options


def table_header(parties: Sequence[str], peers: Sequence[str]) -> str:
    figures = [*(f"{name}, ms" for name in parties), f"Tadpole / {parties[-1].lower()}"]
    figures += ["Best peer / Tadpole", "Reworked too"] if peers else []
    notes = ["Fastest spellings"] if peers else []
    rule = ["---", *["---:"] * len(figures), *["---"] * len(notes)]
    return f"{report.table_line(['Job', *figures, *notes])}\n{report.table_line(rule)}"


def table_row(row: report.Row, parties: Sequence[str], peers: Sequence[str]) -> str:
    timings = row.timings
    cells = [row.workload, *(f"{timings[name].ms:.3g}" if name in timings else "" for name in parties)]
    cells.append(f"{row.over(parties[-1]):.2f}")
    if peers:
        best = row.best_peer(peers)
        spellings = f"{best} {timings[best].spelling}"
        if row.best_peer([best, REWORKED]) == REWORKED:
            spellings += f"; {timings[REWORKED].spelling}"
        cells += [f"{row.speedup(peers):.2f}", f"{row.speedup([best, REWORKED]):.2f}", spellings]
    return report.table_line(cells)


def mean_and_lowest(means: Mapping[str, float]) -> str:
    return f"{means['speedup']:.2f} (lowest {means['lowest_speedup']:.2f})"


def run_family(
    title: str, family: Family, chosen: Sequence[str], options: argparse.Namespace
) -> tuple[list[report.Row], dict[str, object]]:
    """The rows, and the means if the whole family ran beside its peers."""
    peers = [] if options.quick else family.peers
    rivals = [*(find_peer(name, options.threads) for name in peers), Peer(REWORKED)] if peers else []
    parties: list[Party] = [Tadpole(options.threads), *rivals, family.yardstick(options.threads)]
    names = [party.name for party in parties]
    versions = report.setup_line({party.name: party.version for party in parties if party.version})
    print("", versions, "", table_header(names, peers), sep="\n")

    rows = []
    for name in chosen:
        try:
            rows.append(
                report.Row(name, measure(family.jobs[name](options.threads), parties, options.rounds))
            )
        except BenchError as error:
            raise BenchError(f"{name}: {error}") from error
        print(table_row(rows[-1], names, peers), flush=True)
        gc.collect()
    if not peers or len(rows) < len(family.jobs):
        return rows, {}
    plain, reworked = (report.means(rows, among, names[-1]) for among in (peers, [*peers, REWORKED]))
    print(
        f"\nGeometric mean, {title}: {mean_and_lowest(plain)} over the best peer,",
        f"and {mean_and_lowest(reworked)} with the reworked ones.",
    )
    return rows, {title: {**plain, "with_reworked": reworked}}


def main() -> None:
    options = parse_options()
    limit_threads(options.threads)
    setup = {"CPU": report.cpu_name(), "Threads": options.threads, "Rounds": options.rounds}
    print(report.setup_line(setup))

    gc.disable()  # a collection must not land in someone's turn
    rows, records = [], []
    summary: dict[str, object] = {}
    for title, family in FAMILIES.items():
        whole = not options.names or title in options.names
        if chosen := [name for name in family.jobs if whole or name in options.names]:
            found, means = run_family(title, family, chosen, options)
            rows += found
            records += [report.record(row, title, [] if options.quick else family.peers) for row in found]
            summary |= means
    print("", *report.caveats(rows), sep="\n")
    if options.json:
        report.write_json(options.json, "jobs", setup, summary, records)


if __name__ == "__main__":
    exit_on_failure(main)
