"""A length that only a run tells, and the arithmetic that a traced function may do with it."""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, final

import numpy as np

from tadpole import _core
from tadpole._graph_values import Value

if TYPE_CHECKING:
    from tadpole.tracing import _Tracer


def _is_length(value: object) -> bool:
    return isinstance(value, TracedLength | int | np.integer)


def _operator(op: str, *, reflected: bool = False) -> Callable[["TracedLength", Any], "TracedLength"]:
    def apply(self: "TracedLength", other: Any) -> Any:
        if not _is_length(other):
            return NotImplemented
        x, y = (other, self) if reflected else (self, other)
        # The op truncates, and Python rounds down.
        return self._combine(op, x - x % y if op == "divide" else x, y)

    return apply


@final
class TracedLength:
    """A length that only a run tells. `symbol` is its name in the inputs' shapes, or None.

    With ints and other lengths it has `+ - * // %`, `tadpole.minimum` and `tadpole.maximum`, and it may stand
    wherever an op takes an input.
    """

    __slots__ = ("_tracer", "_value", "symbol")
    __array_ufunc__ = None  # NumPy then leaves `numpy.int64(2) * length` to this class.

    def __init__(self, tracer: "_Tracer", value: Callable[[], Value], symbol: str | None = None) -> None:
        self._tracer = tracer
        self._value = functools.cache(value)  # Most lengths are only looked at, and need no nodes.
        self.symbol = symbol

    def __repr__(self) -> str:
        return "<traced length>" if self.symbol is None else f"<traced length {self.symbol!r}>"

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            return self.symbol == other
        if isinstance(other, TracedLength) and self.symbol is not None and self.symbol == other.symbol:
            return True
        return self._compare(other)

    def __tadpole_call__(
        self, op: _core.Op, inputs: Mapping[str, Any], arguments: Mapping[str, object]
    ) -> Any:
        if op.name in ("minimum", "maximum") and all(map(_is_length, inputs.values())):
            return self._combine(op.name, *inputs.values())
        return self._tracer.call_op(op, inputs, arguments)

    def _combine(self, op: str, *operands: Any) -> "TracedLength":
        x, y = (each if isinstance(each, TracedLength) else int(each) for each in operands)
        if op in ("divide", "remainder") and isinstance(y, int) and y == 0:
            raise ZeroDivisionError(f"{self!r} is divided by zero")
        (result,) = self._tracer.call(op, {"x": x, "y": y}, {})
        return TracedLength(self._tracer, lambda: result._value)

    def __neg__(self) -> "TracedLength":
        return self._combine("subtract", 0, self)

    __add__ = __radd__ = _operator("add")
    __sub__ = _operator("subtract")
    __rsub__ = _operator("subtract", reflected=True)
    __mul__ = __rmul__ = _operator("multiply")
    __floordiv__ = _operator("divide")
    __rfloordiv__ = _operator("divide", reflected=True)
    __mod__ = _operator("remainder")
    __rmod__ = _operator("remainder", reflected=True)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(
            f"{self!r} is not known until its graph runs, so it cannot be used as a Python number; pass it "
            "where an op takes an input, clamp it with tadpole.minimum, or declare a fixed length"
        )

    def _compare(self, other: object) -> Any:
        """A traced array on the right compares its elements with the length."""
        is_array = hasattr(other, "__tadpole_call__") and not isinstance(other, TracedLength)
        return NotImplemented if is_array else self._refuse()

    __bool__ = __index__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = _compare
