"""The README's chart."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure

from .report import Row

# Text stays text, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "tadpole", "font.size": 9}


def draw(path: Path, rows: Sequence[Row], peers: Sequence[str], machine: str) -> None:
    ranked = sorted(rows, key=lambda row: row.speedup(peers))
    ratios = [row.speedup(peers) for row in ranked]
    mean = geometric_mean(ratios)
    with rc_context(STYLE):
        figure = Figure(figsize=(7.5, 1.3 + 0.19 * len(rows)), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh(
            [row.workload for row in ranked], [ratio - 1 for ratio in ratios], left=1, color="#2a7f62"
        )
        axes.bar_label(bars, [f"{ratio:.1f}" for ratio in ratios], padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.axvline(mean, color="gray", linewidth=0.8, linestyle="--", zorder=0)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(min(1, *ratios), 1.25 * max(1, *ratios))
        axes.margins(y=0.01)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(f"Times faster than the best of {', '.join(peers)}", loc="left")
        axes.set_xlabel(f"Geometric mean {mean:.1f} (dashed). {machine}")
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
