"""Checks that includes point one way and that no folder is crowded. Usage: check_layout.py SOURCE..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAX_FOLDER_FILES = 30

# What each layer stands on directly. It may also include whatever those may.
BELOW: dict[str, list[str]] = {
    "bindings": ["graph"],
    "cli": ["graph"],
    "graph": ["graph/run"],
    "graph/run": ["graph/plan"],
    "graph/plan": ["graph/format"],
    "graph/format": ["ops", "io"],
    "io": ["runtime"],
    "ops": ["helpers"],
    "helpers": ["blas", "cuda"],
    "blas": ["helpers/cpu"],
    "helpers/cpu": ["helpers/common"],
    "cuda": ["helpers/common"],
    "helpers/common": ["runtime"],
    "runtime": ["array"],
    "array": ["include"],
    "include": [],
}
# Only helpers/ may know that there are two back ends.
BACK_ENDS = {"blas", "cuda", "helpers/cpu"}


def layer_of(path: str) -> str | None:
    return max((layer for layer in BELOW if path.startswith(f"{layer}/")), key=len, default=None)


def reachable_from(layer: str) -> set[str]:
    return {layer}.union(*map(reachable_from, BELOW[layer]))


def wrong_includes(source: str) -> Iterator[str]:
    layer = layer_of(source)
    if layer is None:
        return
    allowed = reachable_from(layer) - (BACK_ENDS if "ops" in reachable_from(layer) else set())
    for number, line in enumerate((ROOT / source).read_text().splitlines(), 1):
        included = re.match(r'#\s*include ["<]([^">]+)', line)
        target = layer_of(included[1]) if included and (ROOT / included[1]).exists() else None
        if target is not None and target not in allowed:
            yield f"{source}:{number}: {layer}/ may not include {target}/"


def crowded_folders(sources: list[str]) -> Iterator[str]:
    for folder in sorted({Path(source).parent for source in sources}):
        count = sum(path.is_file() for path in (ROOT / folder).iterdir())
        if count > MAX_FOLDER_FILES:
            yield f"{folder}/ holds {count} files; split it, so that none has over {MAX_FOLDER_FILES}"


def main() -> int:
    sources = sys.argv[1:]
    faults = [fault for source in sources for fault in wrong_includes(source)]
    faults += crowded_folders(sources)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
