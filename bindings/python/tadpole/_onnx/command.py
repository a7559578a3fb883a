"""The command `tadpole import-onnx`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from tadpole.graph import Graph

_OTHER_FORMATS = (".json", ".npy", ".npz", ".safetensors", ".onnx", ".onnx.data", ".onnx_data")


def import_onnx(arguments: Sequence[str]) -> int:
    """Gives the exit status."""
    parser = argparse.ArgumentParser(
        prog="tadpole import-onnx",
        description="Writes an ONNX model, or the part between named values, as a graph file.",
        usage="%(prog)s MODEL -o FILE [--inputs NAME...] [--outputs NAME...]",
        allow_abbrev=False,
    )
    parser.add_argument("model", metavar="MODEL", help="an .onnx file")
    parser.add_argument("-o", required=True, dest="file", metavar="FILE", help="the graph file to write")
    for role in "inputs", "outputs":
        parser.add_argument(
            f"--{role}",
            nargs="+",
            action="extend",
            metavar="NAME",
            help=f"values of the model that become the graph's {role}, in order",
        )
    options = parser.parse_args(arguments)
    try:
        _check_output(options.file)
        Graph.from_onnx(options.model, options.inputs, options.outputs).save(options.file)
    except (ValueError, TypeError, IndexError, OSError, ImportError, MemoryError) as error:
        print(f"tadpole: {error}", file=sys.stderr)
        return 1
    return 0


def _check_output(file: str) -> None:
    """A slip in -o must not cost a model or its weights, which may have any name."""
    if file.endswith(_OTHER_FORMATS):
        raise ValueError(f"{file!r}: -o writes only .tpg files here, not what that name says")
    if Path(file).is_file():
        with Path(file).open("rb") as existing:
            start = existing.read(12)
        if start and start[8:] != b"TPGR":
            raise ValueError(f"{file!r}: -o would replace a file that is not a graph file")
