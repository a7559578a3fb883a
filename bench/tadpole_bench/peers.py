"""NumPy, PyTorch and ONNX Runtime. Importing this module loads them all, which takes seconds."""

from collections.abc import Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch

from .case import Array, Case, Graph, Spelling
from .contender import Contender, Party

ONNX_HEADER = '<ir_version: 9, opset_import: ["" : 19]>'


def eager_contender(spelling: Spelling, module: ModuleType, inputs: Sequence[Any]) -> Contender:
    call = partial(spelling.run, module, *inputs)

    def outputs() -> list[Array]:
        result = call()
        return spelling.arrange([np.asarray(x) for x in (result if isinstance(result, tuple) else [result])])

    return Contender(spelling.name, call, outputs)


class NumPy:
    name = "NumPy"
    version = np.__version__

    def contenders(self, case: Case) -> list[Contender]:
        return [eager_contender(spelling, np, list(case.inputs.values())) for spelling in case.numpy]


class PyTorch:
    name = "PyTorch"
    version = str(torch.__version__)

    def __init__(self, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)

    def contenders(self, case: Case) -> list[Contender]:
        tensors = [torch.from_numpy(array) for array in case.inputs.values()]
        return [eager_contender(spelling, torch, tensors) for spelling in case.torch]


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

    def __init__(self, threads: int) -> None:
        self._options = onnxruntime.SessionOptions()
        self._options.intra_op_num_threads = threads
        self._options.log_severity_level = 3  # errors only

    def contenders(self, case: Case) -> list[Contender]:
        return [self._contender(graph, case) for graph in case.onnx]

    def _contender(self, graph: Graph, case: Case) -> Contender:
        inputs = dict(graph.inputs or case.inputs)
        outputs = [x.view(graph.output_dtype or x.dtype) for x in case.expected]
        model = onnx_model(graph.nodes, inputs, outputs)
        session = onnxruntime.InferenceSession(model, self._options, providers=["CPUExecutionProvider"])
        call = partial(session.run, [output.name for output in session.get_outputs()], inputs)
        return Contender(graph.name, call, lambda: graph.arrange(call()), graph.may_race)


def all_peers(threads: int) -> list[Party]:
    return [NumPy(), PyTorch(threads), OnnxRuntime(threads)]
