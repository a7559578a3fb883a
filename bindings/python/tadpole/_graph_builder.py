"""Builds a graph node by node, and knows each value's type as soon as it is made."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from tadpole import _core
from tadpole._graph_elements import elements_of_result
from tadpole._graph_inference import infer
from tadpole._graph_values import Node, Value, assemble, list_inputs_of
from tadpole.graph import Graph


class GraphBuilder:
    """Serves one thread at a time. A failed call leaves it as it was."""

    def __init__(self) -> None:
        self._inputs: dict[str, Value] = {}
        self._constants: dict[tuple[str, tuple[int, ...], bytes], Value] = {}
        self._nodes: list[Node] = []
        self._lengths: dict[tuple[Value, int], Value] = {}

    def input(self, name: str, dtype: object, shape: Sequence[int | str]) -> Value:
        if name in self._inputs:
            raise ValueError(f"input {name!r} is declared twice")
        alone = _core.GraphBuilder()
        alone.input(name, dtype, shape)
        alone.output(name)
        ((_, checked_dtype, checked_shape),) = alone.build().inputs()
        self._inputs[name] = Value(checked_dtype, checked_shape)
        return self._inputs[name]

    def constant(self, array: object, name: str) -> Value:
        """Copies an array of any kind. `name` is for errors alone."""
        return self.store(_core.array_contents(array, name))

    def node(
        self, op: str, inputs: Mapping[str, object], arguments: Mapping[str, object] | None = None
    ) -> list[Value]:
        """Takes inputs and arguments by the op's names for them, and gives the outputs.

        Besides a `Value`, each may be whatever an eager call takes in its place, and means the same. A
        small int64 result that is the same in every run, such as a fixed length, comes back as a constant.
        """
        settled = _core.settle_arguments(op, dict(arguments or {}))
        given = list(_members(op, inputs))
        typed = tuple((n, None, x.dtype) if isinstance(x, Value) else (n, x, None) for n, x in given)
        stored = _core.operand_contents(op, typed, settled.get("packed") is True)
        named = [
            (name, cast(Value, item) if contents is None else self.store(contents))
            for (name, item), contents in zip(given, stored, strict=True)
        ]
        outputs = infer(op, named, settled)
        node = Node(op, named, settled, outputs)
        elements = outputs[0].lengths = elements_of_result(node)
        if elements is not None and all(isinstance(element, int) for element in elements):
            shape = cast(tuple[int, ...], outputs[0].shape)
            return [self.store(("int64", shape, np.array(elements, np.int64).tobytes()))]
        self._nodes.append(node)
        return outputs

    def append(self, node: Node) -> None:
        """Adds a node whose outputs' types the caller knows. It is checked when the graph is built."""
        self._nodes.append(node)

    def length(self, value: Value, axis: int) -> Value:
        """Gives the length of an axis as an int64 scalar."""
        # A symbol is read from an input, so that no other value is computed or stored only for its shape.
        symbol = value.shape[axis]
        if isinstance(symbol, str):
            value = next(each for each in self._inputs.values() if symbol in each.shape)
            axis = value.shape.index(symbol)
        if (value, axis) not in self._lengths:
            (shape,) = self.node("shape", {"x": value})
            (self._lengths[value, axis],) = self.node("gather", {"x": shape, "indices": axis})
        return self._lengths[value, axis]

    def store(self, contents: tuple[str, tuple[int, ...], bytes]) -> Value:
        """Gives a constant of this type, shape and bytes. Equal arrays are stored once."""
        return self._constants.setdefault(contents, Value(*contents))

    def build(self, outputs: Mapping[str, Value]) -> Graph:
        """Gives a graph of the inputs, and of the constants and nodes that `outputs` need."""
        names = {value: name for name, value in self._inputs.items()}
        nodes = list(self._nodes)
        results = []
        for name, value in outputs.items():
            if name in self._inputs and self._inputs[name] is not value:
                raise ValueError(f"output {name!r} has the name of an input; give one of them another")
            # A value has one name, so a second one takes a copy.
            result = value if names.get(value, name) == name else Value(value.dtype, value.shape)
            if result is not value:
                nodes.append(Node("identity", [("x", value)], {}, [result]))
            names[result] = name
            results.append(result)

        nodes = _needed(nodes, results)
        used = {*results, *(value for node in nodes for _, value in node.inputs)}
        constants = [value for value in self._constants.values() if value in used]
        stems = dict.fromkeys(constants, "constant") | {v: node.op for node in nodes for v in node.outputs}
        taken = set(names.values())
        numbers = itertools.count()
        for value, stem in stems.items():
            if value not in names:
                names[value] = next(name for n in numbers if (name := f"{stem}_{n}") not in taken)
        return Graph(assemble([*self._inputs.values(), *constants], nodes, results, names))


def _members(op: str, inputs: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    lists = list_inputs_of(op)
    for name, given in inputs.items():
        if name not in lists:
            yield name, given
        elif isinstance(given, list | tuple):
            yield from ((name, member) for member in given)
        else:
            raise TypeError(f"{op}: input {name!r} is one value; expected a list or tuple of them")


def _needed(nodes: Sequence[Node], outputs: Sequence[Value]) -> list[Node]:
    wanted = set(outputs)
    kept = []
    for node in reversed(nodes):
        if not wanted.isdisjoint(node.outputs):
            wanted.update(value for _, value in node.inputs)
            kept.append(node)
    return kept[::-1]
