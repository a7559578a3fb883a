"""Opens an ONNX model, and finds the part of it that lies between the chosen inputs and outputs."""

import contextlib
import functools
import graphlib
import math
import os
from collections.abc import Iterable
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from tadpole._onnx.growth import can_follow_elements, require_small_inlining
from tadpole._onnx.tensors import array_of, domain_of, has_rank

# ONNX's inference reads the elements of only such short constants, as axes or a shape.
_MAX_SETTING_SIZE = 64

_MAX_LINE = 2048

ONNX_ERRORS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, onnx.defs.SchemaError)


class Model:
    """It leaves the ModelProto as it is, and reads no external data until a constant is asked for."""

    def __init__(self, source: object) -> None:
        self.folder: Path | None = None
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            self.folder = path.absolute().parent
            try:
                source = onnx.ModelProto.FromString(path.read_bytes())
            except DecodeError as error:
                raise ValueError(f"{str(path)!r} is not an ONNX model: {error}") from None
        if not isinstance(source, onnx.ModelProto):
            raise TypeError(
                f"model is of type {type(source).__name__}; expected an onnx.ModelProto or a path"
            )
        if not source.HasField("graph"):
            raise ValueError("this is not an ONNX model: it has no graph")
        self.proto = _inlined(source) if source.functions else source

        graph = self.proto.graph
        self.nodes = list(graph.node)
        self.opsets = {domain_of(each): each.version for each in self.proto.opset_import}
        self.initializers = {tensor.name: tensor for tensor in graph.initializer}
        self.initializers |= {tensor.values.name: tensor for tensor in graph.sparse_initializer}
        self.inputs = [each.name for each in graph.input if each.name not in self.initializers]
        self.outputs = [each.name for each in graph.output]
        self.declared_types = _types_in(graph)
        self._producers: dict[str, int] = {}
        sources = {*self.inputs, *self.initializers}
        for index, node in enumerate(self.nodes):
            for name in filter(None, node.output):
                if name in self._producers or name in sources:
                    raise ValueError(f"the model defines {name!r} twice")
                self._producers[name] = index
        self._names = {*sources, *self._producers}

    def require_names(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self._names]:
            raise ValueError(f"the model has no value named {' or '.join(map(repr, unknown))}")

    def cut(self, inputs: Iterable[str], outputs: Iterable[str]) -> tuple[list[int], set[str]]:
        """Gives the nodes that the outputs need, in an order that runs, and what else they read."""
        given, pending = set(inputs), list(outputs)
        needs: dict[int, set[int]] = {}
        sources = set()
        while pending:
            name = pending.pop()
            if name in given:
                continue
            if name not in self._producers:
                sources.add(name)
            elif (index := self._producers[name]) not in needs:
                reads = [each for each in self.nodes[index].input if each and each not in given]
                needs[index] = {self._producers[each] for each in reads if each in self._producers}
                pending += reads
        try:
            return list(graphlib.TopologicalSorter(dict(sorted(needs.items()))).static_order()), sources
        except graphlib.CycleError as error:
            raise ValueError(f"the model has a cycle through {self.mention(error.args[1][0])}") from None

    def mention(self, index: int) -> str:
        node = self.nodes[index]
        op = f"{node.domain}.{node.op_type}" if domain_of(node) else node.op_type
        name = repr(node.name) if node.name else f"{index}, which makes {next(iter(node.output), '')!r}"
        return printable(f"node {name} ({op})")

    def type_of(self, name: str) -> onnx.TypeProto:
        """Gives what the model declares, or else what ONNX infers, which may be nothing."""
        declared = self.declared_types.get(name, onnx.TypeProto())
        return declared if has_rank(declared) else self._inferred_types.get(name, declared)

    @functools.cached_property
    def _inferred_types(self) -> dict[str, onnx.TypeProto]:
        # Inference copies the model it is given, so in this one the weights are inputs.
        whole = self.proto.graph
        inputs = [each for each in whole.input if each.name not in self.initializers]
        settings = []
        for name, tensor in self.initializers.items():
            if not isinstance(name, str):  # It is not UTF-8, so nothing can be named after it.
                continue
            values = tensor.values if isinstance(tensor, onnx.SparseTensorProto) else tensor
            inputs.append(onnx.helper.make_tensor_value_info(name, values.data_type, tensor.dims))
            if math.prod(tensor.dims) <= _MAX_SETTING_SIZE:
                # An unreadable constant matters only if the cut needs it, and is reported then.
                with contextlib.suppress(ValueError, OSError, *ONNX_ERRORS):
                    settings.append(onnx.numpy_helper.from_array(array_of(tensor, self.folder), name))
        graph = onnx.helper.make_graph(
            whole.node, "cut", inputs, whole.output, settings, "", whole.value_info
        )
        light = onnx.helper.make_model(graph, opset_imports=self.proto.opset_import)
        try:
            inferred = onnx.shape_inference.infer_shapes(light, data_prop=can_follow_elements(graph))
            return _types_in(inferred.graph)
        except (ValueError, *ONNX_ERRORS):  # The first comes of an error that quotes what is not UTF-8.
            return _types_in(graph)


def printable(line: str) -> str:
    """A message may quote the model's text as it is."""
    escaped = "".join(each if each.isprintable() else repr(each)[1:-1] for each in line[:_MAX_LINE])
    return escaped + "..." * (len(line) > _MAX_LINE)


def _inlined(model: onnx.ModelProto) -> onnx.ModelProto:
    try:
        require_small_inlining(model)
        return onnx.inliner.inline_local_functions(model)
    except (ValueError, RuntimeError, *ONNX_ERRORS) as error:
        raise ValueError(f"the model's functions cannot be inlined: {printable(str(error))}") from None


def _types_in(graph: onnx.GraphProto) -> dict[str, onnx.TypeProto]:
    infos = [*graph.value_info, *graph.output, *graph.input]
    return {each.name: each.type for each in sorted(infos, key=lambda each: has_rank(each.type))}
