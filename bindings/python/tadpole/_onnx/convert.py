"""Turns an ONNX model into a graph, or lists all that stands in the way."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tadpole._onnx import arithmetic_ops, index_ops, order_ops, shape_ops  # noqa: F401
from tadpole._onnx.checks import check_node, supported_version
from tadpole._onnx.emitter import Emitter, Tensor, placeholder
from tadpole._onnx.model import ONNX_ERRORS, Model, printable
from tadpole._onnx.node import OnnxNode
from tadpole._onnx.shape_folding import convert_node
from tadpole._onnx.tensors import array_of, attribute_value, type_of
from tadpole.graph import Graph

_REFUSALS = (ValueError, TypeError, IndexError, ArithmeticError, OSError, *ONNX_ERRORS)

_MAX_NAME_BYTES = 1024


def import_model(source: object, inputs: Iterable[str] | None, outputs: Iterable[str] | None) -> Graph:
    model = Model(source)
    input_names = None if inputs is None else _names(model, inputs, "inputs")
    output_names = model.outputs if outputs is None else _names(model, outputs, "outputs")
    order, sources = model.cut(input_names or (), output_names)
    if input_names is None:
        input_names = [name for name in model.inputs if outputs is None or name in sources]

    conversion = _Conversion(model)
    conversion.add_inputs(input_names)
    for name in sorted(sources.difference(input_names), key=repr):
        conversion.add_source(name)
    for index in order:
        conversion.add_node(index)
    return conversion.finish(output_names)


def _names(model: Model, given: Iterable[str], what: str) -> list[str]:
    names = list(given)
    if isinstance(given, str) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"{what} is {given!r}; expected a list of names")
    model.require_names(names)
    return names


class _Conversion:
    """It goes on past a problem. A value that this leaves with no type is missing from `_tensors`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._emitter = Emitter()
        self._tensors: dict[str, Tensor] = {}
        self._inputs: set[str] = set()
        self._problems: list[tuple[int, str]] = []

    @contextlib.contextmanager
    def _noting_problems(self, subject: str, position: int = -1) -> Iterator[None]:
        try:
            yield
        except _REFUSALS as error:
            self._problems.append((position, f"{subject}: {error}"))

    def add_inputs(self, names: Sequence[str]) -> None:
        self._inputs.update(names)
        types = [self._model.type_of(name) for name in names]
        symbols = {dim.dim_param for each in types for dim in each.tensor_type.shape.dim}
        renamed: dict[str, str] = defaultdict(lambda: _unused("length", symbols))

        def length_of(length: int | str | None) -> int | str:
            if length is None:
                return _unused("length", symbols)
            if isinstance(length, int) or (length.isprintable() and len(length.encode()) <= _MAX_NAME_BYTES):
                return length
            return renamed[length]

        for name, declared in zip(names, types, strict=True):
            with self._noting_problems(f"input {name!r}"):
                _require_text(name)
                dtype, shape = type_of(declared)
                self._tensors[name] = self._emitter.input(name, dtype, [length_of(n) for n in shape])

    def add_source(self, name: str) -> None:
        with self._noting_problems(f"value {name!r}"):
            if name in self._model.inputs:
                raise ValueError(
                    "the outputs need this input of the model, which is not among the named inputs"
                )
            if name not in self._model.initializers:
                raise ValueError("the model does not define it")
            self._tensors[name] = self._emitter.constant(
                array_of(self._model.initializers[name], self._model.folder)
            )

    def add_node(self, index: int) -> None:
        node, opsets = self._model.nodes[index], self._model.opsets
        inputs = [self._tensors.get(name) for name in node.input]
        has_types = all(name in self._tensors for name in node.input if name)
        results: Sequence[Tensor] = ()
        with self._noting_problems(self._model.mention(index), index):
            version = supported_version(node, opsets)
            if has_types:
                attributes = {each.name: attribute_value(each, self._model.folder) for each in node.attribute}
                check_node(node, inputs, opsets)
                results = convert_node(
                    self._emitter, OnnxNode(node.op_type, version, inputs, attributes, len(node.output))
                )
        for name, result in zip(node.output, results or map(self._stand_in, node.output), strict=False):
            if name and result and name not in self._inputs:
                self._tensors[name] = result

    def _stand_in(self, name: str) -> Tensor | None:
        """Gives a refused node's output its type, if that is known, so that later nodes are checked too."""
        try:
            dtype, shape = type_of(self._model.type_of(name))
        except ValueError:
            return None
        return placeholder(dtype, [n if isinstance(n, int) else None for n in shape])

    def finish(self, names: Sequence[str]) -> Graph:
        for name in names:
            with self._noting_problems(f"output {name!r}"):
                _require_text(name)
        if not self._problems:
            with self._noting_problems("as a whole"):
                return self._build(names)
        lines = [printable(text) for _, text in sorted(self._problems, key=lambda problem: problem[0])]
        raise ValueError("\n  ".join(["the model cannot be imported:", *lines]))

    def _build(self, names: Sequence[str]) -> Graph:
        taken = {*names, *self._inputs}
        outputs = {}
        for name in names:
            outputs[_unused(name, taken) if name in outputs else name] = self._tensors[name].value
        return self._emitter.builder.build(outputs)


def _unused(stem: str, taken: set[str]) -> str:
    """Takes the first free name of the form stem_1."""
    name = next(name for number in itertools.count(1) if (name := f"{stem}_{number}") not in taken)
    taken.add(name)
    return name


def _require_text(name: object) -> None:
    """Protobuf gives the bytes of a name that it cannot decode."""
    if not isinstance(name, str):
        raise ValueError("its name is not UTF-8")
