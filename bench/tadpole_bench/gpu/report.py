"""The GPU benchmark's table, and its verdict on each target."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ..report import Row, table_line
from ..workloads import GROUPS, WORKLOADS
from .parties import DEFERRED, DeviceCopy, DeviceTadpole, DeviceTorch

CHECKED, PYTORCH, COPY = DeviceTadpole.name, DeviceTorch.name, DeviceCopy.name


@dataclass(frozen=True)
class Target:
    subject: str
    workloads: Collection[str]
    rival: str
    least: float  # of the rival's time over Tadpole's
    on_average: bool = False


def as_stated(workload: str) -> str:
    return f"{workload}, stated shape"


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
    times = [f"{name}, ms" for name in (CHECKED, "Deferred", PYTORCH, COPY)]
    figures = ["Traffic, MB", *times, "Copy / Tadpole", "PyTorch / Tadpole"]
    rule = ["---", *["---:"] * len(figures), "---"]
    return "\n".join(map(table_line, (["Workload", *figures, "PyTorch's spelling"], rule)))


def speedup(row: Row, rival: str, mode: str) -> float:
    """Deferred mode is timed only where it makes a difference."""
    return row.timings[rival].ms / row.timings.get(mode, row.timings[CHECKED]).ms


def table_row(row: Row, traffic: int) -> str:
    parties = (CHECKED, DEFERRED, PYTORCH, COPY)
    times = [f"{row.timings[name].ms:.3g}" if name in row.timings else "" for name in parties]
    ratios = [f"{speedup(row, rival, CHECKED):.2f}" for rival in (COPY, PYTORCH)]
    return table_line([row.workload, f"{traffic / 1e6:.1f}", *times, *ratios, row.timings[PYTORCH].spelling])


def verdict(target: Target, rows: Sequence[Row], mode: str, judge: bool) -> str:
    goal = f"{target.subject} at {target.least:g}x {target.rival}'s speed"
    if mode == DEFERRED:
        goal += ", in deferred mode"
    if len(rows) < len(target.workloads):
        return f"- not measured: {goal} ({len(rows)} of {len(target.workloads)} workloads ran)"
    ratios = {row.workload: speedup(row, target.rival, mode) for row in rows}
    figure = geometric_mean(ratios.values()) if target.on_average else min(ratios.values())
    outcome = ("met" if figure >= target.least else "MISSED") if judge else "not judged"
    line = f"- {outcome}: {goal}; {'geometric mean' if target.on_average else 'lowest'} {figure:.3f}"
    short = [name for name, ratio in ratios.items() if ratio < target.least]
    return f"{line}; below it: {'; '.join(short)}" if short else line


def verdicts(rows: Sequence[Row], judge: bool) -> list[str]:
    lines = [
        "Targets, as set for an H100:" if judge else "Targets (these CPU times say nothing about a GPU):"
    ]
    for target in TARGETS:
        members = [row for row in rows if row.workload in target.workloads]
        modes = [CHECKED, DEFERRED] if any(DEFERRED in row.timings for row in members) else [CHECKED]
        lines += [verdict(target, members, mode, judge) for mode in modes]
    return lines
