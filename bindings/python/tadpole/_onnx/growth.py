"""Bounds the work of ONNX's inliner and inference, which a small model can double at each step."""

import graphlib
from collections.abc import Iterable, Iterator

import onnx

from tadpole._onnx.tensors import domain_of

_MAX_INLINED_MIB = 64

# How many vectors may be joined into one whose elements inference follows.
_MAX_JOINED = 256


def require_small_inlining(model: onnx.ModelProto) -> None:
    bodies = {(domain_of(each), each.name, each.overload): each for each in model.functions}
    if len(bodies) < len(model.functions):
        raise ValueError("two have one name")

    def calls_in(nodes: Iterable[onnx.NodeProto]) -> list[tuple[str, str, str]]:
        keys = ((domain_of(node), node.op_type, node.overload) for node in _walk(nodes))
        return [key for key in keys if key in bodies]

    limit = sum(body.ByteSize() for body in bodies.values()) + (_MAX_INLINED_MIB << 20)
    calls = {key: calls_in(body.node) for key, body in bodies.items()}
    sizes: dict[tuple[str, str, str], int] = {}
    try:
        for key in graphlib.TopologicalSorter(calls).static_order():
            sizes[key] = min(bodies[key].ByteSize() + sum(sizes[each] for each in calls[key]), limit + 1)
    except graphlib.CycleError as error:
        raise ValueError(f"{error.args[1][0][1]!r} calls itself") from None
    if sum(sizes[key] for key in calls_in(model.graph.node)) > limit:
        raise ValueError(f"their calls would add more than {_MAX_INLINED_MIB} MiB to the model")


def can_follow_elements(graph: onnx.GraphProto) -> bool:
    """Whether inference may follow the elements of shapes, which only Concat makes more of."""
    passing = {each.name for each in onnx.defs.get_all_schemas() if each.has_data_propagation_function}
    joined: dict[str, int] = {}
    for node in _walk(graph.node):
        if node.op_type in passing and node.op_type != "Shape":
            counts = [joined.get(name, 1) for name in node.input]
            count = sum(counts) if node.op_type == "Concat" else max(counts, default=1)
            if count > _MAX_JOINED:
                return False
            joined |= dict.fromkeys(node.output, count)
    return True


def _walk(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """Gives the nodes of subgraphs too."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in attribute.g, *attribute.graphs:
                yield from _walk(graph.node)
