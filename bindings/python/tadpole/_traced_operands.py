"""Turns a traced call's operands into what the graph builder takes, with nodes for the traced lengths."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tadpole import _core
from tadpole._graph_values import Value, declaration_of
from tadpole._traced_length import TracedLength

if TYPE_CHECKING:
    from tadpole.tracing import _Tracer

# An eager call refuses a number that its type cannot hold, and a graph's cast would wrap it or give inf.
_HOLDS_LENGTHS = {"int32", "int64", "bfloat16", "float32", "float64"}


def inputs_and_arguments(
    tracer: "_Tracer", op: str, inputs: Mapping[str, Any], arguments: Mapping[str, Any]
) -> tuple[dict[str, object], dict[str, object]]:
    declaration = declaration_of(op)
    declared = {each["name"]: each for each in declaration["inputs"]}
    inputs, arguments = dict(inputs), dict(arguments)
    # An op takes all of its lists as inputs, or all as arguments.
    lists = [each["name"] for each in declaration["iargs"] if each["presence"] == "list"]
    lists = [name for name in lists if name in declared and name in arguments]
    if any(traced_in(arguments[name]) for name in lists):
        inputs |= {name: _with_plain_numbers(arguments.pop(name)) for name in lists}

    operands = [
        (name, member)
        for name, given in inputs.items()
        for member in (given if declared[name]["presence"] == "list" and _is_list(given) else [given])
    ]
    values: list[Any] = [tracer.own(x) if _is_array(x) else x for _, x in operands]
    # A list of traced arrays is no array, but a setting may list traced numbers.
    computed = [
        position
        for position, (name, _) in enumerate(operands)
        if (traced := traced_in(values[position]))
        and (declared[name]["read_on_cpu"] or not any(map(_is_array, traced.values())))
    ]
    if computed:
        # Each gets the type and the shape that it would have in an eager call.
        typed = tuple(
            (name, None, x.dtype)
            if isinstance(x, Value)
            else (name, _with_zeros(x) if n in computed else x, None)
            for n, ((name, _), x) in enumerate(zip(operands, values, strict=True))
        )
        contents = _core.operand_contents(op, typed, arguments.get("packed") is True)
        for position in computed:
            name, found = operands[position][0], contents[position]
            assert found is not None
            dtype, shape, data = found
            if (op, name) == ("onehot", "on") and not shape:
                # An input would set the result's type, which an int does not.
                dtype = _core.dtype_name(arguments.get("dtype", "float32"))
            if dtype not in _HOLDS_LENGTHS:
                raise TypeError(
                    f"{op}: input {name!r} has a traced length, which {dtype} may not hold; "
                    f"work in {'float32' if 'float' in dtype else 'int64'}, or cast the length"
                )
            values[position] = _gathered(tracer, values[position], dtype, shape, data)

    members = iter(values)
    return {
        name: [next(members) for _ in given]
        if declared[name]["presence"] == "list" and _is_list(given)
        else next(members)
        for name, given in inputs.items()
    }, arguments


def traced_in(value: Any, depth: int = 2) -> dict[tuple[int, ...], Any]:
    """Gives what is traced in a value, a list or a list of lists, by its coordinates and in their order."""
    if _is_traced(value):
        return {(): value}
    if depth == 0 or not _is_list(value):
        return {}
    return {
        (index, *place): traced
        for index, item in enumerate(value)
        if not isinstance(item, int | float)
        for place, traced in traced_in(item, depth - 1).items()
    }


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _is_traced(value: object) -> bool:
    return hasattr(value, "__tadpole_call__")


def _is_array(value: object) -> bool:
    return _is_traced(value) and not isinstance(value, TracedLength)


def _with_plain_numbers(argument: Any) -> object:
    """A list argument takes NumPy's integers in any mix of types, and an input does not."""
    if not _is_list(argument):
        return argument
    return [x.item() if isinstance(x, np.generic | np.ndarray) and x.ndim == 0 else x for x in argument]


def _with_zeros(value: Any, depth: int = 2) -> object:
    """Gives plain numbers in place of the traced ones."""
    if _is_list(value) and depth > 0:
        return [_with_zeros(item, depth - 1) for item in value]
    if _is_array(value):
        return 0 if "int" in value.dtype else 0.0
    return 0 if isinstance(value, TracedLength) else value


def _gathered(tracer: "_Tracer", given: object, dtype: str, shape: tuple[int, ...], data: bytes) -> Value:
    """Gives one value of a traced length, or of a list with traced numbers. `data` has the other elements."""

    def node(op: str, inputs: Mapping[str, object], **arguments: object) -> Value:
        return tracer.builder.node(op, inputs, arguments)[0]

    def converted(item: Any, wanted: list[int]) -> Value:
        value = tracer.own(item)
        if (value.dtype, dtype) == ("int64", "int32"):
            # Unlike a cast, a fill fails the run if it does not fit.
            value = node("gather", {"x": np.zeros(1, np.int32), "indices": 1, "fill": value})
        elif value.dtype != dtype:
            value = node("cast", {"x": value}, dtype=dtype)
        return value if list(value.shape) == wanted else node("reshape", {"x": value}, shape=wanted)

    def fixed(begin: int, end: int) -> list[Value]:
        width = len(data) // math.prod(shape)
        elements = data[begin * width : end * width]
        return [tracer.builder.store((dtype, (end - begin,), elements))] if elements else []

    if not shape:
        return converted(given, [])
    pieces: list[Value] = []
    done = 0
    for place, item in traced_in(given).items():
        position = int(np.ravel_multi_index(place, shape))
        pieces += [*fixed(done, position), converted(item, [1])]
        done = position + 1
    joined = node("concat", {"inputs": pieces + fixed(done, math.prod(shape))})
    return joined if len(shape) == 1 else node("reshape", {"x": joined}, shape=shape)
