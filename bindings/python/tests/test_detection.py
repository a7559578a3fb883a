"""What the conformance cases of searchsorted and non_max_suppression cannot state."""

import numpy as np
import pytest
import tadpole

BOXES = np.array([[[0, 0, 4, 4], [0, 0, 4, 3], [9, 9, 8, 8]]], np.float32)
SCORES = np.array([[[0.6, 0.9, 0.3]]], np.float32)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64"])
@pytest.mark.parametrize("count", [3, 500])
def test_a_row_out_of_order_gives_positions_within_it(dtype, count):
    rng = np.random.default_rng(0)
    for length in (1, 8, 64, 65, 257, 4097):
        row, values = (np.frombuffer(rng.bytes(8 * n), dtype)[:n] for n in (length, count))
        for right in (False, True):
            for unsorted in (row, np.sort(row)[::-1]):
                found = tadpole.searchsorted(unsorted, values, right)
                assert 0 <= found.min() <= found.max() <= length


def test_a_number_to_search_for_takes_the_rows_type():
    assert tadpole.searchsorted(np.array([0.1, 0.2], np.float32), 0.1, right=True) == 1
    assert tadpole.searchsorted(np.array([1, 2, 3]), 2.5) == 2


def test_a_graph_suppresses_by_each_runs_thresholds():
    graph = tadpole.trace(
        lambda iou, least: tadpole.non_max_suppression(BOXES, SCORES, 10, iou, least),
        iou=("float32", []),
        least=("float32", []),
    )
    for iou, least, kept in [(0.5, 0, [1, 2]), (0.75, 0, [1, 0, 2]), (0.75, 0.3, [1, 0]), (0.5, 1, [])]:
        assert graph.run({"iou": iou, "least": least})[0][:, 2].tolist() == kept


def test_a_trace_refuses_a_bad_constant_threshold():
    with pytest.raises(ValueError, match="iou_threshold is 2"):
        tadpole.trace(lambda s: tadpole.non_max_suppression(BOXES, s, 10, 2), s=("float32", [1, "c", 3]))
