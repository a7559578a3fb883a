"""ONNX's own node tests, as the installed package makes them, run through the importer."""

import importlib
import pkgutil
import re
import warnings

import numpy as np
import onnx
import pytest
import tadpole
from onnx.backend.test.case import node as node_tests
from onnx.reference import ReferenceEvaluator
from tadpole._onnx import convert  # noqa: F401
from tadpole._onnx.node import CONVERTERS

TYPES = {
    getattr(onnx.TensorProto, name)
    for name in ["BOOL", "FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE"]
    + [f"{kind}{bits}" for kind in ("INT", "UINT") for bits in (8, 16, 32, 64)]
}

AXES_INPUTS = {"CumSum": 1, "Pad": 3, "Slice": 3, "Squeeze": 1, "Unsqueeze": 1}

# Making every op's tests is slow. These ops are functions, whose expanded tests use only imported ops.
FUNCTIONS = ["LeakyRelu", "PRelu", "Elu", "Selu", "Softplus", "Softsign", "HardSigmoid", "Shrink"]
FUNCTIONS += ["ReduceL1", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp", "RMSNormalization"]


def load_cases():
    def plain(name):
        return re.sub("[^a-z0-9]", "", name.lower())

    wanted = {plain(op) for op in [*CONVERTERS, *FUNCTIONS]} | {"rangeop"}
    with warnings.catch_warnings(action="ignore"):
        for module in pkgutil.iter_modules(node_tests.__path__):
            if plain(module.name) in wanted:
                importlib.import_module(f"{node_tests.__name__}.{module.name}")
    return [case for case in node_tests._NodeTestCases if is_in_scope(case.model.graph)]


def is_in_scope(graph):
    has_our_types = all(each.type.tensor_type.elem_type in TYPES for each in [*graph.input, *graph.output])
    return has_our_types and all(node.op_type in CONVERTERS for node in graph.node)


def as_array(data):
    return onnx.numpy_helper.to_array(data) if isinstance(data, onnx.TensorProto) else np.asarray(data)


def axes_of(graph):
    positions = ((node, AXES_INPUTS.get(node.op_type, "Reduce" in node.op_type)) for node in graph.node)
    return {node.input[position] for node, position in positions if 0 < position < len(node.input)}


def prepared(case, form):
    """Gives the model, with its axes as constants, and its other inputs."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    ((inputs, _),) = case.data_sets
    feeds = {each.name: as_array(data) for each, data in zip(model.graph.input, inputs, strict=True)}
    if form == "constant inputs":
        constants = set(feeds)
    elif form == "constant settings":
        constants = set(list(feeds)[1:])
    else:
        constants = axes_of(model.graph) & set(feeds)
    for name in constants:
        model.graph.initializer.append(onnx.numpy_helper.from_array(feeds.pop(name), name))
    if form == "unknown lengths" and feeds:
        for dim in model.graph.input[0].type.tensor_type.shape.dim:
            dim.Clear()
    return model, feeds


CASES = load_cases()


def fault_in(case, results, outputs):
    for result, expected in zip(results, map(as_array, outputs), strict=True):
        if (result.dtype, result.shape) != (expected.dtype, expected.shape):
            return f"{result.dtype} {result.shape}; expected {expected.dtype} {expected.shape}"
        if "float" in result.dtype.name:
            # As in ONNX's runner, bfloat16 may be two of its steps off.
            rtol = max(case.rtol, 2**-6 if result.dtype.name == "bfloat16" else 0)
            is_right = np.isclose(
                result.astype(float), expected.astype(float), rtol, case.atol, equal_nan=True
            )
        else:
            is_right = result == expected
        if not is_right.all():
            return f"{result[~is_right][:3]}; expected {expected[~is_right][:3]}"
    return None


def test_every_op_has_cases():
    assert {case.model.graph.node[0].op_type for case in CASES if len(case.model.graph.node) == 1} == set(
        CONVERTERS
    )


def outputs_of(case):
    """These expansions expect what the whole op gives, but their ReduceSum rounds 1 + 3e-8 to 1."""
    if re.fullmatch("test_logsoftmax_small_log_probability_.*_expanded.*", case.name):
        model, feeds = prepared(case, "as given")
        return ReferenceEvaluator(model).run(None, feeds)
    ((_, outputs),) = case.data_sets
    return outputs


@pytest.mark.parametrize("form", ["as given", "unknown lengths", "constant settings", "constant inputs"])
def test_none_is_wrong_and_few_are_refused(form):
    refused, wrong = [], []
    for case in CASES:
        model, feeds = prepared(case, form)
        try:
            graph = tadpole.Graph.from_onnx(model)
        except ValueError as error:
            assert re.search(r"\(\w+\): \w", str(error)), f"{case.name} is refused with no reason: {error}"
            refused.append(f"{case.name}: {str(error).splitlines()[1].strip()}")
            continue
        if fault := fault_in(case, graph.run(feeds), outputs_of(case)):
            wrong.append(f"{case.name}: {fault}")
    print(f"{form}: {len(refused)} of {len(CASES)} are refused", *refused, sep="\n")
    assert not wrong
    assert len(refused) <= 0.03 * len(CASES)
