"""The top_k workloads. Everyone gives the values, largest first, and their indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tadpole

from ..case import Array, Case, Graph, Program, Spelling
from .data import Source, Workload, scaled


def numpy_spellings(k: int) -> list[Spelling]:
    """These rank along the last axis."""

    def with_values(x: Array, at: Array) -> tuple[Array, Array]:
        return np.take_along_axis(x, at, 1), at

    def partition_then_sort(lib: Any, x: Any) -> Any:
        values, at = with_values(x, lib.argpartition(x, -k, 1)[:, -k:])
        order = values.argsort(1)[:, ::-1]
        return lib.take_along_axis(values, order, 1), lib.take_along_axis(at, order, 1)

    return [
        Spelling("argpartition, argsort", partition_then_sort),
        Spelling("argsort", lambda _, x: with_values(x, x.argsort(1)[:, : -k - 1 : -1])),
    ]


def on_transpose(spelling: Spelling) -> Spelling:
    def run(lib: Any, x: Any) -> Any:
        return spelling.run(lib, x.T.copy() if lib is np else x.T.contiguous())

    return Spelling(f"transpose, {spelling.name}", run, transpose_each)


def transpose_each(outputs: list[Array]) -> list[Array]:
    return [output.T for output in outputs]


def top_k(source: Source, x: Array, k: int, axis: int = 1) -> Case:
    def any_tie_order(outputs: Sequence[Array]) -> bool:
        (their_values, their_indices), values = outputs, expected[0]
        return (
            np.array_equal(their_values, values)
            and np.array_equal(np.take_along_axis(x, their_indices, axis), values)
            and bool(np.diff(np.sort(their_indices, axis), axis=axis).all())
        )

    def by_stable_sort() -> list[Array]:
        indices = np.argsort(-x, axis, kind="stable").take(range(k), axis)
        return [np.take_along_axis(x, indices, axis), indices]

    def xla_top_k(jax: Any, x: Any) -> Any:
        values, indices = jax.lax.top_k(x.T if axis == 0 else x, k)
        return values, indices.astype("int64")

    expected = source.host_only(by_stable_sort)
    constant_k = f"k = Constant<value_ints = [{k}]>()"
    numpy = numpy_spellings(k)
    torch = [Spelling("topk", lambda _, x: x.topk(k, axis))]
    onnx = [Graph("TopK", f"{constant_k} out0, out1 = TopK<axis = {axis}>(x, k)")]
    if axis == 0:
        numpy = [on_transpose(spelling) for spelling in numpy]
        torch.append(on_transpose(Spelling("topk", lambda _, x: x.topk(k))))
        onnx.append(
            Graph("Transpose, TopK", f"{constant_k} t = Transpose(x) out0, out1 = TopK(t, k)", transpose_each)
        )
    return Case(
        inputs={"x": x},
        tadpole=lambda x: tadpole.top_k(x, k, axis=axis),
        expected=expected,
        accepts_from_peer=any_tie_order,
        numpy=numpy,
        torch=torch,
        onnx=onnx,
        xla=[
            Program("transpose, top_k", xla_top_k, transpose_each)
            if axis == 0
            else Program("top_k", xla_top_k)
        ],
    )


WORKLOADS: dict[str, Workload] = {
    "top_k_logits": lambda source, scale: top_k(source, source.normal(scaled(32, scale), 128256), k=50),
    "top_k_one_row": lambda source, scale: top_k(source, source.normal(1, scaled(2**22, scale)), k=100),
    "top_k_router": lambda source, scale: top_k(source, source.normal(scaled(16384, scale), 64), k=8),
    "top_k_large_k": lambda source, scale: top_k(source, source.normal(scaled(16, scale), 100_000), k=2048),
    "top_k_axis0": lambda source, scale: top_k(
        source, source.normal(4096, scaled(1024, scale)), k=10, axis=0
    ),
    "top_k_ascending": lambda source, scale: top_k(
        source, source.sort(source.normal(scaled(32, scale), 128256)), k=50
    ),
}
