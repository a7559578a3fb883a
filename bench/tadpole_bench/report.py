"""Timings as Markdown and JSON."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Literal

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

    def over(self, yardstick: str) -> float:
        return self.timings[Tadpole.name].ms / self.timings[yardstick].ms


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


def record(row: Row, family: str, peers: Sequence[str]) -> dict[str, object]:
    figures = {"best_peer": row.best_peer(peers), "speedup": row.speedup(peers)} if peers else {}
    return {"workload": row.workload, "family": family, **figures, **asdict(row)}


def means(rows: Sequence[Row], peers: Sequence[str], yardstick: str) -> dict[str, float]:
    """Geometric means of Tadpole's time over the yardstick's, and of the best peer's over Tadpole's."""
    figures = {
        "count": len(rows),
        "ms": geometric_mean(row.timings[Tadpole.name].ms for row in rows),
        f"over_{yardstick.lower()}": geometric_mean(row.over(yardstick) for row in rows),
    }
    if ratios := [row.speedup(peers) for row in rows if peers]:
        figures |= {"speedup": geometric_mean(ratios), "lowest_speedup": min(ratios)}
    return figures


def group_means(rows: Sequence[Row], peers: Sequence[str]) -> dict[str, dict[str, float]]:
    """For the groups that ran in full."""
    by_name = {row.workload: row for row in rows}
    return {
        group: means([by_name[name] for name in names], peers, PlainCopy.name)
        for group, names in GROUPS.items()
        if by_name.keys() >= set(names)
    }


def write_json(
    path: Path,
    kind: Literal["ops", "jobs"],
    setup: Mapping[str, object],
    summary: Mapping[str, object],
    records: Sequence[object],
) -> None:
    document = {"kind": kind, "setup": setup, "summary": summary, "workloads": records}
    path.write_text(json.dumps(document, indent=2) + "\n")


def table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_header(peers: Sequence[str]) -> str:
    figures = [f"{name}, ms" for name in (Tadpole.name, *peers, PlainCopy.name)]
    figures += ["Tadpole / copy", *(["Best peer / Tadpole"] if peers else [])]
    notes = ["Best peer's spelling"] if peers else []
    rule = ["---", *["---:"] * len(figures), *["---"] * len(notes)]
    return f"{table_line(['Workload', *figures, *notes])}\n{table_line(rule)}"


def table_row(row: Row, peers: Sequence[str]) -> str:
    names = (Tadpole.name, *peers, PlainCopy.name)
    cells = [row.workload, *(f"{row.timings[name].ms:.3g}" if name in row.timings else "" for name in names)]
    cells.append(f"{row.over(PlainCopy.name):.2f}")
    if peers:
        best = row.best_peer(peers)
        cells += [f"{row.speedup(peers):.2f}", f"{best} {row.timings[best].spelling}"]
    return table_line(cells)


def summary(rows: Sequence[Row], peers: Sequence[str]) -> list[str]:
    lines = []
    for group, mean in group_means(rows, peers).items():
        if peers:
            figure = f"{mean['speedup']:.2f} times the speed of the best of {len(peers)} peers"
            figure += f" (lowest {mean['lowest_speedup']:.2f})"
        else:
            figure = f"{mean['ms']:.3g} ms"
        figure += f", and {mean['over_copy']:.2f} times the copy's time"
        lines.append(f"Geometric mean, {group} ({mean['count']} workloads): {figure}.")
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
