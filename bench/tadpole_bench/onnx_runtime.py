"""The peer that runs a `Graph`: ONNX Runtime."""

from collections.abc import Mapping, Sequence
from functools import partial

import onnx
import onnxruntime

from .case import Array, Case, Graph
from .contender import Contender

ONNX_HEADER = '<ir_version: 9, opset_import: ["" : 19]>'


def onnx_type(array: Array) -> str:
    code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return str(onnx.TensorProto.DataType.Name(code)).lower()


def onnx_model(nodes: str, inputs: Mapping[str, Array], outputs: Sequence[Array]) -> bytes:
    parameters = ", ".join(f"{onnx_type(x)}{list(x.shape) or ''} {name}" for name, x in inputs.items())
    results = ", ".join(f"{onnx_type(x)}[] out{i}" for i, x in enumerate(outputs))
    model = onnx.parser.parse_model(f"{ONNX_HEADER} workload ({parameters}) => ({results}) {{ {nodes} }}")
    return bytes(model.SerializeToString())


class OnnxRuntime:
    name = "ONNX Runtime"
    version = str(onnxruntime.__version__)

    def __init__(self, threads: int, spins_on: bool = True) -> None:
        self._options = onnxruntime.SessionOptions()
        self._options.intra_op_num_threads = threads
        self._options.log_severity_level = 4  # errors come as exceptions
        if not spins_on:
            self._options.add_session_config_entry("session.force_spinning_stop", "1")

    def contenders(self, case: Case) -> list[Contender]:
        return [self._contender(graph, case) for graph in case.onnx]

    def _contender(self, graph: Graph, case: Case) -> Contender:
        inputs = dict(graph.inputs or case.inputs)
        outputs = [x.view(graph.output_dtype or x.dtype) for x in case.expected]
        model = onnx_model(graph.nodes, inputs, outputs) if isinstance(graph.nodes, str) else graph.nodes
        session = onnxruntime.InferenceSession(model, self._options, providers=["CPUExecutionProvider"])
        call = partial(session.run, [output.name for output in session.get_outputs()], inputs)
        return Contender(graph.name, call, lambda: graph.arrange(call()), graph.may_race)
