"""Adds nodes to a graph, and tracks what is certain about each tensor.

The planner's shapes come from trial lengths, so it may call `x[:100]` 100 long. An import folds lengths into
constants, which needs certainty. So whoever emits a node states its result's type and shape.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from tadpole import _core, _ops
from tadpole._graph_builder import GraphBuilder
from tadpole._graph_inference import infer
from tadpole._graph_values import Node, Value, declaration_of

Array: TypeAlias = NDArray[Any]

# A folded result has at most this many elements, or as many as its largest input.
_MAX_FOLDED = 4096


@dataclass(eq=False)
class Unknown:
    """An integer that only a run tells: a length of `source`, or one of its elements."""

    source: "Tensor"
    position: int
    is_length: bool


Integer: TypeAlias = int | Unknown


@dataclass(eq=False)
class Tensor:
    value: Value
    shape: tuple[Integer, ...] = field(default=(), repr=False)
    """Two lengths that compare equal are equal in every run."""
    entries: tuple[Integer, ...] | None = field(default=None, repr=False)
    """The elements of an int64 scalar or vector that is put together from lengths."""
    origin: "Call | None" = field(default=None, repr=False)

    @property
    def dtype(self) -> str:
        return self.value.dtype

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int | None:
        fixed = [length for length in self.shape if isinstance(length, int)]
        return math.prod(fixed) if len(fixed) == self.rank else None

    @property
    def array(self) -> Array | None:
        """A constant's elements."""
        if self.value.data is None:
            return None
        return np.frombuffer(self.value.data, self.dtype).reshape(cast(tuple[int, ...], self.shape))


@dataclass(frozen=True)
class Call:
    op: str
    inputs: tuple[tuple[str, Tensor], ...]
    arguments: tuple[tuple[str, Any], ...]


Shape: TypeAlias = Sequence[Integer | None]
"""None is a length about which nothing is known."""

Inputs: TypeAlias = Mapping[str, Tensor | Sequence[Tensor] | None]
"""By the op's names for them. None skips an optional one."""


def placeholder(dtype: str, shape: Shape, value: Value | None = None) -> Tensor:
    tensor = Tensor(value or Value(dtype, tuple(n if isinstance(n, int) else None for n in shape)))
    tensor.shape = tuple(
        n if isinstance(n, int) or (n is not None and n.is_length) else Unknown(tensor, axis, True)
        for axis, n in enumerate(shape)
    )
    return tensor


class Emitter:
    def __init__(self) -> None:
        self.builder = GraphBuilder()
        self._symbols: dict[str, Integer] = {}
        self._constants: dict[Value, Tensor] = {}
        self._results: dict[Call, list[Tensor]] = {}

    def input(self, name: str, dtype: str, shape: Sequence[int | str]) -> Tensor:
        tensor = Tensor(self.builder.input(name, dtype, shape))
        tensor.shape = tuple(
            n if isinstance(n, int) else self._symbols.setdefault(n, Unknown(tensor, axis, True))
            for axis, n in enumerate(shape)
        )
        return tensor

    def constant(self, elements: object, dtype: str | None = None) -> Tensor:
        array = np.asarray(elements, dtype)
        value = self.builder.constant(array, "a constant")
        return self._constants.setdefault(value, Tensor(value, array.shape))

    def emit(self, op: str, inputs: Inputs, dtype: str, shape: Shape, /, **arguments: object) -> Tensor:
        (result,) = self.emit_all(op, inputs, [(dtype, shape)], **arguments)
        return result

    def emit_all(
        self, op: str, inputs: Inputs, results: Sequence[tuple[str, Shape]], /, **arguments: object
    ) -> list[Tensor]:
        """A call on constants runs now, and a repeated one gives the first one's results."""
        members = tuple(
            (name, member)
            for name, given in inputs.items()
            for member in ([given] if isinstance(given, Tensor) else given or ())
        )
        call = Call(op, members, tuple(_core.settle_arguments(op, arguments).items()))
        if call not in self._results:
            tensors = [placeholder(*result) for result in results]
            if _can_fold(call, tensors):
                self._results[call] = self._fold(op, inputs, arguments)
            else:
                self._results[call] = self._append(call, tensors)
        return self._results[call]

    def _fold(self, op: str, inputs: Inputs, arguments: Mapping[str, object]) -> list[Tensor]:
        arrays = {
            name: given.array if isinstance(given, Tensor) else [member.array for member in given]
            for name, given in inputs.items()
            if given is not None
        }
        results = getattr(_ops, op)(**arrays, **arguments)
        return [self.constant(each) for each in (results if isinstance(results, tuple) else [results])]

    def _append(self, call: Call, results: list[Tensor]) -> list[Tensor]:
        inputs = [(name, tensor.value) for name, tensor in call.inputs]
        node = Node(call.op, inputs, dict(call.arguments), [each.value for each in results])
        if _is_settled(call):
            # The op's error then comes with the ONNX node's name.
            infer(node.op, node.inputs, node.arguments)
        self.builder.append(node)
        for result in results:
            result.origin = call
        return results


def _is_settled(call: Call) -> bool:
    """Whether the op's checks of shapes have the same outcome in every run."""
    settings = {each["name"] for each in declaration_of(call.op)["inputs"] if each["read_on_cpu"]}
    return all(
        x.size is not None and (name not in settings or x.array is not None) for name, x in call.inputs
    )


def _can_fold(call: Call, results: Sequence[Tensor]) -> bool:
    if any(tensor.value.data is None for _, tensor in call.inputs):
        return False
    limit = max(_MAX_FOLDED, *(tensor.size or 0 for _, tensor in call.inputs))
    # A length that is still unknown is a count of elements of the inputs.
    return all(math.prod(n for n in each.shape if isinstance(n, int)) <= limit for each in results)
