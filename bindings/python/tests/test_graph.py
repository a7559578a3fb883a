"""tadpole.Graph: loading, saving, pickling, describing and running."""

import concurrent.futures
import copy
import gc
import json
import multiprocessing
import pickle
import sys
import threading
import types
from pathlib import Path

import numpy as np
import pytest
import tadpole

SAMPLES = Path(__file__).parents[3] / "tests_cpu" / "graph_samples"

BEST = json.dumps(
    {
        "inputs": {"x": {"type": "float32", "shape": ["n", 4]}, "floor": {"type": "float32", "shape": []}},
        "nodes": [
            {"op": "greater", "inputs": ["x", "floor"], "outputs": ["high"]},
            {"op": "where", "inputs": ["high", "x", "floor"], "outputs": ["raised"]},
            {"op": "top_k", "inputs": ["raised"], "outputs": ["values", "indices"], "args": {"k": 2}},
        ],
        "outputs": ["values", "indices"],
    }
)
X = np.array([[1, 9, 3, 7], [8, 0, 2, 1]], np.float32)
INPUTS = {"x": X, "floor": 4}
OUTPUTS = [[[9, 7], [8, 4]], [[1, 3], [0, 1]]]


@pytest.fixture
def graph():
    return tadpole.Graph.from_json(BEST)


def listed(outputs):
    return [output.tolist() for output in outputs]


def identity_of(dtype, shape):
    inputs = {"x": {"type": dtype, "shape": shape}}
    return tadpole.Graph.from_json(json.dumps({"inputs": inputs, "outputs": ["x"]}))


def test_a_run_gives_new_arrays_in_order(graph):
    values, indices = graph.run({"floor": np.float32(4), "x": X})
    assert listed([values, indices]) == OUTPUTS
    assert (type(values), values.dtype, indices.dtype) == (np.ndarray, np.float32, np.int64)
    assert values.flags.writeable
    assert not np.shares_memory(identity_of("float32", [2, 4]).run({"x": X})[0], X)


def test_outputs_outlive_the_graph_and_each_other():
    indices = tadpole.Graph.from_json(BEST).run(INPUTS)[1]
    gc.collect()
    assert indices.tolist() == OUTPUTS[1]


def test_inputs_may_be_strided_read_only_and_in_any_mapping(graph):
    x = np.asfortranarray(X[::-1])[::-1]
    x.flags.writeable = False
    assert listed(graph.run(types.MappingProxyType({"x": x, "floor": 4}))) == OUTPUTS


def test_results_are_of_the_kind_that_went_in(graph):
    torch = pytest.importorskip("torch")
    outputs = graph.run({"x": torch.from_numpy(X), "floor": 4})
    assert [type(output) for output in outputs] == [torch.Tensor] * 2
    assert listed(outputs) == OUTPUTS
    (halves,) = identity_of("bfloat16", ["n"]).run({"x": torch.tensor([1.5, -2], dtype=torch.bfloat16)})
    assert (halves.dtype, halves.tolist()) == (torch.bfloat16, [1.5, -2])
    with pytest.raises((TypeError, ValueError), match="gradients"):
        graph.run({"x": torch.zeros(1, 4, requires_grad=True), "floor": 4})


@pytest.mark.parametrize(
    ("dtype", "given"),
    [
        ("bool", [True, False]),
        ("uint8", [0, 255]),
        ("uint64", [2**64 - 1]),
        ("float16", [1, 0.5]),
        ("int32", []),
    ],
)
def test_a_list_takes_the_declared_type(dtype, given):
    (output,) = identity_of(dtype, ["n"]).run({"x": given})
    assert (output.dtype, output.tolist()) == (dtype, given)


@pytest.mark.parametrize(("dtype", "given"), [("uint8", 300), ("int32", 0.5), ("float16", 1e9), ("bool", 2)])
def test_a_number_must_fit_the_declared_type(dtype, given):
    with pytest.raises((TypeError, ValueError), match="input 'x'"):
        identity_of(dtype, []).run({"x": given})


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ({"x": X}, ValueError, "input 'floor' is missing; the graph takes 'x', 'floor'"),
        ({"x": X, "flor": 4}, ValueError, "no input 'flor'; it takes 'x', 'floor'"),
        ({**INPUTS, "\x1b[2J": 4}, ValueError, r"no input '\\x1b\[2J'"),
        ({**INPUTS, 0: 4}, ValueError, "no input 0"),
        ([X, 4], TypeError, "expected a dict"),
        ({"x": X[:, :3], "floor": 4}, ValueError, r"input 'x' is float32 \[2, ?3\]"),
        ({"x": X.astype(np.float64), "floor": 4}, TypeError, "input 'x' is float64"),
        ({"x": "text", "floor": 4}, TypeError, "input 'x'"),
        ({"x": X, "floor": None}, TypeError, "input 'floor'"),
    ],
)
def test_bad_inputs_are_named(graph, inputs, error, message):
    with pytest.raises(error, match=message):
        graph.run(inputs)


def test_a_bad_index_is_an_index_error():
    graph = tadpole.trace(lambda at: {"picked": tadpole.gather(X, at)}, at=("int64", ["n"]))
    with pytest.raises(IndexError, match=r"node 'picked'.*5"):
        graph.run({"at": [5]})


def test_it_lists_and_describes_itself(graph):
    assert graph.inputs == (("x", "float32", ("n", 4)), ("floor", "float32", ()))
    assert graph.inputs[0].shape == ("n", 4)
    assert graph.outputs == ("values", "indices")
    assert "top_k" in graph.describe()
    assert graph.to_dot().startswith("digraph")
    assert repr(graph) == "<tadpole.Graph (x: float32 ['n', 4], floor: float32 []) -> (values, indices)>"


def test_every_stored_form_runs_alike(graph, tmp_path):
    graph.save(tmp_path / "best.tpg")
    (tmp_path / "best.json").write_text(BEST)
    data = graph.to_bytes()
    assert (tmp_path / "best.tpg").read_bytes() == data
    for again in (
        tadpole.Graph.load(tmp_path / "best.tpg"),
        tadpole.Graph.load(str(tmp_path / "best.json")),
        tadpole.Graph.from_bytes(data),
        tadpole.Graph.from_bytes(bytearray(data)),
        pickle.loads(pickle.dumps(graph)),
        copy.deepcopy(graph),
    ):
        assert again.to_bytes() == data
        assert listed(again.run(INPUTS)) == OUTPUTS


def test_bad_files_and_texts_are_refused(graph, tmp_path):
    with pytest.raises(OSError, match="absent"):
        tadpole.Graph.load(tmp_path / "absent")
    with pytest.raises(OSError, match="absent"):
        graph.save(tmp_path / "absent" / "best.tpg")
    with pytest.raises(ValueError, match="zero byte"):
        graph.save(f"{tmp_path}/best\0.tpg")
    assert not list(tmp_path.iterdir())
    with pytest.raises((ValueError, OSError), match="truncated"):
        tadpole.Graph.from_bytes(graph.to_bytes()[:40])
    with pytest.raises(ValueError, match="top_q"):
        tadpole.Graph.from_json(BEST.replace("top_k", "top_q"))
    with pytest.raises(TypeError, match="expected a str"):
        tadpole.Graph.from_json(json.loads(BEST))
    with pytest.raises(TypeError, match=r"Graph\.load"):
        tadpole.Graph("best.tpg")


def test_it_pickles_into_a_spawned_process(graph):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert listed(pool.submit(graph.run, INPUTS).result()) == OUTPUTS


@pytest.mark.parametrize("suffix", ["tpg", "json"])
def test_the_stored_samples_run(suffix):
    nodes = tadpole.Graph.load(SAMPLES / f"v1_nodes.{suffix}")
    given = [[[4, 1, 3, 2], [0, 9, -1, 8]], [[10, 11, 12, 13], [14, 15, 16, 17]]]
    flat, _, picked = nodes.run({input.name: value for input, value in zip(nodes.inputs, given, strict=True)})
    assert listed([flat, picked]) == [[[1, 2, -1, 0]], [[13, 16], [14, 11]]]

    skips = tadpole.Graph.load(SAMPLES / f"v2_inputs.{suffix}")
    assert listed(skips.run({"labels": [1, 0]})) == [[[0, 7, 7, 1, 0, 7], [7, 0, 1, 7, 7, 0]], [1, 1, 1, 0]]

    every_type = tadpole.Graph.load(SAMPLES / f"v1_types.{suffix}")
    torch = pytest.importorskip("torch", reason="one output is bfloat16, which NumPy lacks")
    outputs = every_type.run({every_type.inputs[0].name: torch.tensor([1, 0])})
    assert len({output.dtype for output in outputs}) == 13
    assert listed([outputs[8], outputs[10]]) == [[1, 2**64 - 1], [1.5, -np.inf]]


def test_many_threads_run_one_graph(graph):
    def work(seed):
        random = np.random.default_rng(seed)
        for rows in [1, 50_000, 3, 700] * 5:
            x = random.random((rows, 4), np.float32)
            values, _ = graph.run({"x": x, "floor": 0.5})
            np.testing.assert_array_equal(values, np.sort(np.maximum(x, 0.5))[:, :1:-1])

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_a_run_that_is_large_by_its_constants_releases_the_gil():
    weights = np.ones((1000, 1000), np.float32)
    graph = tadpole.trace(lambda scale: tadpole.argmax(weights * scale), scale=("float32", []))
    go, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), has_run.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The other thread now runs only if this one gives the GIL up.
    try:
        other.start()
        go.set()
        assert any(graph.run({"scale": 2}) and has_run.is_set() for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_good_and_bad_runs_keep_no_references(graph):
    x = X.copy()
    before = sys.getrefcount(x)
    for _ in range(100):
        graph.run({"x": x, "floor": 4})
        for bad in {"x": x}, {"x": x, "floor": x}, {"x": x, "floor": "text"}:
            with pytest.raises((TypeError, ValueError)):
                graph.run(bad)
    del bad
    gc.collect()
    assert sys.getrefcount(x) == before


@pytest.mark.parametrize(
    "counted",
    [
        lambda x: tadpole.unique(x).values,
        lambda x: tadpole.reshape(tadpole.nonzero(x, packed=True, length=2), [-1]),
    ],
)
def test_two_counts_in_one_array_are_not_taken_for_equal(counted):
    def largest_of_rest(x):
        hits = tadpole.reshape(tadpole.nonzero(x), [-1])
        return tadpole.reduce_max(tadpole.slice(hits, tadpole.shape(counted(x)), [-1]))

    graph = tadpole.trace(largest_of_rest, x=("int32", ["n"]))
    assert graph.run({"x": [7, 7, 7, 0]})[0] == 2
