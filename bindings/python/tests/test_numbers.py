"""The types that plain numbers and lists take, and the values of arguments."""

import math

import ml_dtypes
import numpy as np
import pytest
import tadpole
from numpy.testing import assert_array_equal

X = np.array([1, 2, 3], np.float32)


def assert_is(result, values, dtype):
    assert_array_equal(result, np.array(values, dtype), strict=True)


@pytest.mark.parametrize(
    ("beside", "number", "expected"),
    [
        ("float16", 0.1, "float16"),
        ("float32", 7, "float32"),
        ("float32", 10**30, "float32"),
        ("float32", -math.inf, "float32"),
        ("float16", math.nan, "float16"),
        ("int8", -128, "int8"),
        ("int8", True, "int8"),
        ("uint64", 2**64 - 1, "uint64"),
        ("int64", -(2**63), "int64"),
        ("int32", 0.5, "float64"),
        ("bool", 2, "int64"),
        ("bool", True, "bool"),
        ("float32", np.float64(0.1), "float64"),
        ("int8", np.int32(300), "int32"),
        ("float16", [0.1], "float16"),
    ],
)
def test_a_number_takes_the_type_beside_it(beside, number, expected):
    assert_is(tadpole.where([False], np.zeros(1, beside), number), np.ravel(number), expected)
    assert_is(tadpole.where([True], number, np.zeros(1, beside)), np.ravel(number), expected)


@pytest.mark.parametrize(
    ("beside", "number"),
    [
        ("uint8", 256),
        ("uint8", -1),
        ("int8", [1, 128]),
        ("int64", 2**63),
        ("int64", -(2**63) - 1),
        ("uint64", 2**64),
        ("float16", -1e9),
        ("float16", 65520),
        ("float16", 1e-9),
        ("bfloat16", 1e39),
        ("float32", 1e-50),
    ],
)
def test_a_number_must_fit(beside, number):
    with pytest.raises(ValueError, match=f"add: input 'y' .*, which {beside} cannot hold"):
        tadpole.add(np.zeros(1, beside), number)


@pytest.mark.parametrize(
    ("dtype", "number", "rounded"),
    [
        (np.float16, 1 + 2**-11 + 2**-40, 1 + 2**-10),
        (ml_dtypes.bfloat16, 2**60 + 2**52 + 1, 2**60 + 2**53),
        (np.float32, 2**60 + 2**36 + 1, 2**60 + 2**37),
    ],
)
def test_a_number_is_rounded_once(dtype, number, rounded):
    assert float(tadpole.where(True, number, np.zeros((), dtype))) == rounded


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (True, "bool"),
        (3, "int64"),
        (0.99999999, "float64"),
        ([[1, 2], (3, True)], "int64"),
        ([1, 0.5], "float64"),
        ([0, 2**64 - 1], "uint64"),
        ([[], []], "float64"),
        (range(3), "int64"),
        ([np.float32(1), np.float32(2)], "float32"),
        ([X, X], "float32"),
        (np.uint8(3), "uint8"),
        (ml_dtypes.bfloat16(1.5), "bfloat16"),
    ],
)
def test_beside_nothing(value, dtype):
    assert_is(tadpole.identity(value), value, dtype)


def test_beside_nothing_it_is_what_the_op_accepts():
    assert_is(tadpole.matmul([[1, 2]], [[3], [4]]), [[11]], "float64")
    assert_is(tadpole.gather(X, []), [], "float32")
    assert_is(tadpole.gather(X, 1), 2, "float32")
    assert_is(tadpole.boolean_not([]), [], "bool")
    assert_is(tadpole.where([1, 0], 1, 2.5), [1, 2.5], "float64")
    for indices in ([True, False], [1.0]):
        with pytest.raises(TypeError, match=r"input 'indices' is (bool|float64)"):
            tadpole.gather(X, indices)


def test_fills_updates_and_members_take_the_type_of_x():
    assert_is(tadpole.gather(X, [0, 9], fill=0.1), [1, 0.1], "float32")
    assert_is(tadpole.pad(X[:1], [[0, 1]], value=0.1), [1, 0.1], "float32")
    assert_is(tadpole.pad(np.zeros(0, np.int64), [[0, 1]], value=2**60 + 1), [2**60 + 1], "int64")
    assert_is(tadpole.scatter_upd(X, [0, 2], [7, 0.1]), [7, 2, 0.1], "float32")
    assert_is(tadpole.scatter_add(X, [], []), X, "float32")
    assert_is(tadpole.scatter_add([0, 0], [1], X[:1]), [0, 1], "float32")
    assert_is(tadpole.scatter_add([0.5, 0], [1], 1), [0.5, 1], "float64")
    assert_is(tadpole.concat([X, [0.1], []]), [1, 2, 3, 0.1], "float32")
    assert_is(tadpole.matmul(X, [1, 1, 1]), 6, "float32")
    assert_is(tadpole.gather([0.1], [0], fill=np.float16(0)), [0.1], "float64")
    with pytest.raises(ValueError, match=r"0\.5, which int64 cannot hold"):
        tadpole.gather([1], [0], fill=0.5)


def test_bad_lists_are_refused():
    endless = []
    endless.append(endless)
    for value, words in [
        ([[1], [1, 2]], "ragged"),
        ([1, [2]], "ragged"),
        ([[], 1], "ragged"),
        ([X, [1]], "does not make an array"),
        (endless, "more than 32 deep"),
        ([[[0] * 10**4] * 10**4] * 10**4, "pass an array"),
        ([[[[]] * 10**4] * 10**4] * 10**4, "pass an array"),
        (range(10**30), "pass an array"),
        ([10**400], "no type can hold"),
        ([-1, 2**63], "cannot hold"),
    ]:
        with pytest.raises(ValueError, match=f"identity: input 'x' .*{words}"):
            tadpole.identity(value)
    for value in (["a"], [None], [1, 1j]):
        with pytest.raises(TypeError, match="identity: input 'x' has dtype"):
            tadpole.identity(value)


def test_one_parameter_takes_a_number_or_an_array():
    for k in (2, np.int8(2), np.array([2]), [2]):
        assert tadpole.top_k(X, k, mask=[1, 1, 0]).indices.tolist() == [1, 0]
    for begin, size in [([1], (2,)), (1, 2), (np.array([1]), [2]), (range(1, 2), np.int8(2))]:
        assert tadpole.slice(X, begin, size).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tadpole.top_k(X, 1.0), TypeError, "'k' is 1.0; expected an integer"),
        (lambda: tadpole.top_k(X, 2**63), ValueError, "'k' is an integer that int64 cannot hold"),
        (lambda: tadpole.top_k(X, sorted="no"), TypeError, "'sorted' is 'no'; expected True or False"),
        (lambda: tadpole.pad(X, [[0, 0]], mode="\x1b\0"), ValueError, r"'\\x1b\\x00'; expected 'constant', "),
        (lambda: tadpole.pad(X, [[0, 0]], value="0"), TypeError, "'value' is '0'; expected a number"),
        (lambda: tadpole.onehot([0], 1, on=2**60 + 1), ValueError, "float64 cannot hold"),
        (lambda: tadpole.cast(X, complex), TypeError, "'dtype' is <class 'complex'>"),
        (lambda: tadpole.cast(X, None), TypeError, "'dtype' is missing"),
        (lambda: tadpole.add(X, None), TypeError, "'y' is missing"),
        (lambda: tadpole.reshape(X, [3, 1.0]), TypeError, r"'shape\[1\]' is 1.0"),
        (lambda: tadpole.reshape(X, range(10**12)), ValueError, "at most 65536"),
        (lambda: tadpole.slice(X, [0], [1, 1]), ValueError, "'size' has 2 values, but 'begin' has 1"),
        (lambda: tadpole.concat(X), TypeError, "expected a list or tuple"),
        (lambda: tadpole.concat([X, "a"]), TypeError, r"'inputs\[1\]' is of type 'str'"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
