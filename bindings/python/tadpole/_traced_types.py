"""A traced value's type. Python code may branch on it, so it gives no false answer."""

from typing import final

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
