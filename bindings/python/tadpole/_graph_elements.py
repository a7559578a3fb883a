"""Follows small integer values through a node, so that a shape that is computed from lengths stays known."""

from collections.abc import Sequence

import numpy as np

from tadpole._graph_values import SMALL, Length, Node, Value, assemble
from tadpole._positional import ORDER

# Each element of their result is one of the elements of x, or of the list of inputs.
_MOVERS = {
    "broadcast_to",
    "cast",
    "concat",
    "gather",
    "identity",
    "permute",
    "reshape",
    "slice",
    "strided_slice",
}


def elements_of_result(node: Node) -> tuple[Length, ...] | None:
    """Gives what is known of the elements of a node's one int64 output."""
    output = node.outputs[0]
    if len(node.outputs) != 1 or output.dtype != "int64" or output.elements() is None:
        return None
    if node.op == "shape":
        return node.inputs[0][1].shape
    if node.op in ORDER and all(_is_small_constant(value) for _, value in node.inputs):
        return tuple(_run(node, [value for _, value in node.inputs]))
    if node.op not in _MOVERS or "fill" in node.arguments:
        return None

    # The op moves the elements' numbers in their place.
    table: list[Length] = []
    stand_ins = []
    for name, value in node.inputs:
        elements = value.elements()
        if name in ("x", "inputs") and elements is not None:
            numbers = np.arange(len(table), len(table) + len(elements), dtype=np.int64)
            table += elements
            stand_ins.append(Value("int64", value.shape, numbers.tobytes()))
        elif name != "fill" and _is_small_constant(value):
            stand_ins.append(value)
        else:
            return None
    if all(element is None for element in table):
        return None
    return tuple(table[number] for number in _run(node, stand_ins))


def _is_small_constant(value: Value) -> bool:
    return (
        value.data is not None
        and all(isinstance(n, int) and n <= SMALL for n in value.shape)
        and len(value.data) <= 8 * SMALL
    )


def _run(node: Node, constants: Sequence[Value]) -> list[int]:
    inputs = [(name, constant) for (name, _), constant in zip(node.inputs, constants, strict=True)]
    sources = list(dict.fromkeys(constants))
    names = {value: str(number) for number, value in enumerate([*node.outputs, *sources])}
    graph = assemble(sources, [Node(node.op, inputs, node.arguments, node.outputs)], node.outputs, names)
    elements: list[int] = np.asarray(graph.run({})[0]).ravel().tolist()
    return elements
