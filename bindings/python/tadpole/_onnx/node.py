"""An ONNX node as its converter sees it, and the table of converters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tadpole._onnx.emitter import Emitter, Tensor

NEWEST_VERSION = 29
"""The converters follow each op's history up to this opset."""


@dataclass(frozen=True)
class OnnxNode:
    """It has passed ONNX's check of its attributes and of its inputs' number and types."""

    op: str
    version: int
    """The opset in which the op last changed."""
    inputs: Sequence[Tensor | None]
    attributes: Mapping[str, Any]
    """Text is decoded, and a tensor is an array."""
    output_count: int

    def __getitem__(self, index: int) -> Tensor:
        tensor = self.optional(index)
        if tensor is None:
            raise ValueError(f"input {index} is missing")
        return tensor

    def optional(self, index: int) -> Tensor | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def operands(self) -> list[Tensor]:
        return [self[index] for index in range(len(self.inputs))]

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.attributes.get(name, default)
        if value not in (0, 1):
            raise ValueError(f"{name} is {value}; expected 0 or 1")
        return bool(value)

    def choice(self, name: str, *words: str) -> str:
        """The first word is the default."""
        word: str = self.attributes.get(name, words[0])
        if word not in words:
            raise ValueError(f"{name} is {word!r}; expected one of {', '.join(words)}")
        return word

    def axis(self, default: int, rank: int | None = None) -> int:
        """Counts from the start, among the first input's axes unless `rank` is given."""
        return positive_axes([self.attributes.get("axis", default)], self[0].rank if rank is None else rank)[
            0
        ]

    def axes(self, index: int) -> list[int] | None:
        """Gives the axes as they are written: in an input, or in the attribute of older opsets."""
        tensor = self.optional(index)
        if tensor is None:
            return self.attributes.get("axes")
        if tensor.size == 0:
            return []
        if tensor.array is None:
            raise ValueError("only a run tells its axes; expected constants")
        return list(tensor.array.ravel().tolist())


def positive_axes(axes: Sequence[int], rank: int) -> list[int]:
    for axis in axes:
        if not -rank <= axis < rank:
            raise ValueError(f"axis {axis} is out of range for rank {rank}")
    positive = [axis % rank for axis in axes]
    if len(set(positive)) < len(positive):
        raise ValueError(f"the axes {list(axes)} name an axis twice")
    return positive


Converter: TypeAlias = Callable[[Emitter, OnnxNode], Tensor | Sequence[Tensor]]
"""It refuses a node with a ValueError that gives the reason."""


class Support(NamedTuple):
    convert: Converter
    oldest_version: int


CONVERTERS: dict[str, Support] = {}

_Converter = TypeVar("_Converter", bound=Converter)


def converts(**oldest_versions: int) -> Callable[[_Converter], _Converter]:
    """Registers a converter for ops, each with the oldest version whose meaning it gives."""

    def register(convert: _Converter) -> _Converter:
        CONVERTERS.update({op: Support(convert, oldest) for op, oldest in oldest_versions.items()})
        return convert

    return register
