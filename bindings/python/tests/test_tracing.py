"""tadpole.trace: a traced graph does what its function does, and what cannot be traced is refused."""

import collections
import copy
import operator
import shutil
import subprocess
import traceback

import numpy as np
import pytest
import tadpole as tp

ROWS = ("float32", ["n", 6])
WEIGHTS = np.random.default_rng(0).standard_normal((6, 4), np.float32)


def random_array(dtype, shape, n):
    shape = [n if isinstance(length, str) else length for length in shape]
    return (np.random.default_rng(n).random(shape) * 6 - 3 * (dtype[0] == "f")).astype(dtype)


def assert_same_bits(actual, expected):
    expected = [np.asarray(array) for array in (expected if isinstance(expected, tuple) else [expected])]
    assert [(a.dtype, a.shape) for a in actual] == [(a.dtype, a.shape) for a in expected]
    assert [a.tobytes() for a in actual] == [a.tobytes() for a in expected]


def shape_of(traced):
    return tuple(length if isinstance(length, int) else length.symbol for length in traced.shape)


def check(function, lengths=(0, 1, 3, 200), **declared):
    """Holds the graph, and the types and shapes that the trace saw, against eager calls."""
    seen = []

    def recording(**inputs):
        result = function(**inputs)
        seen.extend(result if isinstance(result, tuple) else [result])
        return result

    graph = tp.trace(recording, **declared)
    for n in lengths:
        inputs = {name: random_array(*declaration, n) for name, declaration in declared.items()}
        outputs = graph.run(inputs)
        assert_same_bits(outputs, function(**inputs))
        for traced, output in zip(seen, outputs, strict=True):
            assert traced.dtype == output.dtype
            for claimed, length in zip(shape_of(traced), output.shape, strict=True):
                assert claimed is None or length == (n if isinstance(claimed, str) else claimed)
    return [shape_of(traced) for traced in seen]


def detect(boxes, scores):
    passing = scores > 0.25
    pairs = tp.nonzero(passing)
    values, best = tp.top_k(tp.boolean_mask(scores, passing), 5, mask=tp.boolean_mask(passing, passing))
    chosen = tp.gather(pairs, best, fill=0)
    return tp.gather(boxes, chosen[:, 0], fill=-1) * 0.1, values, chosen[:, 1]


def test_a_pipeline_with_lengths_that_depend_on_data():
    assert check(detect, boxes=("float32", ["n", 4]), scores=ROWS) == [(5, 4), (5,), (5,)]


CALLS = {
    "a number beside a float": lambda x: tp.where(x > 0.1, x, -np.inf),
    "two numbers": lambda x: tp.where(x > 0, 1, 0.5),
    "a float beside integers": lambda x: tp.multiply(tp.cast(x, "int8"), 0.1),
    "an integer beside bool": lambda x: tp.add(x > 0, 2),
    "a NumPy scalar": lambda x: tp.add(x, np.float64(0.1)),
    "a list": lambda x: tp.add(x, [0.1, 0.2, 0.3, 4, 5, 6]),
    "a list of indices": lambda x: tp.gather(x, [[5, -1]], axis=1, fill=0.1),
    "an array": lambda x: tp.matmul(x, WEIGHTS),
    "a strided array": lambda x: tp.concat([x, WEIGHTS.T[::-1]]),
    "a list of inputs": lambda x: tp.concat([x, tp.cast(x, np.float64), x], axis=1),
    "a choice": lambda x: tp.pad(x, [[0, 0], [2, 1]], mode="reflect"),
    "a float argument": lambda x: tp.pad(x, [[1, 0], [0, 2]], value=7),
    "a type": lambda x: tp.onehot(tp.argmax(x, axis=np.int64(1)), 6, on=2, dtype=np.int16),
    "a skipped input": lambda x: tp.onehot(tp.argmax(x, axis=1), 6, off=np.float32(-1)),
    "list arguments": lambda x: tp.permute(tp.reshape(x, [-1, 2, 3]), (2, 0, 1)),
    "one int for a list": lambda x: tp.reshape(x, -1),
    "several outputs": lambda x: tp.top_k(x, 2, largest=False),
    "an output by name": lambda x: tp.top_k(x, 2).indices + 1,
    "a scatter": lambda x: tp.scatter_elements(x, tp.top_k(x, 2).indices, 0.1, axis=1, reduction="add"),
    "coordinates": lambda x: tp.gather_nd(x, tp.nonzero(x > 0)[:, :1]) * 3,
    "two counts": lambda x: tp.gather_nd(
        x, tp.boolean_mask(tp.nonzero(x > 0), tp.boolean_mask(x, x > 0) > 1)
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_traced_equals_eager(name):
    check(CALLS[name], x=ROWS)


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint64"])
def test_numbers_take_the_type_beside_them(dtype):
    check(lambda x: (x * 3, 2 - x, 0.1 * x, x >= 2, tp.where(x != 1, x, 9)), x=(dtype, ["n"]))


def test_bfloat16_numbers_and_constants():
    torch = pytest.importorskip("torch")
    bias = torch.tensor([0.1, 0.2, 0.3], dtype=torch.bfloat16)

    def function(x):
        return tp.add(tp.multiply(x, 0.1), bias)

    x = torch.linspace(-9, 9, 30, dtype=torch.bfloat16).reshape(10, 3)
    (output,) = tp.trace(function, x=(torch.bfloat16, ["n", 3])).run({"x": x})
    assert output.dtype == torch.bfloat16
    assert torch.equal(output, function(x))


@pytest.mark.parametrize("name", ["add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne"])
def test_operators_are_numpys(name):
    apply = getattr(operator, name)
    row = WEIGHTS[:, 0]
    others = [0.5, 1, np.float32(2), row, row.tolist(), row.astype(np.int8)]
    check(lambda x: (apply(x, x), *(apply(x, y) for y in others), *(apply(y, x) for y in others)), x=ROWS)


@pytest.mark.parametrize("apply", [operator.truediv, operator.mod])
def test_division_operators_are_numpys(apply):
    row = WEIGHTS[:, 0]
    others = [0.5, -2, np.float32(2), row, row.tolist(), np.int8([3, -3, 1, 2, -1, 7])]
    check(lambda x: (apply(x, x), *(apply(x, y) for y in others), *(apply(y, x) for y in others)), x=ROWS)


def test_signs_and_integer_operators_are_numpys():
    check(
        lambda x, i: (-x, abs(x), -i, abs(i - 3), -i % 4, i % -4, 7 % (i + 1), i / 2.0),
        x=ROWS,
        i=("int32", ["n"]),
    )


def test_mask_and_matrix_operators():
    check(lambda x: ((x > 0) & ~(x > 1), (x < 0) | (x > 2), True & (x > 0)), x=ROWS)
    x = random_array(*ROWS, 3)
    graph = tp.trace(lambda x: (x @ WEIGHTS, WEIGHTS.T @ tp.permute(x)), x=ROWS)
    assert_same_bits(graph.run({"x": x}), (tp.matmul(x, WEIGHTS), tp.matmul(WEIGHTS.T, x.T)))


@pytest.mark.parametrize(
    ("key", "shape"),
    [
        (np.s_[:, 2], ("n",)),
        (np.s_[:2], (None, 6)),
        (np.s_[-1], (6,)),
        (np.s_[::-1, 4:0:-2], ("n", 2)),
        (np.s_[None, ..., None, 1:100], (1, "n", 1, 5)),
        (np.s_[1 : 10**30, np.int64(-6)], (None,)),
        (np.s_[..., :: -(10**30)], ("n", 1)),
        (np.s_[0, 0], ()),
        ((), ("n", 6)),
    ],
    ids=str,
)
def test_subscripts_are_numpys(key, shape):
    assert check(lambda x: x[key], lengths=[1, 2, 5], x=ROWS) == [shape]


def test_a_fixed_first_axis_can_be_unpacked():
    assert check(lambda x: tuple(x), x=("int32", [2, "n"])) == [("n",), ("n",)]


def test_shapes_are_given_where_they_are_known():
    def function(x):
        return tp.top_k(x, 2).values, tp.nonzero(x), tp.reshape(x, [-1]), tp.permute(x)

    assert check(function, x=ROWS) == [("n", 2), (None, 2), (None,), (6, "n")]


def test_types_and_symbols_can_be_compared():
    def function(x):
        assert x.shape == (x + 1).shape == ("n", 6)
        assert x.dtype == np.float32 and x.dtype == "float32" and x.dtype == WEIGHTS.dtype
        assert x.dtype != np.float64 and x.dtype != "text"
        assert repr(tp.nonzero(x)) == "<traced int64 [<traced length>, 2]>"
        return tp.cast(x > 0, x.dtype) + np.ones(x.shape[1], x.dtype)

    assert tp.trace(function, x=ROWS).run({"x": [[1, 0, 0, 0, 0, 2]]})[0].tolist() == [[2, 1, 1, 1, 1, 2]]


@pytest.mark.parametrize("length_of", [lambda x: x.shape[0], lambda x: tp.nonzero(x).shape[0]])
@pytest.mark.parametrize(
    "use",
    [
        lambda x, n: x + int(n),
        lambda x, n: [x] * n,
        lambda x, n: tp.nonzero(x, size=n + 1),
        lambda x, n: x * (n / 2),
        lambda x, n: x + 1 if n else x,
        lambda x, n: x + 1 if n == 0 else x,
        lambda x, n: x + 1 if n != tp.nonzero(x > 0).shape[0] else x,
        lambda x, n: tp.top_k(x, min(n, 3), axis=0),
    ],
)
def test_a_length_that_only_a_run_tells_is_no_number(use, length_of):
    with pytest.raises(TypeError, match=r"traced length|TracedLength"):
        tp.trace(lambda x: use(x, length_of(x)), x=ROWS)


def flattened(x):
    return tp.reshape(x, [x.shape[0], -1])


def best_hits(x):
    hits = tp.boolean_mask(x, x > 0)
    return tp.top_k(hits, tp.minimum(hits.shape[0], 100)).values


COMPUTED = {
    "a reshape": (lambda x: tp.reshape(x, (x.shape[0], 2, -1)), ("n", 2, 3)),
    "a product": (lambda x: tp.reshape(x, [np.int64(3) * x.shape[0], np.int8(2)]), (None, 2)),
    "one length for a list": (lambda x: tp.reshape(x[:, 0], x.shape[0]), ("n",)),
    "a whole shape": (lambda x: tp.reshape(tp.reshape(x, -1), tp.shape(x)), ("n", 6)),
    "pieces of a shape": (
        lambda x: tp.reshape(x, tp.concat([tp.shape(x)[::-1], np.int64([1])])),
        (6, "n", 1),
    ),
    "a clamped k": (lambda x: tp.top_k(x, tp.minimum(x.shape[0], 100), axis=0).values, (None, 6)),
    "a whole k": (lambda x: tp.top_k(x, k=x.shape[0], axis=0).indices, ("n", 6)),
    "a count": (best_hits, (None,)),
    "a subscript": (lambda x: x[-x.shape[0] // 2 :, : x.shape[0] % 4], (None, None)),
    "an index": (lambda x: x[tp.maximum(x.shape[0] - 2, 0)], (6,)),
    "a slice": (lambda x: tp.slice(x, [0, 2], [x.shape[0], -1]), ("n", 4)),
    "paddings": (lambda x: tp.pad(x, [[0, -x.shape[0] % 8], [1, 0]]), (None, 7)),
    "a depth": (lambda x: tp.onehot([0, 2], x.shape[0]), (2, "n")),
    "a constant repeated": (lambda x: tp.broadcast_to(0.5, [x.shape[0], 2]), ("n", 2)),
    "a range": (lambda x: tp.arange(0, x.shape[0], 1), ("n",)),
    "a range of floats": (lambda x: tp.arange(x.shape[0] + 2, 0, -0.5), (None,)),
    "beside floats": (lambda x: x / x.shape[0], ("n", 6)),
    "beside int32": (lambda x: x.shape[0] > tp.cast(x, "int32"), ("n", 6)),
    "a list as data": (lambda x: tp.gather(x, [0, x.shape[0] - 1]), (2, 6)),
    "a list and nothing else": (lambda x: tp.cast(x.shape, "float32"), (2,)),
    "a list beside a constant": (lambda x: tp.multiply(WEIGHTS, [0.1, x.shape[0], 2, x.shape[0]]), (6, 4)),
    "lists to join": (lambda x: tp.concat([[x.shape], [[1, 2]]]), (2, 2)),
    "a list after an operator": (lambda x: tp.cast(x[:, :2], "int32") * [3, x.shape[0]], ("n", 2)),
    "a row that is an array": (lambda x: tp.pad(x, [np.int64([1, 2]), (x.shape[0], 0)]), (None, None)),
    "a level": (lambda x: tp.onehot([0, 2], 3, on=x.shape[0]), (2, 3)),
    "levels of a type": (lambda x: tp.onehot([0], 3, on=x.shape[0], off=-x.shape[0], dtype="int32"), (1, 3)),
    "the other level": (lambda x: tp.onehot([0], 3, off=x.shape[0]), (1, 3)),
}


@pytest.mark.parametrize("name", COMPUTED)
def test_lengths_may_be_computed(name):
    function, shape = COMPUTED[name]
    assert check(function, lengths=[1, 3, 200, 3], x=ROWS) == [shape]


def test_lengths_divide_as_python_does():
    def function(x):
        n = x.shape[0]
        return [(n - 5) // 3, (5 - n) // -3, -7 // n, (n - 5) % 3, 7 % -n, n * n]

    graph = tp.trace(function, x=ROWS)
    for n in range(1, 9):
        x = random_array(*ROWS, n)
        assert [output.item() for output in graph.run({"x": x})] == function(x)
    with pytest.raises(ZeroDivisionError):
        tp.trace(lambda x: x.shape[0] // 0, x=ROWS)


def test_a_symbols_name_is_no_formula():
    graph = tp.trace(lambda x: flattened(x), x=("float32", ["b*q", "b", "q"]))
    stored = tp.Graph.from_bytes(graph.to_bytes())
    assert stored.run({"x": np.zeros((5, 2, 3), np.float32)})[0].shape == (5, 6)


def test_a_shape_that_a_run_gives_has_a_rank_if_its_size_is_fixed():
    def function(x, three, some):
        assert tp.reshape(x, three).ndim == tp.broadcast_to(x, three).ndim == 3
        assert "unknown rank" in repr(tp.reshape(x, some))
        assert shape_of(tp.reshape(tp.reshape(x, some), [three[0], -1, 2])) == (None, None, 2)
        return tp.shape(tp.reshape(x, some))

    graph = tp.trace(function, x=ROWS, three=("int32", [3]), some=("int64", ["rank"]))
    inputs = {"x": random_array(*ROWS, 2), "three": [2, 2, 3], "some": [1, -1, 2, 2]}
    assert graph.run(inputs)[0].tolist() == [1, 3, 2, 2]


def test_a_value_of_unknown_rank_may_have_any():
    def function(x, some):
        return tp.reduce_max(tp.pad(tp.reshape(x, some), [[0, 0]] * 4), 3)

    inputs = {"x": random_array(*ROWS, 2), "some": [1, 2, 3, 2]}
    graph = tp.trace(function, x=ROWS, some=("int64", ["rank"]))
    assert_same_bits(graph.run(inputs), function(**inputs))


@pytest.mark.parametrize("dtype", ["uint8", "float16"])
def test_a_length_is_not_wrapped_into_a_narrow_type(dtype):
    with pytest.raises(TypeError, match=f"{dtype} may not hold"):
        tp.trace(lambda x: x < x.shape[0], x=(dtype, ["n"]))


def test_a_length_beyond_int32_fails_the_run():
    graph = tp.trace(lambda x: x < x.shape[0] * 2**30, x=("int32", ["n"]))
    assert graph.run({"x": [5]})[0].tolist() == [True]
    with pytest.raises(ValueError, match="2147483648, which int32 cannot hold"):
        graph.run({"x": [5, 5]})


def test_calls_that_only_some_lengths_allow():
    check(lambda x, y: (x + y) * 0.1, x=ROWS, y=("float32", ["m", 6]))
    check(lambda x: (x + WEIGHTS) * 0.1, lengths=[1, 6], x=("float32", ["n", 4]))
    check(lambda x: tp.reshape(x, [11, 13]) * 0.1, lengths=[143], x=("float16", ["n"]))
    check(lambda x: tp.top_k(x, 20_000).values * 0.1, lengths=[20_001], x=("float32", ["n"]))


def test_inputs_whose_values_set_a_shape():
    def function(x, k):
        values, _ = tp.top_k(x, k[0])
        return values * 0.1, tp.pad(x, tp.reshape(k, [2, 2])) - 1, tp.onehot(k, k[1] + 1) + 1

    check(function, x=ROWS, k=("int64", [4]))


def test_a_rank_that_only_a_run_tells_is_not_guessed():
    def function(x, at):
        picked = tp.gather_nd(x, at) * 0.1
        with pytest.raises(ValueError, match="rank"):
            _ = picked.shape
        return picked

    graph = tp.trace(function, x=("float32", [6, 4]), at=("int64", ["depth"]))
    for at in (1,), (1, 2):
        assert_same_bits(graph.run({"x": WEIGHTS, "at": at}), WEIGHTS[at] * np.float32(0.1))


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (lambda x: x + 1, ("output",)),
        (lambda x: [x + 1, x + 2], ("output_0", "output_1")),
        (lambda x: tp.top_k(x), ("values", "indices")),
        (lambda x: collections.namedtuple("Pair", "high low")(x + 1, x - 1), ("high", "low")),
        (lambda x: {"add_1": x + 1 + 2, "constant_0": x, "größe": x}, ("add_1", "constant_0", "größe")),
    ],
)
def test_outputs_are_named_by_what_is_returned(function, names):
    assert tp.trace(function, x=ROWS).outputs == names


def test_an_input_a_constant_or_one_value_twice_may_be_returned():
    def function(x, unused):
        y = x + 1
        return {"x": x, "copy": x, "y": y, "again": y, "weights": WEIGHTS, "twice": WEIGHTS, "three": 3}

    graph = tp.trace(function, x=ROWS, unused=(bool, []))
    assert [declared.name for declared in graph.inputs] == ["x", "unused"]
    x = random_array(*ROWS, 2)
    assert_same_bits(graph.run({"x": x, "unused": True}), tuple(function(x, True).values()))


def test_constants_and_arguments_are_taken_when_they_are_met():
    def function(x):
        row, shape = np.ones(6, np.float32), [-1]
        first = tp.reshape(x + row, shape)
        row[:], shape[:] = 2, [2, -1]
        return first, tp.reshape(x + row, shape)

    check(function, x=ROWS)


def test_a_constant_is_stored_once_and_only_if_it_is_needed():
    row = np.arange(10_000, dtype=np.float32)
    graph = tp.trace(lambda x: [x + row + row, x * (row + 1)][0], x=("float32", [10_000]))
    assert row.nbytes < len(graph.to_bytes()) < 2 * row.nbytes


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x if x > 0 else 0, TypeError, "used as a bool.*tadpole.where"),
        (lambda x: float(x[0, 0]), TypeError, "used as a number"),
        (lambda x: x[: tp.argmax(x)], TypeError, "used as a number"),
        (lambda x: np.asarray(x), TypeError, "used as an array"),
        (lambda x: np.exp(x), TypeError, "used as an array"),
        (lambda x: tp.add(x, [x, x]), TypeError, "traced"),
        (lambda x: tp.add(x, 1, out=WEIGHTS), TypeError, "out"),
        (lambda x: tp.add(WEIGHTS, 1, out=x), TypeError, "traced"),
        (lambda x: copy.deepcopy(x), TypeError, "copied or pickled"),
        (lambda x: list(x), TypeError, "no fixed first length"),
        (lambda x: operator.setitem(x, 0, 1), TypeError, "cannot be changed"),
        (lambda x: x[x > 0], TypeError, "boolean_mask"),
        (lambda x: x[[0, 1]], TypeError, "gather"),
        (lambda x: x[True], TypeError, "of type bool"),
        (lambda x: tp.argmax(x) & 1, TypeError, "only bool"),
        (lambda x: tp.argmax(x) / 2, TypeError, "tadpole.divide, which truncates"),
        (lambda x: [1, 2] / tp.argmax(x), TypeError, "tadpole.divide, which truncates"),
        (lambda x: x / tp.argmax(x), TypeError, "float64 in NumPy"),
        (lambda x: -(x > 0), TypeError, "bool"),
        (lambda x: tp.argmax(x) * x, TypeError, "float64 in NumPy"),
        (lambda x: tp.trace(lambda y: y + x, y=ROWS), ValueError, "another trace"),
        (lambda x: tp.trace(lambda y: x, y=ROWS), ValueError, "another trace"),
        (lambda x: None, TypeError, "output 'output' is of type NoneType"),
        (lambda x: (x, tp.top_k(x)), TypeError, "output 'output_1'.*expected one traced value"),
        (lambda x: {}, ValueError, "no outputs"),
        (lambda x: {0: x}, TypeError, "expected a str"),
        (lambda x: {"a\0b": x}, ValueError, "zero byte"),
        (lambda x: {"x": x + 1}, ValueError, "output 'x' has the name of an input"),
    ],
)
def test_what_cannot_be_traced_is_refused_in_words(function, error, message):
    with pytest.raises(error, match=message):
        tp.trace(function, x=ROWS)


def test_a_value_is_refused_after_its_trace():
    kept = []
    tp.trace(lambda x: kept.append(x) or x, x=ROWS)
    with pytest.raises(ValueError, match="after its trace ended"):
        tp.add(kept[0], 1)


@pytest.mark.parametrize(
    ("declared", "error"),
    [
        ("float32", TypeError),
        (("float32", "n"), TypeError),
        (("float33", [1]), TypeError),
        (("float32", [None]), TypeError),
        (("float32", [1.5]), TypeError),
        (("float32", [-1]), ValueError),
        (("float32", [""]), ValueError),
        (("float32", [1] * 100), ValueError),
    ],
    ids=str,
)
def test_a_bad_declaration_names_its_input(declared, error):
    with pytest.raises(error, match="input 'x'"):
        tp.trace(lambda x: x, x=declared)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: tp.top_k(x, 7),
        lambda x: tp.top_k(x, 1, axis=2),
        lambda x: tp.top_k(x, 1, axis=0.5),
        lambda x: tp.top_k(x, 1, axis=2**70),
        lambda x: tp.top_k(x, 1, largest="no"),
        lambda x: tp.top_k(x, tp.argmax(x), axis=2),
        lambda x: tp.add(x, WEIGHTS[0]),
        lambda x: tp.gather(x, x),
        lambda x: tp.add(tp.cast(x, "uint8"), 300),
        lambda x: tp.pad(x, [[0, 0], [1, 1]], mode="mirror"),
        lambda x: tp.pad(x, [[0, 0], [1, 1]], mode=9),
        lambda x: tp.reshape(x, ["n", 6]),
        lambda x: tp.cast(x, "float33"),
        lambda x: tp.add(x, "text"),
    ],
)
def test_a_bad_call_raises_the_eager_error_at_its_line(call):
    with pytest.raises((ValueError, TypeError, IndexError)) as eager:
        call(random_array(*ROWS, 3))
    with pytest.raises(eager.type) as traced:
        tp.trace(call, x=ROWS)
    assert str(traced.value).split()[:2] == str(eager.value).split()[:2]
    assert call.__code__ in [frame.f_code for frame, _ in traceback.walk_tb(traced.tb)]


@pytest.fixture
def saved_detection(tmp_path):
    """Saves a traced graph and its inputs, and gives the eager results."""
    declared = {"boxes": ("float32", ["n", 4]), "scores": ROWS}
    tp.trace(detect, **declared).save(tmp_path / "detect.tpg")
    inputs = {name: random_array(*declaration, 50) for name, declaration in declared.items()}
    for name, array in inputs.items():
        np.save(tmp_path / f"{name}.npy", array)
    return detect(**inputs)


def saved_outputs(folder):
    return [np.load(folder / f"output_{index}.npy") for index in range(3)]


def test_the_command_runs_a_traced_graph(saved_detection, tmp_path, build_dir):
    command = build_dir / "bin" / "tadpole"
    if not command.exists():
        pytest.skip("this build has no tadpole command")
    outputs = [f"-o output_{index}=output_{index}.npy" for index in range(3)]
    arguments = " ".join(["graph run detect.tpg scores=scores.npy boxes=boxes.npy", *outputs])
    subprocess.run([command, *arguments.split()], cwd=tmp_path, check=True)
    assert_same_bits(saved_outputs(tmp_path), saved_detection)


SERVER = """
import java.nio.file.Path;
import java.util.Map;
import tadpole.*;

class Serve {
  public static void main(String[] arguments) {
    Graph graph = Graph.load(Path.of("detect.tpg"));
    Tensor boxes = Tensor.loadNpy(Path.of("boxes.npy"));
    Tensor scores = Tensor.loadNpy(Path.of("scores.npy"));
    graph.run(Map.of("boxes", boxes, "scores", scores))
        .forEach((name, output) -> output.saveNpy(Path.of(name + ".npy")));
  }
}
"""


def test_java_serves_a_traced_graph(saved_detection, tmp_path, build_dir):
    jar = build_dir / "java" / f"tadpole-{tp.__version__}.jar"
    if not jar.exists() or not shutil.which("java"):
        pytest.skip("it needs java, and a build with TADPOLE_JAVA")
    (tmp_path / "Serve.java").write_text(SERVER)
    subprocess.run(["java", "-cp", jar, "Serve.java"], cwd=tmp_path, check=True)
    assert_same_bits(saved_outputs(tmp_path), saved_detection)


def test_an_input_stands_in_for_its_argument_before_later_ones():
    def search(k):
        return tp.nearest(np.float32([0]), np.float32([[3], [1], [2]]), k, metric="l2").indices

    two = np.array([2])
    assert search(two).tolist() == [1, 2]
    assert tp.trace(search, k=("int64", [1])).run({"k": two})[0].tolist() == [1, 2]
    with pytest.raises(TypeError, match="'k' is missing"):
        search(None)
