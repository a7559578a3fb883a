#!/usr/bin/python3 -B
"""Compiles, shows and runs the example graphs, and checks their outputs against NumPy's, bit for bit.

Set TADPOLE to use a command other than build/bin/tadpole.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from graph_examples import Example, detection, expert_routing, logit_filter

TADPOLE = Path(os.environ.get("TADPOLE", Path(__file__).resolve().parents[2] / "build/bin/tadpole")).resolve()


def graph_command(folder: Path, *words: str) -> None:
    print("\n$ tadpole graph", *words, flush=True)
    if subprocess.run([TADPOLE, "graph", *words], cwd=folder, check=False).returncode != 0:
        sys.exit(f"tadpole graph {words[0]} failed")


def run_and_check(example: Example, folder: Path) -> None:
    compiled = folder / f"{example.name}.tpg"
    if not compiled.exists():
        graph_command(folder, "compile", str(example.path.resolve()), "-o", compiled.name)
        graph_command(folder, "show", compiled.name)

    for name, array in example.inputs.items():
        np.save(folder / f"{name}.npy", array)
    inputs = [f"{name}={name}.npy" for name in example.inputs]
    outputs = [f"out{i}.npy" for i in range(len(example.outputs))]
    flags = [word for output in outputs for word in ("-o", output)]
    graph_command(folder, "run", compiled.name, *inputs, *flags, "--profile")

    for output, expected in zip(outputs, example.outputs, strict=True):
        actual = np.load(folder / output)
        if (actual.dtype, actual.shape, actual.tobytes()) != (
            expected.dtype,
            expected.shape,
            expected.tobytes(),
        ):
            sys.exit(f"{example.name}: {output} differs from NumPy's result")
        print(f"{output}: {actual.dtype} {list(actual.shape)}, the same bits as NumPy's")


def main() -> None:
    if not TADPOLE.exists():
        sys.exit(f"{TADPOLE} is missing: run ./buildnativeoperations.sh first")
    rng = np.random.default_rng(0)
    examples = [
        # More than 100 detections, fewer, and none.
        *(detection(rng, anchors=2100, classes=80, threshold=threshold) for threshold in (0.25, 0.6, 1)),
        logit_filter(rng, batch=4, vocabulary=32000),
        expert_routing(rng, count=512, width=64, experts=4),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for example in examples:
            run_and_check(example, Path(folder))


if __name__ == "__main__":
    main()
