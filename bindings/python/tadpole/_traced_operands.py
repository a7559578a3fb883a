"""Turns a traced call's operands into what the graph builder takes, with nodes for the traced lengths."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tadpole import _core
from tadpole._graph_values import Value, declaration_of
from tadpole._traced_length import TracedLength

if TYPE_CHECKING:
    from tadpole.tracing import _Tracer

# An eager call refuses a number that its type cannot hold, and a graph's cast would wrap it.
_HOLDS_LENGTHS = {"int32", "int64", "float16", "bfloat16", "float32", "float64"}


def inputs_and_arguments(
    tracer: "_Tracer", op: str, inputs: Mapping[str, Any], arguments: Mapping[str, Any]
) -> tuple[dict[str, object], dict[str, object]]:
    declaration = declaration_of(op)
    declared = {each["name"]: each for each in declaration["inputs"]}
    inputs, arguments = dict(inputs), dict(arguments)
    # An op takes all of its lists as inputs, or all as arguments.
    lists = [each["name"] for each in declaration["iargs"] if each["presence"] == "list"]
    lists = [name for name in lists if name in declared and name in arguments]
    if any(_traced_in(arguments[name]) for name in lists):
        inputs |= {name: arguments.pop(name) for name in lists}

    operands = [
        (name, member)
        for name, given in inputs.items()
        for member in (given if declared[name]["presence"] == "list" and _is_list(given) else [given])
    ]
    values: list[Any] = [tracer.own(x) if _is_array(x) else x for _, x in operands]
    # A list of traced arrays is no array, but a setting may list traced numbers.
    computed = [
        position
        for position, (name, x) in enumerate(operands)
        if (traced := _traced_in(values[position]))
        and (declared[name]["read_on_cpu"] or not any(map(_is_array, traced)))
    ]
    if computed:
        # Each gets the type and the shape that it would have in an eager call.
        typed = tuple(
            (name, None, x.dtype) if isinstance(x, Value) else (name, _with_zeros(x), None)
            for (name, _), x in zip(operands, values, strict=True)
        )
        contents = _core.operand_contents(op, typed, arguments.get("packed") is True)
        for position in computed:
            found = contents[position]
            assert found is not None
            if found[0] not in _HOLDS_LENGTHS:
                raise TypeError(
                    f"{op}: input {operands[position][0]!r} has a traced length, which {found[0]} may not "
                    "hold; cast the other operand to int64"
                )
            values[position] = _gathered(tracer, values[position], *found[:2])

    members = iter(values)
    return {
        name: [next(members) for _ in given]
        if declared[name]["presence"] == "list" and _is_list(given)
        else next(members)
        for name, given in inputs.items()
    }, arguments


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _is_array(value: object) -> bool:
    return hasattr(value, "__tadpole_call__") and not isinstance(value, TracedLength)


def _items(value: Any) -> list[Any]:
    """A setting has at most two axes, as paddings does."""
    rows = value if _is_list(value) else [value]
    return [item for row in rows for item in (row if _is_list(row) else [row])]


def _traced_in(value: object) -> list[object]:
    return [item for item in _items(value) if hasattr(item, "__tadpole_call__")]


def _with_zeros(value: Any, depth: int = 2) -> object:
    """Gives plain numbers in place of the traced ones, and of NumPy's integers beside them."""
    if _is_list(value) and depth > 0 and _traced_in(value):
        return [_with_zeros(item, depth - 1) if _is_list(item) else _plain(item) for item in value]
    return 0 if isinstance(value, TracedLength) else value


def _plain(item: Any) -> object:
    if _is_array(item):
        return 0 if "int" in item.dtype else 0.0
    if isinstance(item, np.generic | np.ndarray) and item.ndim == 0:
        return item.item()
    return 0 if isinstance(item, TracedLength) else item


def _gathered(tracer: "_Tracer", given: object, dtype: str, shape: tuple[int, ...]) -> Value:
    """Gives one value of a traced length, or of a list with traced numbers in it."""

    def node(op: str, inputs: Mapping[str, object], **arguments: object) -> Value:
        return tracer.builder.node(op, inputs, arguments)[0]

    def piece(item: Any, piece_shape: list[int]) -> Value:
        is_traced = hasattr(item, "__tadpole_call__")
        value = tracer.own(item) if is_traced else tracer.builder.constant(np.array([_plain(item)]), "item")
        if value.dtype != dtype:
            value = node("cast", {"x": value}, dtype=dtype)
        return value if list(value.shape) == piece_shape else node("reshape", {"x": value}, shape=piece_shape)

    if not shape:
        return piece(given, [])
    joined = node("concat", {"inputs": [piece(item, [1]) for item in _items(given)]})
    return joined if len(shape) == 1 else node("reshape", {"x": joined}, shape=shape)
