"""Makes a graph of the Tadpole calls in a Python function."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn, final

import numpy as np

from tadpole import _core
from tadpole._graph_builder import GraphBuilder
from tadpole._graph_values import Value
from tadpole._subscripts import strided_slice_arguments
from tadpole._traced_length import TracedLength
from tadpole._traced_operands import inputs_and_arguments, traced_in
from tadpole._traced_types import TypeName
from tadpole.graph import Graph

__all__ = ["Traced", "TracedLength", "trace"]


def trace(function: Callable[..., object], /, **inputs: tuple[object, Sequence[int | str]]) -> Graph:
    """Calls `function` once, with a `Traced` value for each keyword, and gives the graph of what it did.

    Each keyword declares an input as a type and a shape, in which a string stands for a length that may
    change from run to run. Arrays, lists and numbers that meet a traced value become constants. The function
    returns one value, a tuple or list of them, or a dict or named tuple, which names the outputs.

    >>> import tadpole
    >>> graph = tadpole.trace(lambda x: tadpole.top_k(x * 2, 1), x=("float32", ["n"]))
    >>> values, indices = graph.run({"x": [1, 3, 2]})
    >>> values.tolist(), indices.tolist()
    ([6.0], [1])
    """
    tracer = _Tracer()
    try:
        result = function(**{name: tracer.input(name, declared) for name, declared in inputs.items()})
        return tracer.builder.build(
            {name: tracer.output(name, v) for name, v in _name_outputs(result).items()}
        )
    finally:
        tracer.has_ended = True


def _name_outputs(result: object) -> Mapping[str, object]:
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple) and hasattr(result, "_fields"):
        return dict(zip(result._fields, result, strict=True))
    if isinstance(result, tuple | list):
        return {f"output_{index}": value for index, value in enumerate(result)}
    return {"output": result}


class _Tracer:
    def __init__(self) -> None:
        self.builder = GraphBuilder()
        self.has_ended = False

    def input(self, name: str, declared: Any) -> "Traced":
        match declared:
            case (dtype, [*shape]):
                return Traced(self, self.builder.input(name, dtype, shape))
        raise TypeError(
            f'input {name!r} must be declared as a type and a shape, such as ("float32", ["n", 4])'
        )

    def output(self, name: object, value: object) -> Value:
        if not isinstance(name, str):
            raise TypeError(f"an output's name is of type {type(name).__name__}; expected a str")
        if isinstance(value, Traced | TracedLength):
            return self.own(value)
        if value is None or isinstance(value, Mapping) or _holds_traced(value):
            raise TypeError(
                f"output {name!r} is of type {type(value).__name__}; expected one traced value or array"
            )
        return self.builder.constant(value if not _is_number(value) else np.asarray(value), name)

    def call(self, op: str, inputs: Mapping[str, object], arguments: Mapping[str, object]) -> list["Traced"]:
        values, arguments = inputs_and_arguments(self, op, inputs, arguments)
        return [Traced(self, value) for value in self.builder.node(op, values, arguments)]

    def call_op(self, op: _core.Op, inputs: Mapping[str, object], arguments: Mapping[str, object]) -> Any:
        """Gives what the op's function does: one output, or a named tuple of them."""
        outputs = self.call(op.name, inputs, arguments)
        return outputs[0] if len(outputs) == 1 else tuple.__new__(op.result_type or tuple, outputs)

    def own(self, traced: "Traced | TracedLength") -> Value:
        if traced._tracer.has_ended:
            raise ValueError("a traced value is used after its trace ended; run the graph to get arrays")
        if traced._tracer is not self:
            raise ValueError(
                "a traced value is used in another trace than its own; make it an input of this one"
            )
        return traced._value if isinstance(traced, Traced) else traced._value()


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, np.generic)


def _holds_traced(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, Traced | TracedLength) for item in value)


def _operator(op_name: str, *, reflected: bool = False) -> Callable[["Traced", object], "Traced"]:
    def apply(self: "Traced", other: object) -> "Traced":
        if traced_in(other) and isinstance(other, list | tuple):
            (other,) = self._tracer.call("identity", {"x": other}, {})
        elif isinstance(other, list | tuple | range):
            other = np.asarray(other)
        _require_numpy_meaning(op_name, self, other)
        first, second = ("a", "b") if op_name == "matmul" else ("x", "y")
        operands = {first: other, second: self} if reflected else {first: self, second: other}
        return self._tracer.call(op_name, operands, {})[0]

    return apply


def _require_numpy_meaning(op_name: str, *operands: object) -> None:
    """The same function may run on NumPy arrays, where an operator must not mean something else."""
    dtypes = [_core.dtype_name(x.dtype) for x in operands if hasattr(x, "dtype")]
    if op_name.startswith("boolean_"):
        if set(dtypes) != {"bool"} or any(_is_number(x) and not isinstance(x, bool) for x in operands):
            raise TypeError(f"&, | and ~ take only bool operands in a trace; call tadpole.{op_name}")
        return
    has_float = any("float" in dtype for dtype in dtypes) or any(isinstance(x, float) for x in operands)
    if op_name == "divide" and not has_float:
        raise TypeError(
            "/ makes a float of two integers in NumPy, but Tadpole keeps their type; "
            "cast one of them, or call tadpole.divide, which truncates"
        )
    integers = [dtype for dtype in dtypes if "int" in dtype]
    floats = [dtype for dtype in dtypes if dtype.startswith("float")]
    if integers and floats and (promoted := np.promote_types(integers[0], floats[0])) != floats[0]:
        raise TypeError(
            f"{integers[0]} and {floats[0]} meet in {floats[0]} in Tadpole, but in {promoted} in NumPy; "
            f"cast one of them, or call tadpole.{op_name}"
        )


def _refusal(use: str, advice: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise TypeError(
            f"a traced value has no elements until its graph runs, so it cannot be {use}; {advice}"
        )

    return refuse


@final
class Traced:
    """Stands for an array while `tadpole.trace` runs. It has a type and a shape, but no elements."""

    __slots__ = ("_tracer", "_value")
    __array_priority__ = 1000  # NumPy then leaves `array * traced` to this class.

    def __init__(self, tracer: _Tracer, value: Value) -> None:
        self._tracer = tracer
        self._value = value

    @property
    def dtype(self) -> str:
        """The name of the elements' type, such as "float32". It equals `numpy.float32` too."""
        return TypeName(self._value.dtype)

    @property
    def shape(self) -> tuple[int | TracedLength, ...]:
        """Each length is an int, unless only a run tells it."""
        if not self._value.rank_is_known:
            raise ValueError("the rank of this traced value is not known until its graph runs")
        length = self._tracer.builder.length
        return tuple(
            n if isinstance(n, int) else TracedLength(self._tracer, partial(length, self._value, axis), n)
            for axis, n in enumerate(self._value.shape)
        )

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} {list(self.shape) if self._value.rank_is_known else 'of unknown rank'}>"

    def __tadpole_call__(
        self, op: _core.Op, inputs: Mapping[str, Any], arguments: Mapping[str, object]
    ) -> Any:
        return self._tracer.call_op(op, inputs, arguments)

    def __getitem__(self, key: object) -> "Traced":
        entries = key if isinstance(key, tuple) else (key,)
        return self._tracer.call("strided_slice", {"x": self}, strided_slice_arguments(entries))[0]

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError("a traced value cannot be changed; tadpole.where and the scatters give a new one")

    def __len__(self) -> int:
        shape = self.shape
        if not shape or not isinstance(shape[0], int):
            raise TypeError(
                f"{self!r} has no fixed first length, so it has no len() and cannot be iterated over"
            )
        return shape[0]

    def __iter__(self) -> Iterator["Traced"]:
        return (self[index] for index in range(len(self)))

    def __invert__(self) -> "Traced":
        _require_numpy_meaning("boolean_not", self)
        return self._tracer.call("boolean_not", {"x": self}, {})[0]

    def __neg__(self) -> "Traced":
        return self._tracer.call("negative", {"x": self}, {})[0]

    def __abs__(self) -> "Traced":
        return self._tracer.call("abs", {"x": self}, {})[0]

    __add__ = _operator("add")
    __radd__ = _operator("add", reflected=True)
    __sub__ = _operator("subtract")
    __rsub__ = _operator("subtract", reflected=True)
    __mul__ = _operator("multiply")
    __rmul__ = _operator("multiply", reflected=True)
    __truediv__ = _operator("divide")
    __rtruediv__ = _operator("divide", reflected=True)
    __mod__ = _operator("remainder")
    __rmod__ = _operator("remainder", reflected=True)
    __matmul__ = _operator("matmul")
    __rmatmul__ = _operator("matmul", reflected=True)
    __and__ = _operator("boolean_and")
    __rand__ = _operator("boolean_and", reflected=True)
    __or__ = _operator("boolean_or")
    __ror__ = _operator("boolean_or", reflected=True)
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
    __eq__ = _operator("equals")  # type: ignore[assignment]
    __ne__ = _operator("not_equals")  # type: ignore[assignment]

    __bool__ = _refusal("used as a bool", "choose between values with tadpole.where")
    __index__ = __int__ = __float__ = _refusal("used as a number", "pass it where an op takes an input")
    __array__ = __dlpack__ = __dlpack_device__ = _refusal(
        "used as an array", "only Tadpole's functions can be traced"
    )
    __reduce__ = _refusal("copied or pickled", "use the graph that tadpole.trace gives")
