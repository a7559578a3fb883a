"""Runs the tadpole command."""

import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TADPOLE = Path(os.environ.get("TADPOLE", Path(__file__).resolve().parents[2] / "build/bin/tadpole"))


def require_tadpole() -> None:
    if not TADPOLE.is_file():
        raise SystemExit(f"{TADPOLE} is missing: run ./buildnativeoperations.sh first")


def run_tadpole(folder: Path, words: list[str], outputs: list[str]) -> list[NDArray[Any]]:
    command = ["run", *words, *(word for output in outputs for word in ("-o", output))]
    print("$ tadpole", *command, flush=True)
    if subprocess.run([TADPOLE.absolute(), *command], cwd=folder, check=False).returncode != 0:
        raise SystemExit(1)
    return [np.load(folder / output) for output in outputs]
