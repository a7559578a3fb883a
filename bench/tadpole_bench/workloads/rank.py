"""The argmax, hardmax and onehot workloads."""

from typing import Any

import numpy as np
import tadpole

from ..case import Case, Graph, Program, Spelling
from .data import Source, Workload, scaled

ROWS = 4096
CLASSES = 1000


def zeros_then_assign(lib: Any, at: Any) -> Any:
    result = lib.zeros((len(at), CLASSES), dtype=lib.float32, device=at.device)
    result[lib.arange(len(at), device=at.device), at] = 1
    return result


def zeros_then_scatter(lib: Any, at: Any) -> Any:
    return lib.zeros(len(at), CLASSES, device=at.device).scatter_(1, at[:, None], 1.0)


def xla_first_maximum(jax: Any, x: Any) -> Any:
    """Two plain reductions are vectorised, and argmax's one of pairs is not."""
    places = jax.numpy.arange(x.shape[1], dtype=x.dtype)
    return jax.numpy.where(x == x.max(1, keepdims=True), places, x.shape[1]).min(1).astype("int64")


XLA_ARGMAX = [
    Program("argmax", lambda _, x: x.argmax(1)),
    Program("top_k", lambda jax, x: jax.lax.top_k(x, 1)[1].ravel().astype("int64")),
    Program("max, where, min", xla_first_maximum),
]


def xla_one_hot(jax: Any, at: Any) -> Any:
    return jax.nn.one_hot(at.astype("int32"), CLASSES, dtype="float32")


def xla_zeros_then_set(jax: Any, at: Any) -> Any:
    return jax.numpy.zeros((len(at), CLASSES), "float32").at[jax.numpy.arange(len(at)), at].set(1)


def then_one_hot(find: Program) -> Program:
    return Program(f"{find.name}, one_hot", lambda jax, x: xla_one_hot(jax, find.run(jax, x)))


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
        xla=XLA_ARGMAX,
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
        xla=[then_one_hot(program) for program in XLA_ARGMAX],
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
        xla=[Program("one_hot", xla_one_hot), Program("zeros, set", xla_zeros_then_set)],
    )


WORKLOADS: dict[str, Workload] = {"argmax": argmax, "hardmax": hardmax, "onehot": onehot}
