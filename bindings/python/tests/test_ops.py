"""Plain calls, with results worked out by hand."""

import collections
import inspect
import pickle

import numpy as np
import pytest
import tadpole


def assert_array(array, values, dtype):
    np.testing.assert_array_equal(array, np.array(values, dtype), strict=True)


def test_several_outputs_are_a_named_tuple_that_pickles():
    x = np.array([[1, 9], [4, 8], [3, 7], [2, 6], [6, 5], [5, 4]], np.float32)
    result = tadpole.top_k(x, 5, axis=0)
    values, indices = result
    assert values is result.values
    assert indices is result.indices
    assert_array(values, [[6, 9], [5, 8], [4, 7], [3, 6], [2, 5]], np.float32)
    assert_array(indices, [[4, 0], [5, 1], [1, 2], [2, 3], [3, 4]], np.int64)
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is tadpole.TopKResult
    assert_array(copy.indices, indices, np.int64)


def test_functions_pickle():
    assert pickle.loads(pickle.dumps(tadpole.slice)) is tadpole.slice


def test_a_choice_is_a_word():
    x = np.array([[1, 2, 3], [4, 5, 6]], np.int32)
    padded = tadpole.pad(x, [[1, 0], [0, 2]], mode="reflect")
    assert_array(padded, [[4, 5, 6, 5, 4], [1, 2, 3, 2, 1], [4, 5, 6, 5, 4]], np.int32)
    with pytest.raises(ValueError, match=r"mirror.*reflect"):
        tadpole.pad(x, [[1, 0], [0, 2]], mode="mirror")


@pytest.mark.parametrize("k", [2, np.int32(2), np.array(2), np.array([2], np.uint8)])
def test_an_input_and_an_argument_of_one_name_are_one_parameter(k):
    assert_array(tadpole.top_k([1, 3, 2], k).indices, [1, 2], np.int64)


@pytest.mark.parametrize("form", [list, tuple, np.array])
def test_lists_of_integers_take_any_form(form):
    x = np.arange(10, dtype=np.int16)
    assert_array(tadpole.slice(x, form([2]), form([3])), [2, 3, 4], np.int16)
    assert_array(tadpole.strided_slice(x, form([8]), form([1]), form([-3])), [8, 5, 2], np.int16)
    assert tadpole.reshape(x, form([5, -1])).shape == (5, 2)


def test_lists_and_arrays_of_integers_mix():
    assert_array(tadpole.slice(np.arange(10), np.array([2]), [3]), [2, 3, 4], np.int64)


def test_a_number_takes_the_type_of_the_tensor_beside_it():
    x = np.array([1, 2], np.float16)
    assert_array(tadpole.where([True, False], x, -1), [1, -1], np.float16)
    assert_array(tadpole.where([True, False], x, np.float64(-1)), [1, -1], np.float64)


def test_a_padding_value_keeps_every_bit():
    assert_array(tadpole.pad(np.array([1]), [[0, 1]], value=2**62 + 1), [1, 2**62 + 1], np.int64)


def test_defaults_leave_an_array_to_set_the_type():
    assert_array(tadpole.onehot([1], 3), [[0, 1, 0]], np.float32)
    assert_array(tadpole.onehot([1], 3, on=5, dtype="int8"), [[0, 5, 0]], np.int8)
    assert_array(tadpole.onehot([1], 3, on=np.uint8(5)), [[0, 5, 0]], np.uint8)


def test_an_optional_input_may_be_skipped():
    assert_array(tadpole.top_k([4.0, 9.0, 6.0], 3, mask=[True, False, True]).indices, [2, 0, -1], np.int64)
    assert_array(tadpole.gather(np.array([7, 8], np.int8), [1, -1], fill=0), [8, 0], np.int8)


def test_a_list_of_inputs_is_one_sequence():
    assert_array(tadpole.concat([np.eye(2), np.ones((2, 1))], 1), [[1, 0, 1], [0, 1, 1]], np.float64)


def test_out_may_be_the_input():
    x = np.zeros(3, np.int32)
    assert tadpole.scatter_add(x, [0, 2, 2], 5, out=x) is x
    assert_array(x, [5, 0, 10], np.int32)


def test_synonyms_and_capitals():
    assert tadpole.take is tadpole.index_select is tadpole.gather
    assert_array(tadpole.Where([0, 3, 0, 1]), [[1], [3]], np.int64)
    assert_array(tadpole.Where([True, False], [1, 2], [3, 4]), [1, 4], np.int64)


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (tadpole.top_k, "x k axis sorted largest packed bit_offset mask"),
        (tadpole.gather, "x indices axis fill"),
        (tadpole.onehot, "indices depth axis on off wrap_negative dtype"),
        (tadpole.pad, "x paddings mode value"),
        (tadpole.strided_slice, "x begin end strides begin_mask"),
    ],
)
def test_required_inputs_come_first_then_arguments_then_optional_inputs(function, names):
    assert list(inspect.signature(function).parameters)[: len(names.split())] == names.split()


def test_help_comes_from_the_declaration():
    assert inspect.signature(tadpole.top_k).parameters["axis"].default == -1
    assert "axis: The axis to rank along." in tadpole.top_k.__doc__


@pytest.mark.parametrize(
    "shape",
    [6, np.int8(-1), np.array([6]), np.array([6], object), memoryview(b"\6"), collections.deque([6])],
)
def test_a_new_shape_is_any_sequence_of_integers(shape):
    assert tadpole.reshape(np.zeros((2, 3)), shape).shape == (6,)
    assert tadpole.reshape([7], np.array([])).shape == ()
