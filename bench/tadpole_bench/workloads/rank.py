"""The argmax, hardmax and onehot workloads."""

from typing import Any

import numpy as np
import tadpole

from ..case import Case, Graph, Spelling
from .data import Source, Workload, scaled

ROWS = 4096
CLASSES = 1000


def zeros_then_assign(lib: Any, at: Any) -> Any:
    result = lib.zeros((len(at), CLASSES), dtype=lib.float32, device=at.device)
    result[lib.arange(len(at), device=at.device), at] = 1
    return result


def zeros_then_scatter(lib: Any, at: Any) -> Any:
    return lib.zeros(len(at), CLASSES, device=at.device).scatter_(1, at[:, None], 1.0)


def argmax(source: Source, scale: float) -> Case:
    x = source.normal(scaled(ROWS, scale), CLASSES)
    plain = Spelling("argmax", lambda _, x: x.argmax(1))
    return Case(
        inputs={"x": x},
        tadpole=lambda x: tadpole.argmax(x, axis=1),
        expected=source.host_only(lambda: [x.argmax(1)]),
        numpy=[plain],
        torch=[plain, Spelling("max", lambda _, x: x.max(1).indices)],
        onnx=[
            Graph("ArgMax", "out0 = ArgMax<axis = 1, keepdims = 0>(x)"),
            Graph(
                "TopK",
                "k = Constant<value_ints = [1]>() best, out0 = TopK(x, k)",
                lambda outputs: [outputs[0][:, 0]],
            ),
        ],
    )


def hardmax(source: Source, scale: float) -> Case:
    x = source.normal(scaled(ROWS, scale), CLASSES)
    return Case(
        inputs={"x": x},
        tadpole=tadpole.hardmax,
        expected=source.host_only(lambda: [zeros_then_assign(np, x.argmax(1))]),
        numpy=[Spelling("argmax, zeros, assign", lambda lib, x: zeros_then_assign(lib, x.argmax(1)))],
        torch=[Spelling("max, zeros, scatter", lambda lib, x: zeros_then_scatter(lib, x.max(1).indices))],
        onnx=[Graph("Hardmax", "out0 = Hardmax(x)")],
    )


def onehot(source: Source, scale: float) -> Case:
    at = source.integers(CLASSES, scaled(ROWS, scale))
    return Case(
        inputs={"at": at},
        tadpole=lambda at: tadpole.onehot(at, depth=CLASSES),
        expected=source.host_only(lambda: [zeros_then_assign(np, at)]),
        numpy=[Spelling("zeros, assign", zeros_then_assign)],
        torch=[Spelling("zeros, scatter", zeros_then_scatter), Spelling("zeros, assign", zeros_then_assign)],
        onnx=[
            Graph(
                "OneHot",
                "out0 = OneHot(at, depth, values)",
                inputs={"at": at, "depth": np.array(CLASSES), "values": np.array([0, 1], np.float32)},
            )
        ],
    )


WORKLOADS: dict[str, Workload] = {"argmax": argmax, "hardmax": hardmax, "onehot": onehot}
