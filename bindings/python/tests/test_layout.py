"""Results keep their inputs' layout, as NumPy's do."""

import itertools

import jax.numpy as jnp
import numpy as np
import pytest
import tadpole
import torch
from numpy.testing import assert_array_equal

COLUMNS = np.arange(48, dtype=np.float32).reshape(8, 6).T


def steps(array):
    """The strides that matter, in elements."""
    pairs = zip(array.strides, array.shape, strict=True)
    return [stride // array.itemsize for stride, length in pairs if length > 1 and array.size]


def assert_laid_out_alike(result, expected):
    assert_array_equal(result, expected, strict=True)
    assert steps(result) == steps(expected)


def random_operand(rng, shape):
    """It broadcasts to the shape, and may be permuted, reversed, repeated or full of gaps."""
    shape = [1 if rng.random() < 0.2 else length for length in shape[rng.choice([0, 0, 0, 1]) :]]
    order = rng.permutation(len(shape))
    stored = rng.integers(0, 3, [2 * shape[axis] for axis in order]).transpose(np.argsort(order))
    view = stored[(..., *(slice(None, None, rng.choice([1, 2, -1, -2])) for _ in shape))]
    return np.broadcast_to(view[(..., *(slice(1 if rng.random() < 0.1 else n) for n in shape))], shape)


def test_element_wise_results_are_laid_out_as_numpys():
    rng = np.random.default_rng(0)
    for _ in range(500):
        shape = rng.choice(5, rng.integers(1, 6), p=[0.02, 0.18, 0.3, 0.3, 0.2])
        mask, x, y = (random_operand(rng, shape) for _ in range(3))
        assert_laid_out_alike(tadpole.negative(x), np.negative(x))
        assert_laid_out_alike(tadpole.add(x, y), np.add(x, y))
        assert_laid_out_alike(tadpole.where(mask, x, y), np.where(mask, x, y))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_cast_pad_and_slices_follow_x(order):
    x = np.arange(60, dtype=np.float32).reshape(3, 4, 5).transpose(order)
    assert_laid_out_alike(tadpole.cast(x, "float16"), x.astype(np.float16))
    assert_laid_out_alike(tadpole.strided_slice(x, [-1], [-9], [-1]), x[::-1].copy("K"))
    assert_laid_out_alike(tadpole.slice(x, [0, 1, 0], [-1, 2, -1]), x[:, 1:3].copy("K"))
    padded = np.pad(x.transpose(np.argsort(order)), 1, "reflect").transpose(order)
    assert_laid_out_alike(tadpole.pad(x, [[1, 1]] * 3, mode="reflect"), padded)


def test_identity_and_permute_give_c_order():
    assert_laid_out_alike(tadpole.identity(COLUMNS), COLUMNS.copy("C"))
    assert_laid_out_alike(tadpole.permute(COLUMNS.T), COLUMNS.copy("C"))


def test_a_tensor_keeps_its_layout():
    images = torch.arange(120.0).reshape(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    for x in (images, torch.nn.Parameter(images, requires_grad=False)):
        result = tadpole.multiply(x, 2)
        assert result.stride() == images.stride()
        assert torch.equal(result, images * 2)


def test_another_librarys_result_is_in_c_order():
    assert_laid_out_alike(np.asarray(tadpole.add(COLUMNS, jnp.ones(8))), COLUMNS.copy("C") + 1)


def test_a_graphs_outputs_are_in_c_order():
    def program(x):
        return tadpole.add(tadpole.abs(x), tadpole.negative(COLUMNS[::-1]))

    assert_laid_out_alike(
        tadpole.trace(program, x=("float32", [6, 8])).run({"x": COLUMNS})[0], program(COLUMNS).copy("C")
    )
