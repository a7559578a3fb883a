"""The corners in which an ONNX op differs from Tadpole's, or which ONNX's own tests leave out."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx_models import declare, model_of
from tadpole import Graph

MAX, MIN = 2**63 - 1, -(2**63)
INF, NAN = np.inf, np.nan


def f32(elements):
    return np.array(elements, np.float32)


def i64(elements):
    return np.array(elements, np.int64)


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def check(body, *expected, opset=21, axes=None, **arrays):
    """Runs it with each subset of its inputs as constants, and with fixed and with unknown lengths of x."""
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    outputs = body.splitlines()[-1].split("=")[0].replace(",", " ")
    for *is_constant, is_fixed in itertools.product([False, True], repeat=len(arrays) + 1):
        constants = {name: arrays[name] for name in itertools.compress(arrays, is_constant)}
        feeds = {name: array for name, array in arrays.items() if name not in constants}
        model = model_of(
            body, "", outputs, opset, **constants, **({} if axes is None else {"axes": i64(axes)})
        )
        for name, array in feeds.items():
            declare(model, name, array, array.shape if is_fixed or name != "x" else [None] * array.ndim)
        # The Shape of each result shows whether the importer took a wrong length for certain.
        for name in outputs.split():
            model.graph.node.add(op_type="Shape", input=[name], output=[f"{name} shape"])
            model.graph.output.add(name=f"{name} shape")
        results = Graph.from_onnx(model).run(feeds)
        for result, wanted in zip(results, [*expected, *(i64(each.shape) for each in expected)], strict=True):
            np.testing.assert_array_equal(result, wanted, f"constants: {list(constants)}", strict=True)


@pytest.mark.parametrize(
    ("start", "end", "step", "taken"),
    [
        (0, MAX, 1, [0, 1, 2, 3]),
        (MIN, MAX, MAX, [0]),
        (MAX, MIN, -1, [3, 2, 1, 0]),
        (MAX, MIN, MIN, [3]),
        (-1, -1, -1, []),
        (-2, 0, -1, [2, 1]),
        (-9, MIN, -1, [0]),
        (MIN, -9, -2, [0]),
        (-9, 0, -1, []),
        (3, MAX, -1, []),
        (1, 100, 2, [1, 3]),
    ],
)
def test_slice_clamps_as_onnx_does(start, end, step, taken):
    x = counting(2, 4)
    check("y = Slice(x, s, e, axes, d)", x[:, taken], x=x, s=[start], e=[end], d=[step], axes=[-1])


def test_slice_of_an_empty_axis_of_axes_out_of_order_and_by_int32():
    check("y = Slice(x, s, e, axes, d)", counting(0), x=counting(0), s=[-3], e=[MIN], d=[-1], axes=[0])
    x = counting(3, 2, 4)
    check("y = Slice(x, s, e, axes)", x[1:, :, :-1], x=x, s=[0, 1], e=[-1, 9], axes=[2, 0])
    check("y = Slice(x, s, e)", x[1:2], x=x, s=np.int32([1]), e=np.int32([-1]))


def test_reshape_copies_a_zero_unless_it_is_allowed():
    check("y = Reshape(x, s)", counting(2, 12), x=counting(2, 3, 4), s=[0, -1])
    check("y = Reshape(x, s)", counting(4, 3, 2), x=counting(2, 3, 4), s=[-1, 0, 2])
    check("y = Reshape(x, s)", counting(0, 3, 5), x=counting(0, 3), s=[0, 0, 5])
    check("y = Reshape<allowzero=1>(x, s)", counting(3, 0), x=counting(0, 3), s=[3, 0])
    check("y = Reshape(x, s)", f32(0), x=counting(1, 1), s=i64([]))


def test_reshape_copies_a_zero_that_is_a_length():
    body = "n = Shape<start=1>(x)\n s = Concat<axis=0>(n, rest)\n y = Reshape(x, s)"
    check(body, counting(4, 0), x=counting(4, 0), rest=[-1])
    check(body, counting(3, 4), x=counting(4, 3), rest=[-1])


def test_flatten_squeeze_and_unsqueeze():
    for axis, shape in (0, (1, 0)), (1, (2, 0)), (2, (0, 4)), (3, (0, 1)), (-1, (0, 4)):
        check(f"y = Flatten<axis={axis}>(x)", counting(*shape), x=counting(2, 0, 4))
    check("y = Squeeze(x, axes)", counting(2, 0), x=counting(1, 2, 0, 1), axes=[-1, 0])
    check("y = Squeeze<axes=[0]>(x)", counting(2), x=counting(1, 2), opset=11)
    check("y = Unsqueeze(x, axes)", counting(1, 0, 3, 1), x=counting(0, 3), axes=[-1, 0])


def test_a_squeezed_length_is_checked_at_the_run():
    graph = Graph.from_onnx(model_of("y = Squeeze(x, axes)", "float[n, m] x", axes=[0]))
    with pytest.raises(ValueError, match="cannot hold"):
        graph.run({"x": counting(2, 3)})


def test_expand_broadcasts_both_ways():
    x = counting(3, 1)
    check("y = Expand(x, s)", np.broadcast_to(x, (2, 3, 4)), x=x, s=[2, 1, 4])
    check("y = Expand(x, s)", x, x=x, s=[1])
    check("y = Expand(x, s)", counting(3, 0), x=x, s=[0])
    check("y = Expand(x, s)", counting(0, 2), x=counting(0, 1), s=[1, 2])


@pytest.mark.parametrize("repeats", [[1, 1, 1], [1, 4, 1], [2, 3, 1], [2, 1, 2], [0, 2, 1]])
def test_tile(repeats):
    check("y = Tile(x, r)", np.tile(counting(2, 1, 3), repeats), x=counting(2, 1, 3), r=repeats)


def test_shape_size_and_constant_of_shape():
    for start, end in (1, -1), (-9, 9), (2, 1), (5, 9):
        check(f"y = Shape<start={start}, end={end}>(x)", i64([2, 3, 4][start:end]), x=counting(2, 3, 4))
    check("y = Size(x)", i64(24), x=counting(2, 3, 4))
    check("y = ConstantOfShape(s)", f32(0), s=i64([]))
    check("y = ConstantOfShape<value=int8[1] {-3}>(s)", np.full((100, 70), -3, np.int8), s=[100, 70])


def test_split():
    x = counting(2, 7)
    check("a, b, c = Split<axis=-1, num_outputs=3>(x)", x[:, :3], x[:, 3:6], x[:, 6:], x=x)
    check("a, b, c = Split<num_outputs=3>(x)", x[:1], x[1:], x[2:], x=x)
    check("a, b, c = Split<axis=1>(x, s)", x[:, :0], x[:, :5], x[:, 5:], x=x, s=[0, 5, 2])
    check("a, b = Split<axis=1, split=[3, 4]>(x)", x[:, :3], x[:, 3:], x=x, opset=11)


def test_range():
    check("y = Range(a, b, c)", i64([MAX - 2, MAX - 1]), a=MAX - 2, b=MAX, c=1)
    check("y = Range(a, b, c)", i64([]), a=0, b=-3, c=1)
    check("y = Range(a, b, c)", f32([1, 0.75, 0.5]), a=f32(1), b=f32(0.3), c=f32(-0.25))
    check("s = Shape(x)\n n = Squeeze(s)\n y = Range(a, n, c)", i64([0, 1, 2]), x=counting(3), a=0, c=1)


def test_pad():
    x = counting(2, 4)
    check("y = Pad(x, p, v, axes)", f32([[1, 2, 3, 9], [5, 6, 7, 9]]), x=x, p=[-1, 1], v=f32(9), axes=[-1])
    for mode in "reflect", "edge", "wrap":
        check(f'y = Pad<mode="{mode}">(x, p)', np.pad(x[:, 1:], [(1, 0), (0, 5)], mode), x=x, p=[1, -1, 0, 5])
    check("y = Pad(x, p, v)", i64([1, MAX]), x=[1], p=[0, 1], v=MAX)


def test_onehot_truncates_floats_and_wraps_negative_indices():
    expected = i64([[0, 7, 0], [0, 0, 7], [7, 0, 0], [0, 0, 0], [0, 0, 0], [7, 0, 0]])
    x = f32([1.9, -1.5, -3, -4, 3, -0.5])
    check("y = OneHot(x, d, v)", expected, x=x, d=f32([3.7]), v=[0, 7])
    check("y = OneHot<axis=0>(x, d, v)", expected.T > 0, x=x, d=np.uint8(3), v=[False, True])


def test_nonzero_and_compress():
    check("y = NonZero(x)", i64([[0, 1, 1], [1, 0, 1]]), x=f32([[-0.0, NAN], [2, 3]]))
    check("y = NonZero(x)", np.empty((0, 1), np.int64), x=f32(5))
    check("y = NonZero(x)", np.empty((0, 0), np.int64), x=f32(0))
    x = counting(2, 3)
    check("y = Compress<axis=-1>(x, c)", x[:, 1:2], x=x, c=[False, True])
    check("y = Compress<axis=0>(x, c)", x[1:], x=x, c=[False, True])
    check("y = Compress(x, c)", f32([0, 3]), x=x, c=[True, False, False, True])


def test_negative_indices():
    x = counting(2, 3)
    check("y = Gather<axis=1>(x, i)", x[:, -3], x=x, i=-3)
    check("y = GatherElements<axis=-1>(x, i)", f32([[2], [3]]), x=x, i=[[-1], [-3]])
    check("y = GatherND<batch_dims=1>(x, i)", f32([2, 4]), x=x, i=[[-1], [1]])
    check("y = ScatterND(x, i, u)", f32([[0, 1, 2], [3, 9, 5]]), x=x, i=[[-1, -2]], u=f32([9]))


def test_an_index_out_of_range_is_an_error():
    graph = Graph.from_onnx(model_of("y = Gather(x, i)", "float[n] x", i=2))
    with pytest.raises(IndexError):
        graph.run({"x": counting(2)})


@pytest.mark.parametrize(
    ("name", "value"), [("add", -2), ("mul", -42), ("min", -7), ("max", 3), ("mean", -1)]
)
def test_scatter_reductions(name, value):
    x, updates, expected = [5, 2], [3, -7], i64([5, value])
    check(f'y = ScatterElements<reduction="{name}">(x, i, u)', expected, x=x, i=[1, -1], u=updates, opset=29)
    check(f'y = ScatterND<reduction="{name}">(x, i, u)', expected, x=x, i=[[1], [-1]], u=updates, opset=29)


def test_ties_and_nan_in_ranking():
    x = f32([[1, 3, 3, 1], [2, NAN, 5, 2]])
    check("y = ArgMax<axis=1, keepdims=0>(x)", i64([1, 1]), x=x)
    check("y = ArgMax<axis=1, select_last_index=1>(x)", i64([[2], [1]]), x=x)
    check("y = ArgMin<axis=1, select_last_index=1>(x)", i64([[3], [1]]), x=x)
    check("v, i = TopK(x, k)", f32([[3, 3, 1], [NAN, 5, 2]]), i64([[1, 2, 0], [1, 2, 0]]), x=x, k=[3])
    check("v, i = TopK<largest=0, sorted=0>(x, k)", f32([1, 3, 1]), i64([0, 1, 3]), x=x[0], k=[3])


def test_hardmax_takes_later_axes_as_one_before_opset_13():
    x = f32([[[1, 4], [3, 2]]])
    check("y = Hardmax(x)", f32([[[0, 1], [0, 0]]]), x=x, opset=11)
    check("y = Hardmax<axis=1>(x)", f32([[[0, 1], [1, 0]]]), x=x)


def test_unique_in_order_of_first_occurrence():
    expected = i64([7, 2, 9]), i64([0, 1, 3]), i64([0, 1, 0, 2, 1, 0]), i64([3, 2, 1])
    check("y, first, inverse, counts = Unique<sorted=0>(x)", *expected, x=[[7, 2, 7], [9, 2, 7]])


@pytest.mark.parametrize("shape", [(40, 1), (40, 2), (60, 5), (90, 2, 3), (0, 3)])
def test_unique_slices(shape):
    x = np.moveaxis(np.random.default_rng(0).integers(-1, 1, shape).astype(np.float32), 0, 1)
    model = model_of("y, f, i, c = Unique<axis=1>(x)", outputs="y f i c")
    declare(model, "x", x, [x.shape[0], "n", *x.shape[2:]])
    for result, expected in zip(
        Graph.from_onnx(model).run({"x": x}), np.unique(x, True, True, True, 1), strict=True
    ):
        np.testing.assert_array_equal(result, expected, strict=True)


def test_the_defaults_of_non_max_suppression():
    boxes = f32([[[0, 0, 2, 2], [1, 1, 3, 3], [5, 5, 6, 6], [8, 8, 9, 9]]])
    arrays = {"x": boxes, "s": f32([[[2, 1, -INF, np.finfo(np.float32).min]]])}
    nothing = np.empty((0, 3), np.int64)
    check("y = NonMaxSuppression(x, s)", nothing, **arrays)
    check("y = NonMaxSuppression(x, s, m)", nothing, m=[-1], **arrays)
    check("y = NonMaxSuppression(x, s, m)", i64([[0, 0, 0], [0, 0, 3], [0, 0, 2]]), m=[MAX], **arrays)
    check("y = NonMaxSuppression(x, s, m, i, t)", i64([[0, 0, 0]]), m=9, i=f32(0.5), t=f32([1]), **arrays)


def test_division_and_remainders():
    x, z = np.int32([7, -7, 7, -7]), np.int32([2, 2, -2, -2])
    check("y = Div(x, z)", np.int32([3, -3, -3, 3]), x=x, z=z)
    check("y = Mod(x, z)", np.int32([1, 1, -1, -1]), x=x, z=z)
    check("y = Mod<fmod=1>(x, z)", np.int32([1, -1, 1, -1]), x=x, z=z)


def test_extremes_pass_nan_on_and_the_upper_bound_wins():
    x = f32([NAN, -INF, 1, INF])
    check("y = Max(x, a, b)", f32([NAN, 0, 1, NAN]), x=x, a=f32(0), b=f32([0, -1, 0, NAN]))
    check("y = Min(a, x)", f32([NAN, -INF, 0, 0]), x=x, a=f32(0))
    check("y = Clip(x, a, b)", f32([NAN, 2, 2, 2]), x=x, a=f32(3), b=f32(2))
    check("y = Clip(x, , b)", f32([NAN, -INF, 1, 2]), x=x, b=f32(2))
    check("y = Clip(x, a)", f32(3), x=f32(1), a=f32([3]))


FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def assert_same_floats(result, expected):
    """The sign of a zero counts too."""
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(result.astype(float), expected.astype(float))
    np.testing.assert_array_equal(np.signbit(result[expected == 0]), np.signbit(expected[expected == 0]))


def run_on(body, x, **constants):
    model = model_of(body, **constants)
    declare(model, "x", x, [None] * x.ndim)
    return Graph.from_onnx(model).run({"x": x})[0]


@pytest.mark.parametrize("dtype", FLOATS)
def test_floor_and_ceil_are_exact_at_every_size(dtype):
    limits = ml_dtypes.finfo(dtype)
    powers = 2.0 ** np.arange(min(limits.maxexp, 70))
    sizes = [*powers, *(powers - 0.5), *(powers + 0.5), 0, limits.smallest_subnormal, limits.max, INF, NAN]
    x = np.array(sizes, float).astype(dtype)
    x = np.concatenate([x, -x])
    assert_same_floats(run_on("y = Floor(x)", x), np.floor(x.astype(float)).astype(dtype))
    assert_same_floats(run_on("y = Ceil(x)", x), np.ceil(x.astype(float)).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers(dtype):
    x = np.array([-INF, -4, -0.0, 0.25, 9, NAN], dtype)
    assert_same_floats(run_on("y = Pow(x, e)", x, e=0.5), np.array([INF, NAN, 0, 0.5, 3, NAN], dtype))
    for exponent in 1, 2, 3, 4:
        expected = (x.astype(float) ** exponent).astype(dtype)
        assert_same_floats(run_on("y = Pow(x, e)", x, e=[[exponent]]), expected[None])


def test_an_integer_has_exact_powers_and_no_root():
    assert run_on("y = Pow(x, e)", i64([-(2**20) - 1]), e=f32(3)).tolist() == [(-(2**20) - 1) ** 3]
    with pytest.raises(ValueError, match="as the exponent"):
        run_on("y = Pow(x, e)", i64([4]), e=0.5)


def test_relu_and_reciprocal():
    check("y = Relu(x)", f32([0, 2, NAN]), x=f32([-INF, 2, NAN]))
    check("y = Relu(x)", np.int8([0, 127]), x=np.int8([-128, 127]))
    check("y = Reciprocal(x)", np.float16([-INF, 0.25]), x=np.float16([-0.0, 4]))


def test_cast():
    check("y = Cast<to=9>(x)", np.array([False, True, True, True]), x=f32([-0.0, 0.25, NAN, 256]))
    check("y = Cast<to=9>(x)", np.array([False, True]), x=[0, 256])
    check("y = Cast<to=6>(x)", np.int32([2, -2]), x=f32([2.9, -2.9]))
    check("y = Cast<to=3>(x)", np.int8([-56]), x=np.int16([200]))
    check("y = Cast<to=10>(x)", np.float16([INF]), x=[70000])
    check("y = Cast<to=16>(x)", np.array([256, 260], ml_dtypes.bfloat16), x=f32([257, 259]))


@pytest.mark.parametrize("length", [2, 5000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_softmax_keeps_the_digits_of_a_probability_near_one(length, dtype):
    gaps = np.array([0, 1, 5, 14, 18, 40])
    x = np.outer(-gaps, np.arange(length) != length - 1).astype(dtype)
    expected = x - np.log1p((length - 1) * np.exp(-gaps))[:, None]
    for axis, given in (1, x), (0, x.T.copy()):
        model = model_of(f"y = LogSoftmax<axis={axis}>(x)")
        declare(model, "x", given, given.shape)
        (result,) = Graph.from_onnx(model).run({"x": given})
        np.testing.assert_allclose(result if axis else result.T, expected, rtol=1e-4)


def test_reductions_keep_their_type():
    check("y = ReduceSum(x)", np.int32([-2]), x=np.int32([2**31 - 1, 2**31 - 1]))
    check("y = ReduceSum<keepdims=0>(x)", np.uint64(2**63 + 3), x=np.uint64([2**63, 3]))
    check(
        "y = ReduceMean(x, axes)",
        np.int32([[-1], [2**31 - 1]]),
        x=np.int32([[-1, -2], [2**31 - 1] * 2]),
        axes=[1],
    )
    check("y = ReduceMean(x)", i64([2**60 + 1]), x=[2**60, 2**60 + 2])
    check("y = ReduceL2(x)", np.int32([50000]), x=np.int32([30000, -40000]))
    check("y = ReduceL2(x)", np.float16([500]), x=np.float16([300, -400]))
    check("y = ReduceMax<axes=[0], keepdims=0>(x)", f32([2, NAN]), x=f32([[2, NAN], [1, 3]]), opset=13)
    check("y = CumSum(x, axes)", np.int32([1, 3]), x=np.int32([1, 2]), axes=-1)


def test_reductions_over_no_axes_and_over_no_elements():
    x = f32([[-3, 4]])
    check("y = ReduceSum<noop_with_empty_axes=1>(x, axes)", x, x=x, axes=[])
    check("y = ReduceL2<noop_with_empty_axes=1>(x)", abs(x), x=x)
    check("y = ReduceMin(x, axes)", f32([[-3]]), x=x, axes=[])
    check("y = ReduceMean(x)", f32(2), x=f32(2))
    for op, dtype, value in [
        ("Sum", np.float32, 0),
        ("L2", np.float32, 0),
        ("Max", np.float16, -INF),
        ("Max", np.int8, -128),
        ("Max", bool, False),
        ("Min", np.float32, INF),
        ("Min", np.uint64, 2**64 - 1),
        ("Min", bool, True),
    ]:
        check(f"y = Reduce{op}(x, axes)", np.full((2, 1), value, dtype), x=np.empty((2, 0), dtype), axes=[1])


@pytest.mark.parametrize("dtype", [np.int64, np.uint32, np.float32])
@pytest.mark.parametrize("shapes", [([3], [3]), ([2, 3], [3]), ([3], [2, 3, 4]), ([2, 1, 2, 3], [5, 3, 4])])
def test_matmul_is_exact(dtype, shapes):
    x, b = (
        np.random.default_rng(0).integers(0, 9 if dtype is np.float32 else 2**30, each).astype(dtype)
        for each in shapes
    )
    check("y = MatMul(x, b)", x @ b, x=x, b=b)


def test_gemm():
    x, b, c = i64([[2**55 + 1, 2]]), i64([[1], [3], [5]]), i64([7, 8, 9])
    check(
        "y = Gemm<transA=1, transB=1, alpha=-2.0, beta=3.0>(x, b, c)", -2 * x.T @ b.T + 3 * c, x=x, b=b, c=c
    )
    check("y = Gemm<beta=0.0>(x, x, c)", f32([[4]]), x=f32([[2]]), c=f32([NAN]))
    check("y = Gemm<alpha=0.25>(x, x)", np.float16([[16384]]), x=np.float16([[256]]))
