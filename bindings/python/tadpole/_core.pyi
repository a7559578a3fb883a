"""The native half of the package."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict, final, type_check_only

@type_check_only
class Parameter(TypedDict):
    name: str
    help: str
    presence: Literal["required", "defaulted", "optional", "list"]
    default: int | float | bool | str | None  # A choice's is its word, and a type's is its name.
    types: str
    accepts: list[str]  # The names of an input's types.
    read_on_cpu: bool
    broadcasts: bool
    numbers_like: str
    choice_type: str
    choices: list[str]

@type_check_only
class Declaration(TypedDict):
    name: str
    summary: str
    synonyms: list[str]
    inputs: list[Parameter]
    outputs: list[Parameter]
    iargs: list[Parameter]
    targs: list[Parameter]
    bargs: list[Parameter]
    dargs: list[Parameter]

def declarations() -> list[Declaration]: ...
def load_ops(path: str | PathLike[str]) -> None: ...
def version() -> str: ...
def simd_target() -> str: ...
def thread_limit() -> int: ...
def set_thread_limit(threads: int) -> None: ...
def allocated_bytes() -> int: ...
def release_cached_memory() -> None: ...
def dtype_name(dtype: object) -> str: ...

@final
class Exported:
    """A result, for any library's from_dlpack."""

    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object: ...

@final
class Spec:
    """An array's type and shape, without its values."""

    def __init__(self, dtype: object, shape: Sequence[int]) -> None: ...
    @property
    def dtype(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

@final
class Op:
    """`values` has one value for each input, iarg, targ, barg and darg, and then `out`.

    None leaves one out. `bind` and `infer` take them with or without `out`.
    """

    def __init__(
        self, name: str, result_type: type[tuple[Any, ...]] | None = None, keeps_layout: bool = True
    ) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def result_type(self) -> type[tuple[Any, ...]] | None: ...
    def run(self, *values: object) -> Any: ...
    def bind(self, *values: object) -> tuple[dict[str, Any], dict[str, Any]]: ...
    def infer(self, *values: object, count: int | None = None) -> tuple[Spec, ...]:
        """`count` stands for what the op would count in its data, as nonzero does."""

_Contents: TypeAlias = tuple[str, tuple[int, ...], bytes]
_Argument: TypeAlias = bool | int | float | str | tuple[int, ...]
_Shape: TypeAlias = tuple[int | str | None, ...]

@final
class Graph:
    @staticmethod
    def load(path: bytes, /) -> Graph: ...
    @staticmethod
    def from_bytes(data: bytes, /) -> Graph: ...
    @staticmethod
    def from_json(utf8: bytes, /) -> Graph: ...
    def save(self, path: bytes, /) -> None: ...
    def to_bytes(self) -> bytes: ...
    def describe(self, as_dot: bool, /) -> str: ...
    def inputs(self) -> list[tuple[str, str, tuple[int | str, ...]]]: ...
    def outputs(self) -> list[tuple[str, str | None, _Shape | None]]: ...
    def run(self, inputs: dict[str, Any], /) -> tuple[Any, ...]: ...

@final
class GraphBuilder:
    def input(self, name: str, dtype: object, shape: Sequence[int | str | None], /) -> None: ...
    def constant(self, name: str, dtype: str, shape: _Shape, data: bytes, /) -> None: ...
    def node(
        self,
        op: str,
        parameters: tuple[str, ...],
        inputs: tuple[str, ...],
        arguments: dict[str, _Argument],
        outputs: tuple[str, ...],
        /,
    ) -> None: ...
    def output(self, name: str, /) -> None: ...
    def build(self) -> Graph: ...

def array_contents(array: object, name: str, /) -> _Contents: ...
def operand_contents(
    op: str, given: tuple[tuple[str, object, str | None], ...], packed: bool, /
) -> list[_Contents | None]: ...
def settle_arguments(op: str, given: dict[str, object], /) -> dict[str, _Argument]: ...
