"""Runs clang-tidy on sources, for scripts/lint.sh. Usage: tidy.py BUILD_DIRECTORY SOURCE...

Most of clang-tidy's time goes on the headers that a source includes, so sources that are compiled alike
are joined into one file. Joining can raise false alarms, as when two sources use the same private name. So a
source that draws a complaint is checked again, and fails only if it does so on its own.
"""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

EXTRA_FLAGS = [
    "-DHWY_COMPILE_ONLY_STATIC",  # a kernel includes itself once for each SIMD target; one is enough here
    *(["-march=haswell", "-maes"] if platform.machine() == "x86_64" else []),
    "-fdelayed-template-parsing",  # passes over the many library templates that a source never uses
    "-ferror-limit=0",
    "-fno-caret-diagnostics",
    "-Wno-unknown-warning-option",
]

# A macro makes readability-duplicate-include forget the includes before it.
SEPARATOR = "#define TADPOLE_NEXT_SOURCE\n"

Flags = tuple[str, ...]


def clang_tidy(source: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    options += [f"--extra-arg={flag}" for flag in EXTRA_FLAGS]
    command = ["clang-tidy-14", *options, str(source), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def flags_by_source(build: Path) -> dict[Path, Flags]:
    """The flags that can change what clang-tidy reports, for each C++ source of the build."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if not entry["file"].endswith(".c"):
            kept = words[1 : words.index("-o")]
            flags[Path(entry["file"]).resolve()] = tuple(word for word in kept if not word.startswith("-O"))
    return flags


def suspects_among(sources: list[Path], flags: Flags) -> list[Path]:
    """The sources that need checking on their own."""
    if len(sources) == 1:
        return sources
    text = ""
    source_at_line: list[Path] = []
    for source in sources:
        part = SEPARATOR + source.read_text() + "\n"
        text += part
        source_at_line += [source] * part.count("\n")
    with tempfile.TemporaryDirectory() as directory:
        joined = Path(directory) / "joined.cpp"
        joined.write_text(text)
        result = clang_tidy(joined, "--", *flags, f"-iquote{sources[0].parent}")
    if result.returncode == 0:
        return []

    places = re.findall(r"^(.*?):(\d+):\d+: (?:warning|error): ", result.stdout, re.MULTILINE)
    finished = result.returncode == 1 and "file not found" not in result.stdout
    if not finished or {path for path, _ in places} != {str(joined)}:
        return sources
    suspects = sorted({source_at_line[int(line) - 1] for _, line in places})
    return suspects_among(suspects, flags) if 2 < len(suspects) < len(sources) else suspects


def passes_alone(build: Path, source: Path) -> bool:
    result = clang_tidy(source, "-p", str(build))
    print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    build, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    flags = flags_by_source(build)
    alone = [source for source in sources if source not in flags]
    groups: dict[tuple[Path, Flags], list[Path]] = defaultdict(list)
    for source in sources:
        if source in flags:
            groups[source.parent, flags[source]].append(source)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for suspects in pool.map(suspects_among, groups.values(), [alike for _, alike in groups]):
            alone += suspects
        verdicts = list(pool.map(partial(passes_alone, build), alone))
    print(f"clang-tidy: {len(alone)} of {len(sources)} sources were checked on their own")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
