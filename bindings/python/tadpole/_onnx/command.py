"""The command `tadpole import-onnx`."""

import argparse
import sys
from collections.abc import Sequence

from tadpole.graph import Graph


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
        Graph.from_onnx(options.model, options.inputs, options.outputs).save(options.file)
    except (ValueError, TypeError, IndexError, OSError, ImportError, MemoryError) as error:
        print(f"tadpole: {error}", file=sys.stderr)
        return 1
    return 0
