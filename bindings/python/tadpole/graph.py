"""Graphs of ops, which are checked and planned once and then run with one call."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, final

from tadpole import _core

__all__ = ["Graph", "GraphInput"]


class GraphInput(NamedTuple):
    """An input as its graph declares it. A string in `shape` stands for one length wherever it appears."""

    name: str
    dtype: str
    shape: tuple[int | str, ...]


class _ModelProto(Protocol):
    """Stands for onnx.ModelProto, so that these annotations need no onnx package."""

    @property
    def opset_import(self) -> object: ...


@final
class Graph:
    """A checked and planned graph. It is immutable, and many threads may run it at once.

    `tadpole.trace`, `Graph.load`, `Graph.from_bytes`, `Graph.from_json` and `Graph.from_onnx` make one. It
    pickles as the bytes of its graph file.
    """

    __slots__ = ("__weakref__", "_native")
    __module__ = "tadpole"  # Stored pickles name the class, so they must not depend on this file's name.

    def __init__(self, native: _core.Graph) -> None:
        if not isinstance(native, _core.Graph):
            raise TypeError(
                "make a Graph with tadpole.trace, Graph.load, Graph.from_bytes, Graph.from_json or "
                "Graph.from_onnx"
            )
        self._native = native

    @classmethod
    def load(cls, path: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> "Graph":
        """Opens a graph file or the JSON form. A graph file is mapped, so do not rewrite it in place."""
        return cls(_core.Graph.load(os.fsencode(path)))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> "Graph":
        """Reads the contents of a graph file, which are copied."""
        return cls(_core.Graph.from_bytes(data if isinstance(data, bytes) else memoryview(data).tobytes()))

    @classmethod
    def from_json(cls, text: str) -> "Graph":
        """Reads the JSON form, which may name no files."""
        if not isinstance(text, str):
            raise TypeError(f"text is of type {type(text).__name__}; expected a str of JSON")
        return cls(_core.Graph.from_json(text.encode()))

    @classmethod
    def from_onnx(
        cls,
        model: _ModelProto | str | os.PathLike[str],
        inputs: Iterable[str] | None = None,
        outputs: Iterable[str] | None = None,
    ) -> "Graph":
        """Imports an `onnx.ModelProto` or an .onnx file. It needs the onnx package, but the graph does not.

        `inputs` and `outputs` name values of the model, and only the part between them is imported. One
        ValueError lists every node that cannot be, each with its reason.
        """
        try:
            import onnx  # noqa: F401
        except ImportError as error:
            raise ImportError(
                f"importing a model needs the onnx package (pip install onnx): {error}"
            ) from error
        from tadpole._onnx.convert import import_model

        return import_model(model, inputs, outputs)

    def save(self, path: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> None:
        """Writes a graph file. It replaces the file in one step, or fails and leaves it as it was."""
        self._native.save(os.fsencode(path))

    def to_bytes(self) -> bytes:
        """Gives what `save` would write."""
        return self._native.to_bytes()

    @property
    def inputs(self) -> tuple[GraphInput, ...]:
        """The inputs, in their declared order."""
        return tuple(GraphInput(*declared) for declared in self._native.inputs())

    @property
    def outputs(self) -> tuple[str, ...]:
        """The outputs' names, in the order in which `run` gives them."""
        return tuple(name for name, _, _ in self._native.outputs())

    def describe(self) -> str:
        """Gives the inferred shapes and the plan, for people to read. The layout may change."""
        return self._native.describe(False)

    def to_dot(self) -> str:
        """Gives the same as `describe`, for Graphviz."""
        return self._native.describe(True)

    def run(self, inputs: Mapping[str, Any]) -> tuple[Any, ...]:
        """Takes each input by its name, and gives the outputs in order, as the kind of array that went in.

        An array must have its input's declared type. A list or a number is converted to that type.
        """
        return self._native.run(inputs if type(inputs) is dict else _dict_of(inputs))

    def __reduce__(self) -> tuple[Callable[[bytes], "Graph"], tuple[bytes]]:
        return Graph.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        inputs = ", ".join(f"{name}: {dtype} {list(shape)}" for name, dtype, shape in self.inputs)
        return f"<tadpole.Graph ({inputs}) -> ({', '.join(self.outputs)})>"


def _dict_of(inputs: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(inputs, Mapping):
        raise TypeError(f"inputs is of type {type(inputs).__name__}; expected a dict from names to arrays")
    return dict(inputs)
