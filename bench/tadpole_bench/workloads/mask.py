"""The mask workloads: where, select, nonzero and boolean_mask."""

from dataclasses import replace
from typing import Any

import numpy as np
import tadpole

from ..case import Array, Case, Graph, Program, Spelling
from .data import Source, Workload, scaled

WHERE = Spelling("where", lambda lib, cond, x, y: lib.where(cond, x, y))
ONNX_WHERE = Graph("Where", "out0 = Where(cond, x, y)")
XLA_WHERE = Program("where", lambda jax, cond, x, y: jax.numpy.where(cond, x, y))


def xor_blend(lib: Any, cond: Any, x: Any, y: Any) -> Any:
    """An exact `where` without branches, which beats the real one where that mispredicts."""
    bits = {1: lib.uint8, 4: lib.int32}[x.itemsize]
    result = x.view(bits) ^ y.view(bits)
    result *= cond.view(lib.uint8)
    result ^= y.view(bits)
    return result.view(x.dtype)


XOR_BLEND = Spelling("xor blend", xor_blend)


def onnx_xor_blend(cond: Array, x: Array, y: Array) -> Graph:
    bits, onnx_code = {1: ("uint8", 2), 4: ("int32", 6)}[x.itemsize]
    return Graph(
        "xor blend",
        f"ones = Cast<to = {onnx_code}>(cond) difference = BitwiseXor(x, y) "
        "chosen = Mul(difference, ones) out0 = BitwiseXor(chosen, y)",
        lambda outputs: [outputs[0].view(x.dtype)],
        inputs={"cond": cond, "x": x.view(bits), "y": y.view(bits)},
        output_dtype=bits,
    )


def where_case(source: Source, cond: Array, x: Array, y: Array) -> Case:
    return Case(
        inputs={"cond": cond, "x": x, "y": y},
        tadpole=tadpole.where,
        expected=source.host_only(lambda: [np.where(cond, x, y)]),
        numpy=[WHERE, XOR_BLEND],
        torch=[WHERE, XOR_BLEND],
        onnx=source.host_only(
            lambda: [ONNX_WHERE, onnx_xor_blend(cond, x, y)] if x.dtype == y.dtype else [ONNX_WHERE]
        ),
        xla=[XLA_WHERE],
    )


def where_flat(source: Source, size: int) -> Case:
    return where_case(source, source.mask(size), source.normal(size), source.normal(size))


def where_attention(source: Source, scale: float) -> Case:
    def copy_then_fill(lib: Any, cond: Any, x: Any, y: Any) -> Any:
        result = x.copy()
        lib.copyto(result, y, where=~cond)
        return result

    scores = source.normal(scaled(2, scale), 12, 512, 512)
    causal, fill = source.constant(np.tri(512, dtype=bool)), source.constant(np.array(-np.inf, np.float32))
    case = where_case(source, causal, scores, fill)
    return replace(
        case,
        numpy=[*case.numpy, Spelling("copy, copyto", copy_then_fill)],
        torch=[*case.torch, Spelling("masked_fill", lambda _, cond, x, y: x.masked_fill(~cond, y))],
    )


def where_transposed(source: Source, side: int) -> Case:
    def transpose_then_where(jax: Any, cond: Any, x: Any, y: Any) -> Any:
        return jax.numpy.where(cond, jax.lax.optimization_barrier(x.T), y)

    stored = source.normal(side, side)
    case = where_case(source, source.mask(side, side), stored.T, source.normal(side, side))
    as_stored = {**case.inputs, "x": stored}
    return replace(
        case,
        numpy=[
            *case.numpy,
            Spelling("copy, xor blend", lambda lib, cond, x, y: xor_blend(lib, cond, x.copy(), y)),
        ],
        torch=[
            *case.torch,
            Spelling("contiguous, where", lambda lib, cond, x, y: lib.where(cond, x.contiguous(), y)),
            Spelling(
                "contiguous, xor blend", lambda lib, cond, x, y: xor_blend(lib, cond, x.contiguous(), y)
            ),
        ],
        onnx=[Graph("Transpose, Where", "t = Transpose(x) out0 = Where(cond, t, y)", inputs=as_stored)],
        xla=[
            Program("where", lambda jax, cond, x, y: jax.numpy.where(cond, x.T, y), inputs=as_stored),
            Program("transpose, barrier, where", transpose_then_where, inputs=as_stored),
        ],
    )


def where_u8(source: Source, size: int) -> Case:
    x, y = (source.integers(256, size, dtype="uint8") for _ in range(2))
    return where_case(source, source.mask(size), x, y)


def where_mixed(source: Source, size: int) -> Case:
    return replace(
        where_case(source, source.mask(size), source.half(source.normal(size)), source.normal(size)),
        numpy=[
            WHERE,
            Spelling("astype, xor blend", lambda lib, cond, x, y: xor_blend(lib, cond, x.astype(y.dtype), y)),
        ],
        torch=[
            WHERE,
            Spelling("float, xor blend", lambda lib, cond, x, y: xor_blend(lib, cond, x.float(), y)),
        ],
        onnx=[Graph("Cast, Where", "wide = Cast<to = 1>(x) out0 = Where(cond, wide, y)")],
    )


def select_rows(source: Source, rows: int, width: int) -> Case:
    def where_on_whole_rows(lib: Any, cond: Any, x: Any, y: Any) -> Any:
        row = f"V{width * x.itemsize}"
        return lib.where(cond[:, None], x.view(row), y.view(row)).view(x.dtype)

    def where_on_complex(lib: Any, cond: Any, x: Any, y: Any) -> Any:
        return lib.where(cond[:, None], x.view(lib.complex128), y.view(lib.complex128)).view(x.dtype)

    def copy_then_assign(lib: Any, cond: Any, x: Any, y: Any) -> Any:
        result, chosen = y.copy(), lib.flatnonzero(cond)
        result[chosen] = x.take(chosen, axis=0)
        return result

    def index_copy(_: Any, cond: Any, x: Any, y: Any) -> Any:
        chosen = cond.nonzero().view(-1)
        return y.index_copy(0, chosen, x.index_select(0, chosen))

    cond, x, y = source.mask(rows), source.normal(rows, width), source.normal(rows, width)
    common = [
        Spelling("where", lambda lib, cond, x, y: lib.where(cond[:, None], x, y)),
        Spelling("where on complex128 views", where_on_complex),
        Spelling("xor blend", lambda lib, cond, x, y: xor_blend(lib, cond[:, None], x, y)),
    ]
    return Case(
        inputs={"cond": cond, "x": x, "y": y},
        tadpole=tadpole.select,
        expected=source.host_only(lambda: [np.where(cond[:, None], x, y)]),
        bytes_read=cond.nbytes + x.nbytes,  # one side of each row
        numpy=[
            *common,
            Spelling("where on row-sized views", where_on_whole_rows),
            Spelling("copy, take, assign", copy_then_assign),
        ],
        torch=[*common, Spelling("index_select, index_copy", index_copy)],
        onnx=source.host_only(
            lambda: [
                replace(ONNX_WHERE, inputs={"cond": cond[:, None], "x": x, "y": y}),
                onnx_xor_blend(cond[:, None], x, y),
            ]
        ),
        xla=[Program("where", lambda jax, cond, x, y: jax.numpy.where(cond[:, None], x, y))],
    )


def xla_compress(jax: Any, x: Any, keep: Any, count: int) -> Any:
    places = jax.numpy.where(keep, keep.cumsum(dtype="int32") - 1, count)
    return jax.numpy.zeros(count, x.dtype).at[places].set(x, mode="drop", wrap_negative_indices=False)


def nonzero(source: Source, height: int, density: float) -> Case:
    def stack_columns(columns: list[Array]) -> list[Array]:
        return [np.stack(columns, axis=1)]

    def flat_then_divide(lib: Any, x: Any) -> Any:
        flat = lib.flatnonzero(x)
        rows = flat // x.shape[1]  # unlike divmod, this is vectorised
        flat -= rows * x.shape[1]
        return rows, flat

    def scatter_then_divide(jax: Any, x: Any) -> Any:
        flat = xla_compress(jax, jax.numpy.arange(x.size, dtype="uint32"), x.ravel(), len(expected[0]))
        return [part.astype("int64") for part in divmod(flat, x.shape[1])]

    x = source.mask(height, 2048, density=density)
    expected = source.host_only(lambda: [np.argwhere(x)])
    return Case(
        inputs={"x": x},
        tadpole=tadpole.nonzero,
        expected=expected,
        numpy=[
            Spelling("nonzero", lambda lib, x: lib.nonzero(x), stack_columns),
            Spelling(
                "flatnonzero, unravel_index",
                lambda lib, x: lib.unravel_index(lib.flatnonzero(x), x.shape),
                stack_columns,
            ),
            Spelling("flatnonzero, floor_divide", flat_then_divide, stack_columns),
        ],
        torch=[Spelling("nonzero", lambda lib, x: lib.nonzero(x))],
        onnx=[Graph("NonZero", "out0 = NonZero(x)", lambda outputs: [outputs[0].T])],
        xla=[
            Program("nonzero", lambda _, x: x.nonzero(size=len(expected[0])), stack_columns),
            Program("cumsum, scatter, divmod", scatter_then_divide, stack_columns),
        ],
    )


def boolean_mask(source: Source, size: int) -> Case:
    x, keep = source.normal(size), source.mask(size)
    expected = source.host_only(lambda: [x[keep]])
    index = Spelling("x[mask]", lambda _, x, keep: x[keep])
    return Case(
        inputs={"x": x, "keep": keep},
        tadpole=tadpole.boolean_mask,
        expected=expected,
        numpy=[
            index,
            Spelling("compress", lambda lib, x, keep: lib.compress(keep, x)),
            Spelling("x[flatnonzero]", lambda lib, x, keep: x[lib.flatnonzero(keep)]),
            Spelling("flatnonzero, take", lambda lib, x, keep: x.take(lib.flatnonzero(keep), mode="wrap")),
        ],
        torch=[
            index,
            Spelling("masked_select", lambda _, x, keep: x.masked_select(keep)),
            Spelling("nonzero, index_select", lambda _, x, keep: x.index_select(0, keep.nonzero().view(-1))),
        ],
        onnx=[
            Graph("Compress", "out0 = Compress(x, keep)"),
            Graph(
                "NonZero, Gather", "at = NonZero(keep) out0 = Gather(x, at)", lambda outputs: [outputs[0][0]]
            ),
        ],
        xla=[
            Program("x[nonzero]", lambda _, x, keep: x[keep.nonzero(size=len(expected[0]))]),
            Program("cumsum, scatter", lambda jax, x, keep: xla_compress(jax, x, keep, len(expected[0]))),
        ],
    )


WORKLOADS: dict[str, Workload] = {
    "where_64k": lambda source, scale: where_flat(source, scaled(2**16, scale)),
    "where_16m": lambda source, scale: where_flat(source, scaled(2**24, scale)),
    "where_attention": where_attention,
    "where_transposed": lambda source, scale: where_transposed(source, 64 * scaled(32, scale**0.5)),
    "where_u8": lambda source, scale: where_u8(source, scaled(2**22, scale)),
    "where_mixed": lambda source, scale: where_mixed(source, scaled(2**22, scale)),
    "select_rows": lambda source, scale: select_rows(source, scaled(8192, scale), 768),
    "select_narrow": lambda source, scale: select_rows(source, scaled(2**20, scale), 4),
    "nonzero_sparse": lambda source, scale: nonzero(source, scaled(2048, scale), density=0.01),
    "nonzero_dense": lambda source, scale: nonzero(source, scaled(2048, scale), density=0.5),
    "boolean_mask": lambda source, scale: boolean_mask(source, scaled(2**22, scale)),
}
