"""sort, argsort and unique against NumPy, on rows that the threads share."""

import threading

import numpy as np
import pytest
import tadpole

LENGTH = 150_001


def with_outliers(random):
    """The outliers leave no room in a ticket for the bits that tell the others apart."""
    x = random.integers(0, 1000, LENGTH)
    x[random.integers(0, LENGTH, 4)] = [-(2**63), 2**63 - 1, 2**50, -7]
    return x


def with_nans(random):
    x = random.standard_normal(LENGTH, np.float32)
    x.view(np.uint32)[::3] |= 0x7F800001
    return x


ROWS = {
    "normal": lambda random: random.standard_normal(LENGTH, np.float32),
    "halves": lambda random: random.standard_normal(LENGTH).astype(np.float16),
    "both zeros": lambda random: random.standard_normal(LENGTH) * (random.random(LENGTH) < 0.2),
    "NaNs": with_nans,
    "experts": lambda random: random.integers(0, 64, LENGTH),
    "zipf": lambda random: random.zipf(1.3, LENGTH),
    "outliers": with_outliers,
    "clusters": lambda random: random.integers(-2, 2, LENGTH) * 2**62 + random.integers(0, 5000, LENGTH),
    "organ pipe": lambda random: np.abs(np.arange(LENGTH, dtype=np.int32) - LENGTH // 2),
}


@pytest.fixture(autouse=True)
def default_thread_limit():
    yield
    tadpole.set_thread_limit(0)


def assert_sorts(x):
    ascending = np.argsort(x, kind="stable")
    descending = (x.size - 1 - np.argsort(x[::-1], kind="stable"))[::-1]
    for order in (ascending, descending):
        assert np.array_equal(tadpole.argsort(x, descending=order is descending), order)
        assert tadpole.sort(x, descending=order is descending).tobytes() == x[order].tobytes()
    _, *expected = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    values, *found = tadpole.unique(x)
    assert values.tobytes() == x[expected[0]].tobytes()
    assert all(map(np.array_equal, found, expected))


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("kind", ROWS)
def test_a_long_row_equals_numpys(kind, threads):
    tadpole.set_thread_limit(threads)
    assert_sorts(ROWS[kind](np.random.default_rng(0)))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("length", [65, 129, 1000])
def test_a_few_near_ties_are_found_among_repeats(dtype, length):
    """Each row has one element that only its lowest bit puts after its repeats."""
    random = np.random.default_rng(0)
    limits = np.iinfo(dtype)
    levels = random.integers(limits.min, limits.max, 20, dtype) & ~1
    x = np.tile(np.sort(random.choice(levels, length)), (length, 1)) + np.eye(length, dtype=dtype)
    assert np.array_equal(tadpole.argsort(x), np.argsort(x, kind="stable"))
    x[:, ::7] |= 1
    assert np.array_equal(tadpole.argsort(x, descending=True), np.argsort(~x, kind="stable"))


def test_a_row_can_be_cut_for_the_most_threads():
    tadpole.set_thread_limit(1024)
    x = np.random.default_rng(0).permutation(1_200_000).astype(np.int32)
    assert np.array_equal(tadpole.sort(x), np.arange(x.size))
    assert np.array_equal(x[tadpole.argsort(x)], np.arange(x.size))


@pytest.mark.parametrize("shape", [(60_000,), (200, 300), (3000, 20)])
def test_changing_x_meanwhile_still_gives_valid_positions(shape):
    random = np.random.default_rng(0)
    versions = [np.full(shape, -0.0), np.full(shape, -np.nan), random.standard_normal(shape)]
    x = versions[0].copy()
    done = threading.Event()

    def keep_changing():
        while not done.is_set():
            for version in versions:
                np.copyto(x, version)

    writer = threading.Thread(target=keep_changing)
    writer.start()
    try:
        for _ in range(20):
            assert tadpole.sort(x).shape == shape
            positions = tadpole.argsort(x)
            assert np.all(np.sort(positions) == np.arange(shape[-1]))
            found = tadpole.unique(x)
            assert np.array_equal(np.bincount(found.inverse.ravel()), found.counts)
    finally:
        done.set()
        writer.join()
