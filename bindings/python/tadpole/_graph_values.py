"""The values and nodes of a graph that is being built, and their way into the library."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tadpole import _core

SMALL = 64
"""An input whose values set a shape, such as k or paddings, has at most this many elements."""

Length = int | str | None
"""A fixed length, a symbol, or None for a length that only a run tells."""

Arguments = Mapping[str, bool | int | float | str | tuple[int, ...]]
"""Arguments as `_core.settle_arguments` gives them."""


@dataclass(eq=False)
class Value:
    """An input, a constant or a node's output. It gets its name when the graph is built."""

    dtype: str
    shape: tuple[Length, ...]
    data: bytes | None = None
    """A constant's elements, in C order."""
    rank_is_known: bool = True
    """If false, `shape` has only one of the ranks that a run may give."""
    lengths: tuple[Length, ...] | None = None
    """The elements, in C order, of a value that is computed from shapes. None stands for any integer."""

    def elements(self) -> tuple[Length, ...] | None:
        """Gives what is known of each element of a small value whose size is fixed."""
        fixed = [n for n in self.shape if isinstance(n, int) and n <= SMALL]
        if not self.rank_is_known or len(fixed) < len(self.shape) or math.prod(fixed) > SMALL:
            return None
        if self.data is not None and "int" in self.dtype:
            return tuple(np.frombuffer(self.data, self.dtype).tolist())
        return self.lengths or (None,) * math.prod(fixed)


@dataclass(frozen=True)
class Node:
    op: str
    inputs: Sequence[tuple[str, Value]]
    """Each comes with the op's name for it. The name of a list repeats."""
    arguments: Arguments
    outputs: Sequence[Value]


@functools.cache
def declaration_of(op: str) -> "_core.Declaration":
    name = _core.Op(op).name
    return next(declaration for declaration in _core.declarations() if declaration["name"] == name)


def list_inputs_of(op: str) -> set[str]:
    return {each["name"] for each in declaration_of(op)["inputs"] if each["presence"] == "list"}


def decides_shapes(declared: "_core.Parameter") -> bool:
    """Whether the input's values may decide an output's shape, as a k or a bound of arange does."""
    is_integer = all("int" in dtype for dtype in declared["accepts"])
    return declared["read_on_cpu"] and (is_integer or declared["broadcasts"])


def assemble(
    sources: Sequence[Value], nodes: Sequence[Node], outputs: Sequence[Value], names: Mapping[Value, str]
) -> _core.Graph:
    """Checks and plans a graph. `sources` are its inputs, in order, and its constants."""
    builder = _core.GraphBuilder()
    for value in sources:
        if value.data is None:
            builder.input(names[value], value.dtype, value.shape)
        else:
            builder.constant(names[value], value.dtype, value.shape, value.data)
    for node in nodes:
        builder.node(
            node.op,
            tuple(parameter for parameter, _ in node.inputs),
            tuple(names[value] for _, value in node.inputs),
            dict(node.arguments),
            tuple(names[value] for value in node.outputs),
        )
    for value in outputs:
        builder.output(names[value])
    return builder.build()
