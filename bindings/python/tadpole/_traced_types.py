"""A traced value's type and lengths. Python code may branch on them, so they give no false answer."""

from typing import NoReturn, final

from tadpole import _core


@final
class TypeName(str):
    """A name such as "float32", which also equals NumPy's, PyTorch's and JAX's type of that name."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        try:
            return _core.dtype_name(other) == str(self)
        except TypeError:
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other


@final
class TracedLength:
    """A length that only a run tells. `symbol` is its name in the inputs' shapes, or None."""

    __slots__ = ("symbol",)

    def __init__(self, symbol: str | None) -> None:
        self.symbol = symbol

    def __repr__(self) -> str:
        return "<traced length>" if self.symbol is None else f"<traced length {self.symbol!r}>"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return self.symbol == other
        if isinstance(other, TracedLength) and self.symbol is not None and self.symbol == other.symbol:
            return True
        return self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(
            f"{self!r} is not known until its graph runs, so it cannot be used as a number; "
            "declare a fixed length, or write -1 in a reshape"
        )

    __bool__ = __index__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
