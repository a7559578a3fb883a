"""Models as a whole: their inputs, constants and names, cuts, refusals and the command."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import tadpole
from onnx_models import model_of
from tadpole import Graph, GraphInput
from tadpole._onnx import checks
from tadpole._onnx.command import import_onnx

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)


def reasons(model, **cut):
    with pytest.raises(ValueError, match="cannot be imported") as caught:
        Graph.from_onnx(model, **cut)
    return [line.strip() for line in str(caught.value).splitlines()[1:]]


def ops_of(graph):
    return re.findall(r"^[\w+]+(?=\()", graph.describe(), re.MULTILINE)


def network():
    """A backbone that Tadpole cannot run, and then what it can."""
    body = """
        hidden = MatMul(image, weights)
        logits = Tanh(hidden)
        shifted = Add(logits, bias)
        values, indices = TopK(shifted, k)
    """
    weights, bias = np.ones((100, 3), np.float32), np.float32([9, 0, 0])
    return model_of(body, "float[batch, 100] image, int64[1] k", "values indices", weights=weights, bias=bias)


def save_apart(model, path):
    onnx.save(model, path, save_as_external_data=True, all_tensors_to_one_file=False, size_threshold=0)


def test_symbols_are_kept_and_unnamed_lengths_differ():
    model = model_of(
        "y = Concat<axis=0>(a, b, c)", "float[?, length_1] a, float[1, length_1] b, float[1, ?] c"
    )
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_value = -1
    model.graph.input[2].type.tensor_type.shape.dim[0].dim_param = "b*q"
    graph = Graph.from_onnx(model)
    assert [each.shape for each in graph.inputs] == [
        ("length_2", "length_1"),
        ("length_3", "length_1"),
        ("b*q", "length_4"),
    ]
    assert graph.run({"a": X, "b": X[:1], "c": X[:0]})[0].shape == (3, 3)


def test_outputs_may_be_inputs_constants_or_repeated():
    model = model_of(
        "y = Identity(x)\n z = Identity(c)", "float[2, 3] x, int64 c, bool unused", "x y y c z", c=5
    )
    graph = Graph.from_onnx(model)
    assert [each.name for each in graph.inputs] == ["x", "unused"]
    assert graph.outputs == ("x", "y", "y_1", "c", "z")
    assert [each.tolist() for each in graph.run({"x": X, "unused": True})] == [X.tolist()] * 3 + [5, 5]
    assert Graph.from_onnx(model, ["c"], ["z"]).run({"c": 6}) == (6,)


def test_names_may_be_any_text_and_nodes_in_any_order():
    names = ['/a b="\u202e', "constant_0", "größe:0"]
    model = model_of("y = Add(t, c)\n t = Add(x, x)", "float[2, 3] x", c=np.float32(1))
    last, first = model.graph.node
    model.graph.input[0].name = first.input[0] = first.input[1] = names[0]
    model.graph.output[0].name = last.output[0] = names[1]
    first.output[0] = last.input[0] = names[2] * 500 + "\n"
    graph = Graph.from_bytes(Graph.from_onnx(model).to_bytes())
    assert graph.outputs == (names[1],)
    np.testing.assert_array_equal(graph.run({names[0]: X})[0], 2 * X + 1)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n + " * 500
    assert Graph.from_onnx(model).inputs[0].shape == ("length_1", 3)
    first.op_type, first.name = "Bad\x1b[2J", "/a b\n=\u202e"
    assert reasons(model) == [r"node '/a b\n=\u202e' (Bad\x1b[2J): Tadpole does not import this op"]


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_constants(indices):
    values, indices = (
        onnx.numpy_helper.from_array(np.float32([7, 8]), "w"),
        onnx.numpy_helper.from_array(np.array(indices)),
    )
    model = model_of("y = Identity(w)")
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [2, 3]))
    assert Graph.from_onnx(model).run({})[0].tolist() == [[0, 7, 0], [0, 0, 8]]
    model.graph.sparse_initializer[0].dims[0] = 1
    assert reasons(model) == ["value 'w': a sparse tensor has an index outside its shape, [1, 3]"]
    model.graph.sparse_initializer[0].values.CopyFrom(onnx.numpy_helper.from_array(np.float32([7]), "w"))
    assert "has values of shape [1] and int64 indices of shape [2" in reasons(model)[0]
    model.graph.sparse_initializer[0].dims[0] = 2**40
    assert "expected at most" in reasons(model)[0]


def test_local_functions_are_inlined():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "mine": 1]>
        g (float[2, 3] x) => (float[2, 3] y) { y = mine.Twice(x) }
        <domain: "mine", opset_import: ["": 18]> Twice (a) => (b) { b = Add(a, a) }
    """)
    np.testing.assert_array_equal(Graph.from_onnx(model).run({"x": X})[0], 2 * X)


@pytest.mark.parametrize(("last", "message"), [("Neg", "more than 64 MiB"), ("mine.F0", "calls itself")])
def test_functions_that_multiply_are_refused(last, message):
    header = '<domain: "mine", opset_import: ["": 18, "mine": 1]>'
    model = model_of("y = mine.F0(x)", "float x", opset=18)
    model.opset_import.add(domain="mine", version=1)
    for n, callee in enumerate([*(f"mine.F{n}" for n in range(1, 50)), last]):
        text = f"{header} F{n} (a) => (c) {{ b = {callee}(a)\n c = {callee}(b) }}"
        model.functions.append(onnx.parser.parse_function(text))
    with pytest.raises(ValueError, match=f"functions cannot be inlined: .*{message}"):
        Graph.from_onnx(model)


def test_inference_does_not_follow_a_shape_that_keeps_doubling():
    doubling = [f"t{n + 1} = Concat<axis=0>(t{n}, t{n})" for n in range(50)]
    model = model_of("\n".join(["t0 = Shape(x)", *doubling, "y = Neg(t50)"]), "float[n] x")
    assert Graph.from_onnx(model, ["t50"]).inputs == (GraphInput("t50", "int64", (2**50,)),)


def test_a_cut_leaves_out_other_nodes_and_their_weights(tmp_path):
    save_apart(network(), tmp_path / "model.onnx")
    (tmp_path / "weights").unlink()
    graph = Graph.from_onnx(tmp_path / "model.onnx", inputs=["k", "logits"], outputs=["indices", "shifted"])
    assert graph.inputs == (GraphInput("k", "int64", (1,)), GraphInput("logits", "float32", ("batch", 3)))
    indices, shifted = graph.run({"logits": X, "k": [2]})
    assert (indices.tolist(), shifted.tolist()) == ([[0, 2], [0, 2]], [[6, -2, -1], [9, 1, 2]])


def test_outputs_alone_keep_the_inputs_that_they_need_and_the_model_is_unchanged():
    model = network()
    assert [each.name for each in Graph.from_onnx(model, outputs=["hidden"]).inputs] == ["image"]
    Graph.from_onnx(model, inputs=["logits", "k"])
    assert model == network()


def test_a_cut_may_replace_one_output_of_a_node():
    model = model_of("a, b = Split<num_outputs=2>(x)\n y = Add(a, b)", "float[2, 3] x")
    assert Graph.from_onnx(model, ["x", "a"]).run({"x": X, "a": X[1:]})[0].tolist() == [[0, 2, 4]]


def test_a_bad_cut_says_why():
    model = network()
    assert reasons(model, inputs=["logits"]) == [
        "value 'k': the outputs need this input of the model, which is not among the named inputs"
    ]
    with pytest.raises(ValueError, match="no value named 'logit'"):
        Graph.from_onnx(model, inputs=["logit", "k"])
    with pytest.raises(TypeError, match="expected a list of names"):
        Graph.from_onnx(model, outputs="values")
    model.graph.node[1].domain = "mine"
    model.opset_import.add(domain="mine", version=1)
    assert reasons(model, inputs=["logits", "k"]) == [
        "input 'logits': its type or its rank is unknown; declare both in the model's value_info"
    ]
    model.graph.value_info.append(
        onnx.helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [None, 3])
    )
    assert Graph.from_onnx(model, ["logits", "k"]).outputs == ("values", "indices")


def test_external_data_comes_only_from_the_models_folder(tmp_path):
    path = tmp_path / "folder" / "model.onnx"
    path.parent.mkdir()
    save_apart(model_of("y = Identity(w)", w=X), path)
    np.testing.assert_array_equal(Graph.from_onnx(str(path)).run({})[0], X)
    model = onnx.load(path, load_external_data=False)
    assert "pass the model's path" in reasons(model)[0]

    outside = (path.parent / "w").rename(tmp_path / "w")
    (path.parent / "link").symlink_to(outside)
    (path.parent / "short").write_bytes(b"1234")
    for location in "w", "../w", str(outside), "link", "short":
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        (reason,) = reasons(path)
        assert reason.startswith("value 'w': ")
        assert reason.endswith("folder/w', which is missing") == (location == "w")


def test_one_error_lists_every_refused_node():
    body = """
        [a] t = Tanh(x)
        [b] s = Squeeze(t)
        [c] r = ReduceSum(x, axes)
        [d] u = com.example.Add(s, r)
        [e] v = Add<broadcast=1>(u, u)
        [f] w = Cast<to=8>(x)
        [g] m = Add(x, axes)
        [h] p = Pad<mode="mirror">(x, pads)
        [i] q = Reshape(x, shape)
        [j] z = Gemm<alpha=0.5>(square, square)
        [k] o = Pow(x, x)
        [unneeded] n = Erf(x)
    """
    inputs = "float[n, 3] x, int64[1] axes, int64[rank] shape, int32[2, 2] square"
    expected = [
        r"'a' \(Tanh\): Tadpole does not import this op",
        r"'b' \(Squeeze\): with no axes, the rank .* depends on the run",
        r"'c' \(ReduceSum\): only a run tells its axes",
        r"'d' \(com.example.Add\): .* own domain",
        r"'e' \(Add\): the op has no attribute 'broadcast'",
        r"'f' \(Cast\): Tadpole has no type for STRING",
        r"'g' \(Add\): .*int64",
        r"'h' \(Pad\): mode is 'mirror'",
        r"'i' \(Reshape\): only a run tells how many values the shape has",
        r"'j' \(Gemm\): alpha is 0.5",
        r"'k' \(Pow\): expected one constant as the exponent",
    ]
    model = model_of(body, inputs, "v w m p q z o", pads=[1, 1, 1, 1])
    model.opset_import.add(domain="com.example", version=1)
    for reason, pattern in zip(reasons(model), expected, strict=True):
        assert re.match("node " + pattern, reason)


def test_versions(monkeypatch):
    assert Graph.from_onnx(model_of("y = Add(x, x)", "float x", opset=7)).run({"x": 1}) == (2,)
    assert "expected 7 or later" in reasons(model_of("y = Add(x, x)", "float x", opset=6))[0]
    assert "is newer than onnx" in reasons(model_of("y = Add(x, x)", "float x", opset=999))[0]
    monkeypatch.setattr(checks, "NEWEST_VERSION", 24)
    model = model_of("t = Add(x, x)\n y = Identity(t)", "float x", opset=26)
    assert reasons(model) == [
        "node 1, which makes 'y' (Identity): the op changed in opset 25; Tadpole knows up to 24"
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Neg(t)\n t = Neg(y)", "cycle"),
        ("y = Neg(x)\n y = Abs(x)", "defines 'y' twice"),
        ("y = Neg(t)", "'t': the model does not define it"),
        ("y = Neg(x, x)", r"\(Neg\): .*input size 2"),
        ("y = Softmax<axis=2>(x)", r"\(Softmax\): .*axis"),
        ("y = Reshape(x, four)", r"\(Reshape\): .*cannot hold"),
        ("y, i = TopK(x, four)", r"\(TopK\): .*k is 4"),
        ("y = Div(four, zero)", r"\(Div\): .*zero"),
    ],
)
def test_a_malformed_model_is_refused(body, message):
    with pytest.raises(ValueError, match=message):
        Graph.from_onnx(model_of(body, "float[2, 3] x", four=[4], zero=0))


def test_a_fault_that_only_the_plan_finds_is_a_refusal_too():
    model = model_of("t = Expand(c, shape)\n y = Gather(t, at)", c=[1], shape=[5000], at=[6000])
    assert re.match("as a whole: .*is 6000", reasons(model)[0])


def test_only_the_names_of_inputs_and_outputs_must_be_utf8():
    def garbled(name):
        model = model_of("MID = Add(IN_, ONE)\n OUT = Neg(MID)", "float IN_", "OUT", ONE=np.float32(1))
        return onnx.ModelProto.FromString(model.SerializeToString().replace(name, b"\xff\xfe\xfd"))

    assert reasons(garbled(b"IN_")) == [r"input b'\xff\xfe\xfd': its name is not UTF-8"]
    assert reasons(garbled(b"OUT")) == [r"output b'\xff\xfe\xfd': its name is not UTF-8"]
    assert Graph.from_onnx(garbled(b"MID")).run({"IN_": 2}) == (-3,)
    assert "its type or its rank is unknown" in reasons(garbled(b"ONE"), inputs=["MID"])[0]


def test_an_output_with_no_name_is_refused():
    model = model_of("y = Neg(x)", "float x")
    model.graph.output.add()
    assert reasons(model) == ["value '': the model does not define it"]


def test_what_is_not_a_model_is_refused(tmp_path):
    for contents in b"", b"version https://git-lfs", network().SerializeToString()[:-300]:
        (tmp_path / "bad.onnx").write_bytes(contents)
        with pytest.raises(ValueError, match="not an ONNX model"):
            Graph.from_onnx(tmp_path / "bad.onnx")
    with pytest.raises(FileNotFoundError):
        Graph.from_onnx(tmp_path / "absent.onnx")
    with pytest.raises(TypeError, match="GraphProto"):
        Graph.from_onnx(network().graph)


def test_an_exporters_shape_arithmetic_leaves_no_nodes():
    body = """
        shape = Shape(x)
        batch = Gather(shape, zero)
        first = Unsqueeze(batch, axes)
        flat_shape = Concat<axis=0>(first, rest)
        flat = Reshape(x, flat_shape)
        wanted = Concat<axis=0>(first, rest)
        rank = Shape(wanted)
        ones = ConstantOfShape<value=int64[1] {1}>(rank)
        marks = Mul(ones, rest)
        is_kept = Equal(wanted, marks)
        lengths = Where(is_kept, ones, wanted)
        same = Expand(flat, lengths)
        single = Cast<to=1>(same)
        found = NonZero(single)
        y = Transpose(found)
    """
    graph = Graph.from_onnx(model_of(body, "float[b, 3, 1] x", zero=0, axes=[0], rest=[-1]))
    assert ops_of(graph) == ["reshape", "nonzero"]
    np.testing.assert_array_equal(graph.run({"x": X[..., None]})[0], np.argwhere(X))


def test_a_large_fill_is_not_stored():
    graph = Graph.from_onnx(model_of("t = ConstantOfShape(s)\n y = Add(x, t)", "float x", s=[2000, 2000]))
    assert len(graph.to_bytes()) < 2000


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "tadpole", "import-onnx", *arguments], capture_output=True, text=True
    )


def test_the_command_writes_a_file_that_runs_without_python(tmp_path):
    model, stored = tmp_path / "model.onnx", tmp_path / "model.tpg"
    onnx.save(network(), model)
    result = command(model, "-o", stored, "--inputs", "logits", "k", "--outputs", "indices")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    executable = Path(tadpole._core.__file__).with_name("tadpole")
    subprocess.run(
        [executable, "graph", "run", stored, "[[0,1,2]]", "[2]", "-o", tmp_path / "out.npy"], check=True
    )
    assert np.load(tmp_path / "out.npy").tolist() == [[0, 2]]

    before = stored.read_bytes()
    result = command(model, "-o", stored)
    assert result.returncode == 1
    assert result.stderr.startswith(
        "tadpole: the model cannot be imported:\n  node 1, which makes 'logits' (Tanh)"
    )
    assert stored.read_bytes() == before
    assert command(model).returncode == 2


@pytest.mark.parametrize("target", ["model", "link", "weights", "w.tpg", "other.onnx", "graph.json"])
def test_the_command_spares_the_model_and_files_of_other_formats(tmp_path, capsys, target):
    contents = model_of("y = Neg(x)", "float x").SerializeToString()
    (tmp_path / "link").symlink_to("model")
    for name in "model", target:
        (tmp_path / name).write_bytes(contents)
    assert import_onnx([str(tmp_path / "model"), "-o", str(tmp_path / target)]) == 1
    assert f"{target}': -o " in capsys.readouterr().err
    assert (tmp_path / target).read_bytes() == contents


def test_the_command_replaces_an_empty_file_or_a_graph_file(tmp_path):
    (tmp_path / "out").touch()
    for name in "ab":
        onnx.save(model_of(f"{name} = Neg(x)", "float x", name), tmp_path / "model.onnx")
        assert import_onnx([str(tmp_path / "model.onnx"), "-o", str(tmp_path / "out")]) == 0
        assert Graph.load(tmp_path / "out").outputs == (name,)


def test_onnx_is_needed_only_to_import():
    script = "import sys; sys.modules['onnx'] = None; from tadpole.__main__ import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "import-onnx", "a", "-o", "b"], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert result.stderr.startswith("tadpole: importing a model needs the onnx package")
