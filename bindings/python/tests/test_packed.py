"""Packed masks as Python hands them over. The conformance cases cover the kernels."""

import runpy
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import tadpole
from numpy.testing import assert_array_equal

X = np.array([1, 2, 3], np.float32)
ARROW = runpy.run_path(str(Path(__file__).parents[3] / "examples/arrow/filter_column.py"))

CALLS = [
    lambda x, bits: tadpole.where(bits, x, 0, packed=True),
    lambda x, bits: tadpole.boolean_mask(x, bits, packed=True),
    lambda x, bits: tadpole.top_k(x, 2, mask=bits, packed=True).indices,
    lambda x, bits: tadpole.nonzero(bits, packed=True, length=3),
    lambda x, bits: tadpole.unpack_bits(bits, 3),
]
RESULTS = [[1, 0, 3], [1, 3], [2, 0], [[0], [2]], [True, False, True]]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("bits", [[5], (5,), 5, [], [True]])
def test_a_list_of_bits_is_refused(call, bits):
    with pytest.raises(TypeError, match="must name its type"):
        call(X, bits)


@pytest.mark.parametrize("call", CALLS[:3])
def test_a_trace_refuses_a_list_of_bits(call):
    with pytest.raises(TypeError, match="must name its type"):
        tadpole.trace(lambda x: call(x, [5]), x=("float32", [3]))


def test_the_other_inputs_may_be_lists():
    assert_array_equal(tadpole.boolean_mask([1, 2, 3], np.uint8([5]), packed=True), [1, 3])
    assert_array_equal(tadpole.boolean_mask(X, [1, 0, 1], packed=False), [1, 3])


@pytest.mark.parametrize(("call", "expected"), list(zip(CALLS, RESULTS, strict=True)))
@pytest.mark.parametrize("words", [1, "words"])
def test_a_trace_takes_fixed_or_symbolic_words(call, expected, words):
    graph = tadpole.trace(call, x=("float32", ["n"]), bits=("int32", [words]))
    (result,) = graph.run({"x": X, "bits": np.int32([-3])})
    assert_array_equal(result, expected)


def test_bits_lie_as_numpy_packs_them():
    mask = np.random.default_rng(0).random((3, 77)) < 0.5
    assert_array_equal(tadpole.pack_bits(mask), np.packbits(mask, axis=-1, bitorder="little"), strict=True)


@pytest.mark.parametrize("start", [0, 1, 7, 8, 67])
@pytest.mark.parametrize("rows", [0, 1, 64, 1001])
@pytest.mark.parametrize("nulls", [0, 0.3, 1])
@pytest.mark.parametrize("dtype", [np.int8, np.float64])
def test_the_arrow_example_equals_pyarrow(start, rows, nulls, dtype):
    random = np.random.default_rng(start)

    def sliced(values, offset):
        return pa.array(values, mask=random.random(len(values)) < nulls).slice(offset, rows)

    column = sliced(random.integers(100, size=1100).astype(dtype), start)
    keep = sliced(random.random(1100) < 0.5, start + 2)
    assert ARROW["filter_rows"](column, keep).equals(pc.filter(column, keep))
    assert ARROW["drop_null"](column).equals(pc.drop_null(column))
    assert ARROW["fill_null"](column, 7).equals(pc.fill_null(column, 7))


def test_the_arrow_example_runs(capsys):
    ARROW["main"]()
    assert capsys.readouterr().out.count("equal to PyArrow's") == 3
