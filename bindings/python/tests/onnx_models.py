"""Makes small ONNX models from ONNX's text syntax."""

import numpy as np
import onnx
import onnx.parser


def model_of(body, inputs="", outputs="y", opset=21, **constants):
    """`inputs` is as in `float[n, 4] x, int64 k`. The outputs get no types."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}]> g ({inputs}) => () {{{body}}}'
    )
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs.split())
    for name, elements in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(elements), name))
    return model


def declare(model, name, array, shape):
    element_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    model.graph.input.append(onnx.helper.make_tensor_value_info(name, element_type, shape))
