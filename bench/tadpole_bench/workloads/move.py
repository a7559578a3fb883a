"""The workloads that move data by index: gather, scatter, pad and slice."""

import math
from typing import Any, Literal

import numpy as np
import tadpole

from ..case import Array, Case, Graph, Program, Spelling
from .data import Source, Workload, scaled

BORDER = 3
XLA_UNCHECKED = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


def images(source: Source, scale: float) -> Array:
    return source.normal(scaled(32, scale), 3, 224, 224)


def gather(source: Source, shape: tuple[int, int], count: int, axis: int) -> Case:
    def expand_then_gather(_: Any, x: Any, at: Any) -> Any:
        return x.gather(axis, at.unsqueeze(1 - axis).expand(result_shape))

    x, at = source.normal(*shape), source.integers(shape[axis], count)
    result_shape = (*shape[:axis], count, *shape[axis + 1 :])
    before = (slice(None),) * axis
    rows_only = [Spelling("embedding", lambda lib, x, at: lib.embedding(x, at))] if axis == 0 else []
    return Case(
        inputs={"x": x, "at": at},
        tadpole=lambda x, at: tadpole.gather(x, at, axis=axis),
        expected=source.host_only(lambda: [x.take(at, axis)]),
        bytes_read=at.nbytes + math.prod(result_shape) * x.itemsize,
        numpy=[
            Spelling("take", lambda _, x, at: x.take(at, axis)),
            Spelling("take, unchecked", lambda _, x, at: x.take(at, axis, mode="wrap")),
        ],
        torch=[
            Spelling("index_select", lambda _, x, at: x.index_select(axis, at)),
            Spelling("x[at]", lambda _, x, at: x[at] if axis == 0 else x[:, at]),
            Spelling("expand, gather", expand_then_gather),
            *rows_only,
        ],
        onnx=[Graph("Gather", f"out0 = Gather<axis = {axis}>(x, at)")],
        xla=[
            Program("take", lambda _, x, at: x.take(at, axis, mode="clip")),
            Program("get, unchecked", lambda _, x, at: x.at[*before, at].get(**XLA_UNCHECKED)),
        ],
    )


def flat_positions(x: Array, columns: Array) -> Array:
    return columns + np.arange(0, x.size, x.shape[1])[:, None]


def gather_elements(source: Source, scale: float) -> Case:
    x = source.normal(scaled(2048, scale), 1024)
    at = source.integers(x.shape[1], *x.shape)
    return Case(
        inputs={"x": x, "at": at},
        tadpole=lambda x, at: tadpole.gather_elements(x, at, axis=1),
        expected=source.host_only(lambda: [np.take_along_axis(x, at, 1)]),
        numpy=[
            Spelling("take_along_axis", lambda lib, x, at: lib.take_along_axis(x, at, 1)),
            Spelling("flat take", lambda _, x, at: x.take(flat_positions(x, at), mode="wrap")),
        ],
        torch=[Spelling("gather", lambda _, x, at: x.gather(1, at))],
        onnx=[Graph("GatherElements", "out0 = GatherElements<axis = 1>(x, at)")],
        xla=[
            Program("take_along_axis", lambda jax, x, at: jax.numpy.take_along_axis(x, at, 1, mode="clip")),
            Program(
                "vmap of get, unchecked",
                lambda jax, x, at: jax.vmap(lambda row, places: row.at[places].get(**XLA_UNCHECKED))(x, at),
            ),
            Program("flat get", lambda _, x, at: x.ravel().at[flat_positions(x, at)].get(**XLA_UNCHECKED)),
        ],
    )


def scatter_elements(source: Source, scale: float) -> Case:
    def copy_then_put(lib: Any, x: Any, at: Any, updates: Any) -> Any:
        result = x.copy()
        lib.put_along_axis(result, at, updates, 1)
        return result

    def copy_then_assign(_: Any, x: Any, at: Any, updates: Any) -> Any:
        result = x.copy()
        result.ravel()[flat_positions(x, at)] = updates
        return result

    def xla_set(x: Any, at: Any, updates: Any) -> Any:
        return x.at[at].set(updates, unique_indices=True, **XLA_UNCHECKED)

    def xla_flat_set(_: Any, x: Any, at: Any, updates: Any) -> Any:
        return xla_set(x.ravel(), flat_positions(x, at), updates).reshape(x.shape)

    x, updates = source.normal(scaled(2048, scale), 1024), source.normal(scaled(2048, scale), 256)
    # Distinct within a row, because the peers do not say which duplicate wins.
    at = source.distinct(x.shape[1], *updates.shape)
    return Case(
        inputs={"x": x, "at": at, "updates": updates},
        tadpole=lambda x, at, updates: tadpole.scatter_elements(x, at, updates, axis=1),
        expected=source.host_only(lambda: [copy_then_put(np, x, at, updates)]),
        numpy=[Spelling("put_along_axis", copy_then_put), Spelling("flat assign", copy_then_assign)],
        torch=[Spelling("scatter", lambda _, x, at, updates: x.scatter(1, at, updates))],
        onnx=[Graph("ScatterElements", "out0 = ScatterElements<axis = 1>(x, at, updates)")],
        xla=[
            Program("vmap of set", lambda jax, *inputs: jax.vmap(xla_set)(*inputs)),
            Program("flat set", xla_flat_set),
        ],
    )


def scatter_add_rows(source: Source, scale: float) -> Case:
    def add_at(lib: Any, x: Any, at: Any, updates: Any) -> Any:
        result = x.copy()
        lib.add.at(result, at, updates)
        return result

    def flat_add_at(lib: Any, x: Any, at: Any, updates: Any) -> Any:
        result, pairs = x.copy().view(lib.complex64), updates.view(lib.complex64)
        flat = at[:, None] * pairs.shape[1] + lib.arange(pairs.shape[1])
        lib.add.at(result.ravel(), flat.ravel(), pairs.ravel())
        return result.view(x.dtype)

    def expand_then_scatter(_: Any, x: Any, at: Any, updates: Any) -> Any:
        return x.scatter_add(0, at[:, None].expand_as(updates), updates)

    def index_put(_: Any, x: Any, at: Any, updates: Any) -> Any:
        return x.index_put((at,), updates, accumulate=True)

    x, updates = source.addends(scaled(20_000, scale), 64), source.addends(scaled(200_000, scale), 64)
    at = source.integers(len(x), len(updates))
    expected = source.host_only(lambda: [add_at(np, x, at, updates)])
    return Case(
        inputs={"x": x, "at": at, "updates": updates},
        tadpole=tadpole.scatter_add,
        expected=expected,
        accepts_from_peer=lambda outputs: np.allclose(outputs[0], expected[0], rtol=0, atol=1e-4),
        numpy=[Spelling("add.at", add_at), Spelling("flat add.at", flat_add_at)],
        torch=[
            Spelling("index_add", lambda _, x, at, updates: x.index_add(0, at, updates)),
            Spelling("expand, scatter_add", expand_then_scatter),
            Spelling("index_put", index_put),
        ],
        onnx=source.host_only(
            lambda: [
                Graph(
                    "ScatterND",
                    'out0 = ScatterND<reduction = "add">(x, at, updates)',
                    inputs={"x": x, "at": at[:, None], "updates": updates},
                    may_race=True,
                ),
                Graph(
                    "ScatterElements",
                    'out0 = ScatterElements<reduction = "add">(x, at, updates)',
                    inputs={"x": x, "at": at[:, None].repeat(x.shape[1], 1), "updates": updates},
                ),
            ]
        ),
        xla=[Program("add, unchecked", lambda _, x, at, updates: x.at[at].add(updates, **XLA_UNCHECKED))],
    )


def pad_images(source: Source, scale: float, mode: Literal["constant", "reflect"]) -> Case:
    def pad_by_hand(lib: Any, x: Any, _: Any) -> Any:
        result = lib.empty(result_shape, dtype=x.dtype, device=x.device)
        result[..., BORDER:-BORDER, BORDER:-BORDER] = x
        for view in (result.swapaxes(-1, -2), result):
            for i in range(1, BORDER + 1):
                view[..., BORDER - i, :] = 0 if mode == "constant" else view[..., BORDER + i, :]
                view[..., i - BORDER - 1, :] = 0 if mode == "constant" else view[..., -i - BORDER - 1, :]
        return result

    x, paddings = images(source, scale), np.array([[0, 0], [0, 0], [BORDER, BORDER], [BORDER, BORDER]])
    result_shape = (*x.shape[:2], *(side + 2 * BORDER for side in x.shape[2:]))

    def xla_gather(_: Any, x: Any, __: Any) -> Any:
        rows, columns = (np.pad(np.arange(side), BORDER, "reflect") for side in x.shape[2:])
        return x.at[..., rows, :].get(**XLA_UNCHECKED).at[..., columns].get(**XLA_UNCHECKED)

    def xla_pad_then_set(jax: Any, x: Any, _: Any) -> Any:
        result = jax.numpy.pad(x, paddings)
        result = result.at[..., BORDER:-BORDER, :BORDER].set(x[..., BORDER:0:-1])
        result = result.at[..., BORDER:-BORDER, -BORDER:].set(x[..., -2 : -BORDER - 2 : -1])
        result = result.at[..., :BORDER, :].set(result[..., 2 * BORDER : BORDER : -1, :])
        return result.at[..., -BORDER:, :].set(result[..., -BORDER - 2 : -2 * BORDER - 2 : -1, :])

    reflections = [Program("gather", xla_gather), Program("pad, set", xla_pad_then_set)]
    by_hand = Spelling("empty, assign", pad_by_hand)
    return Case(
        inputs={"x": x, "paddings": paddings},
        tadpole=lambda x, paddings: tadpole.pad(x, paddings, mode=mode),
        expected=source.host_only(lambda: [np.pad(x, paddings, mode)]),
        numpy=[Spelling("pad", lambda lib, x, paddings: lib.pad(x, paddings, mode)), by_hand],
        torch=[Spelling("pad", lambda lib, x, _: lib.nn.functional.pad(x, [BORDER] * 4, mode)), by_hand],
        onnx=[
            Graph("Pad", f'out0 = Pad<mode = "{mode}">(x, pads)', inputs={"x": x, "pads": paddings.T.ravel()})
        ],
        xla=[
            Program("pad", lambda jax, x, _: jax.numpy.pad(x, paddings, mode)),
            *(reflections if mode == "reflect" else []),
        ],
    )


def slice_step2(source: Source, scale: float) -> Case:
    x = images(source, scale)
    begin, end, steps = [0, 0, 0, 0], list(x.shape), [1, 1, 2, 2]
    bounds = {"begin": begin, "end": end, "axes": range(x.ndim), "steps": steps}
    return Case(
        inputs={"x": x},
        tadpole=lambda x: tadpole.strided_slice(x, begin=begin, end=end, strides=steps),
        expected=source.host_only(lambda: [x[..., ::2, ::2].copy()]),
        bytes_read=x.nbytes // 2,  # every other row
        numpy=[Spelling("slice, copy", lambda _, x: x[..., ::2, ::2].copy())],
        torch=[Spelling("slice, contiguous", lambda _, x: x[..., ::2, ::2].contiguous())],
        onnx=[
            Graph(
                "Slice",
                "out0 = Slice(x, begin, end, axes, steps)",
                inputs={"x": x} | {name: np.array(values) for name, values in bounds.items()},
            )
        ],
        xla=[Program("slice", lambda jax, x: jax.lax.slice(x, begin, end, steps))],
    )


WORKLOADS: dict[str, Workload] = {
    "gather_embedding": lambda source, scale: gather(
        source, (scaled(50257, scale), 768), scaled(8192, scale), axis=0
    ),
    "gather_columns": lambda source, scale: gather(source, (scaled(2048, scale), 2048), count=512, axis=1),
    "gather_elements": gather_elements,
    "scatter_elements": scatter_elements,
    "scatter_add_rows": scatter_add_rows,
    "pad_constant": lambda source, scale: pad_images(source, scale, "constant"),
    "pad_reflect": lambda source, scale: pad_images(source, scale, "reflect"),
    "slice_step2": slice_step2,
}
