"""The GPU benchmark's table, and its verdict on each target."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ..measure import Timing
from ..own import Tadpole
from ..report import Row, table_line
from ..workloads import GROUPS, WORKLOADS
from .plan import as_stated

CHECKED, DEFERRED = Tadpole.name, "Tadpole, deferred"
PYTORCH, DETERMINISTIC = "PyTorch", "PyTorch, deterministic"
COPY = "Copy"
TIME_COLUMNS = {
    CHECKED: CHECKED,
    DEFERRED: "Deferred",
    PYTORCH: PYTORCH,
    DETERMINISTIC: "Deterministic",
    COPY: COPY,
}
FIGURES = [
    "Traffic, MB",
    *(f"{title}, ms" for title in TIME_COLUMNS.values()),
    "Copy / Tadpole",
    "PyTorch / Tadpole",
]


@dataclass(frozen=True)
class DeviceRow(Row):
    traffic: int


@dataclass(frozen=True)
class Target:
    subject: str
    workloads: Collection[str]
    rival: str
    least: float  # of the rival's time over Tadpole's
    on_average: bool = False


def starting_with(*prefixes: str) -> list[str]:
    return [name for name in WORKLOADS if name.startswith(prefixes)]


STATED_TOP_K = [as_stated(name) for name in GROUPS["top_k"]]
TARGETS = (
    Target("where", starting_with("where"), COPY, 0.85),
    Target("select", starting_with("select"), COPY, 0.85),
    Target("row gather", ["gather_embedding"], COPY, 0.85),
    Target("pad", starting_with("pad"), COPY, 0.85),
    Target("slice", starting_with("slice"), COPY, 0.85),
    Target("top_k at the stated shapes", STATED_TOP_K, PYTORCH, 3, on_average=True),
    Target("top_k, scaled", GROUPS["top_k"], PYTORCH, 3, on_average=True),
    Target("nonzero and boolean_mask", starting_with("nonzero", "boolean_mask"), PYTORCH, 1.5),
    Target("every workload", [*WORKLOADS, *STATED_TOP_K], PYTORCH, 1),
)


def table_header() -> str:
    rule = ["---", *["---:"] * len(FIGURES), "---"]
    return "\n".join(map(table_line, (["Workload", *FIGURES, "PyTorch's spelling"], rule)))


def rival_timing(row: Row, rival: str) -> Timing:
    """PyTorch counts in the faster of its modes."""
    modes = [PYTORCH, DETERMINISTIC] if rival == PYTORCH else [rival]
    return row.timings[row.best_peer([mode for mode in modes if mode in row.timings])]


def speedup(row: Row, rival: str, mode: str) -> float:
    """Deferred mode is timed only where it makes a difference."""
    return rival_timing(row, rival).ms / row.timings.get(mode, row.timings[CHECKED]).ms


def table_row(row: DeviceRow) -> str:
    times = [f"{row.timings[name].ms:.3g}" if name in row.timings else "" for name in TIME_COLUMNS]
    ratios = [f"{speedup(row, rival, CHECKED):.2f}" for rival in (COPY, PYTORCH)]
    spelling = rival_timing(row, PYTORCH).spelling
    return table_line([row.workload, f"{row.traffic / 1e6:.1f}", *times, *ratios, spelling])


def failed_row(name: str, cause: str) -> str:
    return table_line([name, *[""] * len(FIGURES), f"FAILED: {cause}"])


def verdict(target: Target, rows: Sequence[Row], mode: str, judge: bool) -> str:
    goal = f"{target.subject} at {target.least:g}x {target.rival}'s speed"
    if mode == DEFERRED:
        goal += ", in deferred mode"
    if not rows:
        return f"- not measured: {goal}"
    ratios = {row.workload: speedup(row, target.rival, mode) for row in rows}
    figure = geometric_mean(ratios.values()) if target.on_average else min(ratios.values())
    met = figure >= target.least
    outcome = "met" if met else "MISSED"
    if len(rows) < len(target.workloads):
        goal += f" ({len(rows)} of {len(target.workloads)} workloads ran)"
        if met or target.on_average:  # the other rows could still change the outcome
            outcome += " so far"
    statistic = "geometric mean" if target.on_average else "lowest"
    line = f"- {outcome if judge else 'not judged'}: {goal}; {statistic} {figure:.3f}"
    short = [name for name, ratio in ratios.items() if ratio < target.least]
    return f"{line}; below it: {'; '.join(short)}" if short else line


def heading(judge: bool) -> str:
    return "Targets, as set for an H100:" if judge else "Targets (only full-sized rows on a GPU are judged):"


def verdicts(rows: Sequence[Row], judge: bool) -> list[str]:
    lines = []
    for target in TARGETS:
        members = [row for row in rows if row.workload in target.workloads]
        modes = [CHECKED, DEFERRED] if any(DEFERRED in row.timings for row in members) else [CHECKED]
        lines += [verdict(target, members, mode, judge) for mode in modes]
    return lines
