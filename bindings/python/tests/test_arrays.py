"""Which arrays go in, and what comes back."""

import array
import ctypes
import gc
import io
import mmap
import sys

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import tadpole
import torch
from numpy.testing import assert_array_equal
from producers import Legacy, OnGpu, OnGpuWithTable, Versioned, WithNamespace

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = ["bool", *INTEGERS, "float16", "bfloat16", "float32", "float64"]
GRID = np.arange(24, dtype=np.float32).reshape(4, 6)


def unaligned(values):
    view = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    view[...] = values
    return view


def field_of_records(values):
    records = np.zeros(values.shape, [("value", values.dtype), ("tag", np.uint8)])
    records["value"] = values
    return records["value"]


def swapped(values):
    return values.astype(values.dtype.newbyteorder())


def assert_same(result, expected):
    assert type(result) is np.ndarray
    assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("name", TYPES)
def test_every_type_keeps_its_kind(name):
    values = np.array([0, 1, 1]).astype(name)
    assert_same(tadpole.gather(values, [2, 0]), values[[2, 0]])

    result = tadpole.gather(torch.tensor([0, 1, 1]).to(getattr(torch, name)), [2, 0])
    assert (type(result), result.dtype, result.tolist()) == (torch.Tensor, getattr(torch, name), [1, 0])

    with jax.enable_x64(True):
        immutable = jnp.asarray(values)
    result = tadpole.gather(immutable, [2, 0])
    assert isinstance(result, jax.Array)
    assert_same(np.asarray(result), values[[2, 0]])


@pytest.mark.parametrize(
    "view",
    [
        GRID.T,
        GRID[::-1, ::-2],
        GRID[1:, 2:5],
        GRID[:0],
        GRID[1, 2, ...],
        GRID[:, None],
        np.broadcast_to(GRID[0], (3, 6)),
        np.lib.stride_tricks.as_strided(GRID, (1, 3), (3, 8)),
        unaligned(GRID),
        field_of_records(GRID),
        swapped(GRID),
        swapped(GRID)[::-1].T,
        GRID.astype(np.longlong),
    ],
)
def test_any_layout(view):
    expected = np.array(view, view.dtype.newbyteorder("="))
    assert_same(tadpole.identity(view), expected)
    assert_same(tadpole.identity(memoryview(view)), expected)


@pytest.mark.parametrize("wrap", [Versioned, Legacy, torch.from_numpy])
def test_strided_producers(wrap):
    assert_array_equal(tadpole.identity(wrap(GRID[1:, ::2].T)), GRID[1:, ::2].T)


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, Versioned, Legacy])
def test_an_input_is_not_copied(wrap):
    # A copy would need 4 TB.
    huge = np.lib.stride_tricks.as_strided(GRID, (1 << 38, 4), (0, 4))
    assert tadpole.gather(wrap(huge), [-1]).tolist() == [[0, 1, 2, 3]]


def test_a_tensor_is_not_copied():
    assert tadpole.gather(torch.arange(2).expand(1 << 40, 2), [-1]).tolist() == [[0, 1]]


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy, jnp.asarray, WithNamespace])
def test_each_result_owns_the_memory_that_the_library_made(wrap):
    x = wrap(np.ones(1 << 16, np.float32))
    gc.collect()
    before = tadpole.allocated_bytes()
    values, indices = tadpole.top_k(x, 1 << 16)
    assert tadpole.allocated_bytes() - before >= 12 << 16
    del indices
    gc.collect()
    assert 4 << 16 <= tadpole.allocated_bytes() - before < 8 << 16
    assert np.from_dlpack(values).all()
    del values
    gc.collect()
    assert tadpole.allocated_bytes() == before


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy])
def test_results_are_writable_and_their_own(wrap):
    x = wrap(GRID.copy())
    for result in (tadpole.identity(x), *tadpole.top_k(x, 2)):
        result[...] = 0
        assert not result.any()
    assert_array_equal(x, GRID)


@pytest.mark.parametrize("wrap", [np.asarray, torch.from_numpy, jnp.asarray])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_scalar_and_empty_results(wrap, shape):
    x = wrap(np.ones(shape, np.float32))
    result = tadpole.add(x, x)
    assert (type(result), tuple(result.shape)) == (type(x), shape)
    assert_array_equal(result, np.full(shape, 2))


def test_buffers_give_numpy():
    assert_same(tadpole.identity(b"\x01\xff"), np.array([1, 255], np.uint8))
    assert_same(tadpole.identity(array.array("h", [-1, 2])), np.array([-1, 2], np.int16))
    assert_same(tadpole.identity((ctypes.c_double * 2)(0.5, 2)), np.array([0.5, 2]))
    with mmap.mmap(-1, 2) as mapped:
        tadpole.identity(b"ab", out=mapped)
        assert mapped[:] == b"ab"


def test_a_closed_buffer_is_refused():
    with mmap.mmap(-1, 2) as mapped:
        pass
    with pytest.raises(ValueError, match="input 'x' cannot share its buffer"):
        tadpole.identity(mapped)


def test_the_first_array_of_another_kind_decides():
    mask, x = GRID > 3, torch.from_numpy(GRID)
    assert type(tadpole.where(mask, x, jnp.asarray(GRID))) is torch.Tensor
    assert isinstance(tadpole.where(mask, jnp.asarray(GRID), x), jax.Array)
    assert type(tadpole.where(Versioned(mask), 0, x)) is torch.Tensor
    assert type(tadpole.where(mask, WithNamespace(GRID), 0)) is WithNamespace
    assert_same(tadpole.identity(Versioned(GRID)), GRID)


def test_jax_gets_64_bits_whatever_its_setting():
    result = tadpole.add(tadpole.cast(jnp.array([1]), "int64"), 1 << 40)
    assert (result.dtype, result.tolist()) == (np.int64, [(1 << 40) + 1])
    assert not jax.config.jax_enable_x64


def test_subclasses_give_plain_arrays():
    assert_same(tadpole.identity(GRID.view(np.recarray)), GRID)
    assert type(tadpole.identity(torch.nn.Parameter(torch.ones(2), requires_grad=False))) is torch.Tensor


def test_bfloat16_needs_ml_dtypes_only_for_a_numpy_result(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    assert tadpole.add(torch.ones(1, dtype=torch.bfloat16), 0.5).tolist() == [1.5]
    with pytest.raises(TypeError, match="ml_dtypes"):
        tadpole.cast(GRID, "bfloat16")


def test_a_negated_view_is_read_by_its_values():
    negated = torch.tensor([1 + 2j, 3 - 4j]).conj().imag
    assert negated.is_neg()
    assert tadpole.identity(negated).tolist() == [-2, 4]
    with pytest.raises(ValueError, match="negated view"):
        tadpole.identity(torch.ones(2), out=negated)


def test_gradients_are_refused_where_they_are_recorded():
    weight = torch.ones(2, requires_grad=True)
    for x, out in [(weight, None), (torch.nn.Parameter(weight), None), (torch.ones(2), weight)]:
        with pytest.raises(ValueError, match=r"requires gradients.*detach"):
            tadpole.identity(x, out=out)
    with torch.no_grad():
        assert tadpole.add(weight, 1).tolist() == [2, 2]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: torch.eye(2).to_sparse(), TypeError, "sparse_coo tensor"),
        (lambda: torch.eye(2).to_sparse_csr(), TypeError, "sparse_csr tensor"),
        (lambda: torch.nested.nested_tensor([[1.0], [1.0, 2.0]]), TypeError, "nested"),
        (lambda: torch.ones(2, device="meta"), ValueError, "meta device"),
        (lambda: torch._subclasses.FakeTensorMode().from_tensor(torch.ones(2)), TypeError, "FakeTensor"),
        (lambda: torch.tensor([1j]).conj(), TypeError, "unknown type"),
        (lambda: torch.ones(2).to(torch.float8_e4m3fn), TypeError, "unknown type"),
        (lambda: np.ones(2, np.complex64), TypeError, "complex64"),
        (lambda: np.ones(2, np.longdouble), TypeError, "float128"),
        (lambda: np.ones(2, ml_dtypes.float8_e5m2), TypeError, "float8"),
        (lambda: np.ones(2, "datetime64[s]"), TypeError, "M8"),
        (lambda: np.ones(2, object), TypeError, "'O'"),
        (lambda: np.ma.array([1, 2], mask=[0, 1]), TypeError, "masked array"),
        (lambda: np.ones((1,) * 33), ValueError, "rank"),
        (lambda: (ctypes.c_void_p * 2)(), TypeError, "buffer of format"),
        (lambda: "text", TypeError, "'str'"),
        (lambda: {1: 2}, TypeError, "'dict'"),
        (lambda: 1j, TypeError, "'complex'"),
    ],
)
def test_what_has_no_plain_values_is_refused(make, error, words):
    with pytest.raises(error, match=f"identity: input 'x'.*{words}"):
        tadpole.identity(make())


def test_a_transformed_tensor_is_refused():
    with pytest.raises(TypeError, match="cannot be shared"):
        torch.vmap(tadpole.identity)(torch.ones(2, 2))
    for transform in (jax.jit, jax.grad):
        with pytest.raises(TypeError, match="input 'x' cannot be shared"):
            transform(tadpole.identity)(1.0)


def test_a_view_of_no_memory_is_refused():
    view = torch.ones(8)[2:]
    with pytest.raises(ValueError, match="input 'x' has no memory"):
        torch.func.functionalize(lambda x: tadpole.identity(x[2:]))(view)
    view.untyped_storage().resize_(0)
    with pytest.raises((TypeError, ValueError), match=r"input 'x' (has no memory|cannot be shared)"):
        tadpole.identity(view)


def test_a_read_only_input_is_left_as_it_was():
    frozen = GRID.copy()
    frozen.flags.writeable = False
    for x in (frozen, memoryview(frozen), Versioned(frozen)):
        assert tadpole.scatter_add(x, [0], 100)[0, 0] == 100
        with pytest.raises(ValueError, match="output 'out' is read-only"):
            tadpole.scatter_add(x, [0], 100, out=x)
    assert_array_equal(frozen, GRID)


@pytest.mark.parametrize(
    ("wrap", "error", "words"),
    [
        (jnp.asarray, ValueError, "immutable"),
        (Legacy, ValueError, "read-only"),
        (unaligned, ValueError, "unaligned"),
        (field_of_records, ValueError, "unaligned"),
        (swapped, ValueError, "byte-swapped"),
        (np.ndarray.tolist, TypeError, "'list'"),
        (lambda zeros: zeros[0, 0], TypeError, "'float32'"),
        (lambda zeros: zeros[1:], ValueError, r"\[3, 6\]"),
        (lambda zeros: zeros.astype(np.float64), TypeError, "float64"),
        (lambda zeros: torch.zeros(6).expand(4, 6), ValueError, "overlap"),
    ],
)
def test_a_bad_out_is_refused_and_unwritten(wrap, error, words):
    out = wrap(np.zeros_like(GRID))
    with pytest.raises(error, match=words):
        tadpole.identity(GRID, out=out)
    assert not np.any(np.asarray(getattr(out, "array", out)))


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, torch.from_numpy, Versioned])
def test_out_is_written_in_place_and_returned(wrap):
    values, indices = np.zeros((4, 4), np.float32), np.zeros((4, 2), np.int64)
    out = (wrap(values[:, ::2]), wrap(indices))
    result = tadpole.top_k(GRID, 2, out=list(out))
    assert result.values is out[0]
    assert result.indices is out[1]
    assert values[0].tolist() == [5, 0, 4, 0]
    assert tadpole.add(out[1], 1, out=out[1]) is out[1]
    assert indices.tolist() == [[6, 5]] * 4


def test_out_may_overlap_an_input():
    x = np.arange(1 << 16)
    tadpole.add(x[:-1], x[1:], out=x[1:])
    assert_array_equal(x[1:], np.arange(1, 2 * x.size - 1, 2))
    expected = x[::-1].copy()
    assert_array_equal(tadpole.identity(x[::-1], out=x), expected)


def test_out_has_one_array_for_each_output():
    with pytest.raises(TypeError, match="tuple of 2 arrays"):
        tadpole.top_k(GRID, out=np.zeros((4, 1), np.float32))
    with pytest.raises(ValueError, match="tuple of 2 arrays"):
        tadpole.top_k(GRID, out=[np.zeros((4, 1), np.float32)])


def test_autograd_notices_that_out_was_written():
    weight, saved = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * saved).sum()
    tadpole.add(saved, 1, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        fresh = torch.ones(2)
        assert tadpole.add(fresh, 1, out=fresh).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("make_first", "asked_first", "asked_second"),
    [
        (lambda: OnGpu(GRID, 0x5500), [0x5500], [0x5500]),
        (lambda: OnGpu(GRID), [1], [1]),
        (lambda: OnGpuWithTable(GRID), [], [OnGpuWithTable.STREAM]),
    ],
)
def test_gpu_operands_are_asked_for_on_the_first_one_s_stream(make_first, asked_first, asked_second):
    first, second = make_first(), OnGpu(GRID, 0x6600)
    with pytest.raises((io.UnsupportedOperation, ValueError), match=r"(?i)cuda"):
        tadpole.add(first, second)
    assert (first.asked, second.asked) == (asked_first, asked_second)


def test_a_table_is_not_used_for_an_operand_of_another_stream():
    second = OnGpuWithTable(GRID)
    with pytest.raises((io.UnsupportedOperation, ValueError), match=r"(?i)cuda"):
        tadpole.add(OnGpu(GRID, 0x5500), second)
    assert second.asked == [0x5500]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_work_follows_the_current_stream_of_pytorch():
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1 << 20, device="cuda")
        torch.cuda._sleep(10**8)
        x += 1
        try:
            result = tadpole.add(x, x)
        except io.UnsupportedOperation:
            pytest.skip("this build has no CUDA")
        assert (result == 2).all()
