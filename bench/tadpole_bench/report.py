"""Timings as Markdown and JSON."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

from .measure import Timing
from .own import PlainCopy, Tadpole
from .workloads import GROUPS


@dataclass(frozen=True)
class Row:
    workload: str
    timings: dict[str, Timing]

    def best_peer(self, peers: Sequence[str]) -> str:
        return min((peer for peer in peers if peer in self.timings), key=lambda peer: self.timings[peer].ms)

    def speedup(self, peers: Sequence[str]) -> float:
        return self.timings[self.best_peer(peers)].ms / self.timings[Tadpole.name].ms


def cpu_name() -> str:
    fields: dict[str, str] = {}
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        fields[key.strip()] = value.strip()
    if "model name" not in fields:
        return platform.machine()
    return f"{fields['model name']} (family {fields.get('cpu family')}, model {fields.get('model')})"


def setup_line(setup: Mapping[str, object]) -> str:
    return "; ".join(f"{key}: {value}" for key, value in setup.items())


def write_json(path: Path, setup: Mapping[str, object], rows: Sequence[Row]) -> None:
    document = {"setup": setup, "workloads": [asdict(row) for row in rows]}
    path.write_text(json.dumps(document, indent=2) + "\n")


def table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_header(peers: Sequence[str]) -> str:
    figures = [f"{name}, ms" for name in (Tadpole.name, *peers, PlainCopy.name)]
    figures.append("Best peer / Tadpole" if peers else "Tadpole / copy")
    notes = ["Best peer's spelling"] if peers else []
    rule = ["---", *["---:"] * len(figures), *["---"] * len(notes)]
    return f"{table_line(['Workload', *figures, *notes])}\n{table_line(rule)}"


def table_row(row: Row, peers: Sequence[str]) -> str:
    names = (Tadpole.name, *peers, PlainCopy.name)
    cells = [row.workload, *(f"{row.timings[name].ms:.3g}" if name in row.timings else "" for name in names)]
    if peers:
        best = row.best_peer(peers)
        cells += [f"{row.speedup(peers):.2f}", f"{best} {row.timings[best].spelling}"]
    else:
        cells.append(f"{row.timings[Tadpole.name].ms / row.timings[PlainCopy.name].ms:.2f}")
    return table_line(cells)


def summary(rows: Sequence[Row], peers: Sequence[str]) -> list[str]:
    lines = []
    for group, names in GROUPS.items():
        members = [row for row in rows if row.workload in names]
        if len(members) < len(names):
            continue
        if peers:
            ratios = [row.speedup(peers) for row in members]
            figure = f"{geometric_mean(ratios):.2f} times the best peer's speed (lowest {min(ratios):.2f})"
        else:
            figure = f"{geometric_mean(row.timings[Tadpole.name].ms for row in members):.3g} ms"
        lines.append(f"Geometric mean, {group} ({len(members)} workloads): {figure}.")
    return lines + caveats(rows)


def caveats(rows: Sequence[Row]) -> list[str]:
    lines = [
        f"Note: {name} {spelling} raced and gave a wrong result in {row.workload}, so it was not timed."
        for row in rows
        for name, timing in row.timings.items()
        for spelling in timing.raced
    ]
    lines += [
        f"Warning: {name} took {timing.faults_per_call:.0f} page faults a call in {row.workload}."
        for row in rows
        for name, timing in row.timings.items()
        if timing.faults_per_call >= 1
    ]
    return lines
