"""Decides whether a node is one that a converter knows, with the help of ONNX's own schemas."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from tadpole._onnx.emitter import Tensor
from tadpole._onnx.node import CONVERTERS, NEWEST_VERSION
from tadpole._onnx.tensors import domain_of


def supported_version(node: onnx.NodeProto, opsets: Mapping[str, int]) -> int:
    """Gives the opset in which the node's op last changed, or raises the reason to refuse the node."""
    if domain_of(node):
        raise ValueError("Tadpole imports only ops of ONNX's own domain")
    if node.op_type not in CONVERTERS:
        raise ValueError("Tadpole does not import this op")
    if "" not in opsets:
        raise ValueError("the model names no opset for ONNX's own domain")
    opset, oldest = opsets[""], CONVERTERS[node.op_type].oldest_version
    if opset < oldest:
        raise ValueError(f"the model's opset is {opset}; expected {oldest} or later for this op")
    if opset > max(NEWEST_VERSION, onnx.defs.onnx_opset_version()):
        raise ValueError(f"the model's opset, {opset}, is newer than onnx {onnx.__version__} knows")
    schema = onnx.defs.get_schema(node.op_type, opset)
    if schema.since_version > NEWEST_VERSION:
        raise ValueError(
            f"the op changed in opset {schema.since_version}; Tadpole knows up to {NEWEST_VERSION}"
        )
    for attribute in node.attribute:
        if attribute.name not in schema.attributes:
            raise ValueError(f"the op has no attribute {attribute.name!r} in opset {opset}")
    return int(schema.since_version)


def check_node(node: onnx.NodeProto, inputs: Sequence[Tensor | None], opsets: Mapping[str, int]) -> None:
    """Has ONNX check the node's attributes, and its inputs' number, types and shapes."""
    # ONNX's C++ half takes only UTF-8, which a name need not be.
    names = [f"input {index}" if tensor else "" for index, tensor in enumerate(inputs)]
    outputs = [f"output {index}" for index in range(len(node.output))]
    renamed = onnx.NodeProto(op_type=node.op_type, input=names, output=outputs, attribute=node.attribute)
    types = {name: _type_proto(tensor) for name, tensor in zip(names, inputs, strict=True) if tensor}
    onnx.shape_inference.infer_node_outputs(onnx.defs.get_schema(node.op_type, opsets[""]), renamed, types)


def _type_proto(tensor: Tensor) -> onnx.TypeProto:
    element_type = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype))
    return onnx.helper.make_tensor_type_proto(
        element_type, [n if isinstance(n, int) else None for n in tensor.shape]
    )
