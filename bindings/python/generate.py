"""Writes tadpole/_ops.py and tadpole/_positional.py. Run it with the target tadpole_python_api."""

import tomllib
from pathlib import Path

from tadpole._signatures import signatures
from tadpole._source import module_source

PACKAGE = Path(__file__).resolve().parent / "tadpole"

NOTICE = """\
# Generated from the declarations in ops/. To update it: cmake --build build --target tadpole_python_api
# ruff: noqa
# fmt: off
"""

POSITIONAL = '''\
"""The order of each built-in op's parameters, which callers rely on.

Generating keeps each line's order and appends what the op has gained. Until an op is released, its line may
be deleted, to have it ordered afresh.
"""

ORDER: dict[str, str] = {
'''


def generated_files() -> dict[Path, str]:
    ops = signatures().values()
    examples = tomllib.loads(PACKAGE.with_name("examples.toml").read_text())
    lines = (f'    "{op.op}": "{" ".join(parameter.name for parameter in op.parameters)}",\n' for op in ops)
    return {
        PACKAGE / "_ops.py": NOTICE + module_source("One function for each built-in op.", ops, examples),
        PACKAGE / "_positional.py": NOTICE + POSITIONAL + "".join(lines) + "}\n",
    }


def main() -> None:
    for path, text in generated_files().items():
        path.write_text(text)


if __name__ == "__main__":
    main()
