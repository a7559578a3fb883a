#!/usr/bin/env python3
"""Draws the README's chart from files that `bench/run.sh --json` and `bench/run.sh jobs --json` wrote."""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

TITLES = {"jobs": "Whole jobs", "ops": "Single ops"}
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH = 400, 150, 210
TOP, ROW_HEIGHT, FAMILY_GAP, MARGIN = 58, 15, 8, 12
STYLE = "text{font:12px sans-serif;fill:#222}.t{font-weight:bold}.e{text-anchor:end}.m{text-anchor:middle}"


@dataclass(frozen=True)
class Bar:
    kind: str
    family: str
    name: str
    speedup: float
    machine: str


def read_bars(path: Path) -> list[Bar]:
    try:
        document = json.loads(path.read_text())
        machine = f"{document['setup']['CPU']}, {document['setup']['Threads']} threads"
        bars = [
            Bar(document["kind"], row["family"], row["workload"], float(row["speedup"]), machine)
            for row in document["workloads"]
        ]
    except OSError as error:
        sys.exit(f"chart: {error}")
    except (KeyError, TypeError, ValueError):
        bars = []
    if not bars or not all(bar.kind in TITLES and 0 < bar.speedup < math.inf for bar in bars):
        sys.exit(f"chart: {path} is not from a run of the workloads or the jobs beside their peers")
    return bars


def text(x: float, y: float, words: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f'<text x="{x:.0f}" y="{y:.0f}"{attribute}>{escape(words)}</text>'


def placed(bars: Sequence[Bar]) -> Iterator[tuple[int, Bar]]:
    """Each bar with its top. Families keep their order, and have their fastest first."""
    y = TOP
    for family in dict.fromkeys(bar.family for bar in bars):
        for bar in sorted((bar for bar in bars if bar.family == family), key=lambda bar: -bar.speedup):
            yield y, bar
            y += ROW_HEIGHT
        y += FAMILY_GAP


def panel(bars: Sequence[Bar], left: int, bottom: int, doublings: range) -> list[str]:
    def x_of(speedup: float) -> int:
        share = (math.log2(speedup) - doublings[0]) / (len(doublings) - 1)
        return round(left + LABEL_WIDTH + BAR_WIDTH * share)

    mean = geometric_mean(bar.speedup for bar in bars)
    parts = [text(left + MARGIN, TOP - 12, f"{TITLES[bars[0].kind]}: a geometric mean of {mean:.1f}", "t")]
    for tick in (2.0**power for power in doublings):
        parts.append(
            f'<path d="M{x_of(tick)} {TOP - 3}V{bottom}" stroke="{"#222" if tick == 1 else "#ddd"}"/>'
        )
        parts.append(text(x_of(tick), bottom + 14, f"{tick:g}", "m"))
    for y, bar in placed(bars):
        start, end = sorted([x_of(1), x_of(bar.speedup)])
        colour = "#2a7f62" if bar.speedup >= 1 else "#b5442e"
        parts.append(text(left + LABEL_WIDTH - 6, y + 10, bar.name, "e"))
        parts.append(f'<path d="M{start} {y}H{end}v11H{start}" fill="{colour}"/>')
        parts.append(text(end + 4, y + 10, f"{bar.speedup:.{1 if bar.speedup >= 1 else 2}f}"))
    return parts


def draw(bars: Sequence[Bar]) -> str:
    panels = [members for kind in TITLES if (members := [bar for bar in bars if bar.kind == kind])]
    powers = [math.log2(bar.speedup) for bar in bars]
    doublings = range(math.floor(min(0, *powers)), math.ceil(max(1, *powers)) + 1)
    bottom = max(y for members in panels for y, _ in placed(members)) + ROW_HEIGHT
    machines = list(dict.fromkeys(bar.machine for bar in bars))
    width, height = len(TITLES) * PANEL_WIDTH, bottom + 30 + ROW_HEIGHT * len(machines)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {height}">',
        f"<style>{STYLE}</style>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(
            MARGIN, 20, "Tadpole's speed as a multiple of the fastest other library's, on a logarithmic scale"
        ),
    ]
    for number, members in enumerate(panels):
        parts += panel(members, number * PANEL_WIDTH, bottom, doublings)
    parts += [text(MARGIN, bottom + 36 + ROW_HEIGHT * n, machine) for n, machine in enumerate(machines)]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/chart.py", description=__doc__)
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="JSON", help="a later run's rows replace an earlier's"
    )
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="SVG", help="the file to write")
    options = parser.parse_args()
    latest = {(bar.kind, bar.name): bar for path in options.runs for bar in read_bars(path)}
    try:
        options.output.write_text(draw(list(latest.values())))
    except OSError as error:
        sys.exit(f"chart: {error}")


if __name__ == "__main__":
    main()
