"""The types that the functions are annotated with."""

from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy


class _DLPackProducer(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class _Traced(Protocol):
    def __tadpole_call__(self, op: Any, inputs: Any, arguments: Any, /) -> Any: ...


class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


# A result has the kind of the arrays that went in, which a type checker cannot follow through mixed operands.
Array: TypeAlias = Any

Out: TypeAlias = _DLPackProducer | _Buffer
ArrayLike: TypeAlias = Out | _Traced | numpy.generic | float | list[Any] | tuple[Any, ...]
Real: TypeAlias = float | numpy.floating[Any] | numpy.integer[Any]
Flag: TypeAlias = bool | numpy.bool_
Integers: TypeAlias = SupportsIndex | range | list[Any] | tuple[SupportsIndex, ...]
DTypeLike: TypeAlias = str | type | numpy.dtype[Any] | _TorchDType
