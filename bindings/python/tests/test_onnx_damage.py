"""Small valid models, damaged at random. Each must be imported, or refused with a ValueError that prints."""

import functools
import random

import numpy as np
import onnx
import pytest
from onnx_models import model_of
from tadpole import Graph
from tadpole._onnx.node import CONVERTERS

INPUTS = "float[n, 3] x, float[2, 3] f, bool[2, 3] mask, int64[1] k, int64[2, 3] at, float[1, 3, 4] boxes"
CONSTANTS = {
    "zero": 0,
    "three": 3,
    "first": [0],
    "last": [-1],
    "lengths": [2, 3],
    "parts": [1, 2],
    "pads": [1, 0, 0, 2],
    "points": [[1], [0]],
    "flags": [True, False],
    "half": np.float32(0.5),
    "levels": np.float32([0, 1]),
    "w": np.ones((3, 3), np.float32),
    "scores": np.ones((1, 2, 3), np.float32),
}
BODIES = [
    "t = Where(mask, x, f)\n y = NonZero(t)",
    "t = Compress<axis=0>(f, flags)\n y = Gather<axis=1>(t, zero)",
    "t = GatherElements<axis=1>(f, at)\n y = GatherND<batch_dims=1>(t, points)",
    't = ScatterElements<axis=1, reduction="add">(f, at, f)\n y = ScatterND(t, points, f)',
    't = Slice(x, first, k, last, last)\n y = Pad<mode="constant">(t, pads, half)',
    "t = OneHot<axis=0>(at, three, levels)\n y = Hardmax<axis=1>(t)",
    "t, i = TopK<largest=0>(x, k)\n y = ArgMax<keepdims=0, select_last_index=1>(i)",
    "y, i, j, c = Unique<axis=0, sorted=0>(f)",
    "y = NonMaxSuppression<center_point_box=1>(boxes, scores, k, half, half)",
    "t = Pow(x, half)\n u = Clip(t, half, half)\n v = Floor(u)\n y = Mod<fmod=1>(v, f)",
    "t = Cast<to=10>(x)\n u = CastLike(f, t)\n y = Max(t, u, t)",
    "t = CumSum<reverse=1>(x, zero)\n u = ReduceMax(t, first)\n y = ReduceL2<keepdims=0>(u)",
    "t = Gemm<alpha=2.0, transB=1>(x, w, half)\n y = MatMul(t, w)",
    "t = Transpose<perm=[1, 0]>(at)\n u = MatMul(at, t)\n y = ReduceMean(u, last)",
    "s = Shape<start=0, end=1>(x)\n t = Concat<axis=0>(s, last)\n y = Reshape<allowzero=0>(x, t)",
    "t = Unsqueeze(x, first)\n u = Squeeze(t, first)\n y = Flatten<axis=1>(u)",
    "t = Expand(levels, parts)\n y = Tile(t, lengths)",
    "t, u = Split<axis=1>(x, parts)\n y, v = Split<num_outputs=2>(t)",
    "s = Size(x)\n t = Range(zero, s, three)\n u = Range(zero, three, three)\n y = Add(t, u)",
    "t = Constant<value_ints=[2, 3]>()\n y = ConstantOfShape<value=int32[1] {1}>(t)",
]
NUMBERS = [0, 1, 2, 3, -1, -2, 7, 8, 16, 33, 65, 2**16, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, -(2**63)]
WORDS = ["", ".", "..", "?", "\0", "a\n\x1b", "-1", "9" * 30, "t", "y", "x", "mine", "offset", "length"]


def small_model(body, opset=21):
    words = set(body.replace("(", " ").replace(")", " ").replace(",", " ").split())
    model = model_of(body, INPUTS, opset=opset, **{name: c for name, c in CONSTANTS.items() if name in words})
    for unused in [each for each in model.graph.input if each.name not in words]:
        model.graph.input.remove(unused)
    return model


@functools.cache
def valid_models():
    models = [small_model(body) for body in BODIES]
    models.append(small_model("t = Softmax<axis=0>(x)\n y = Unsqueeze<axes=[0]>(t)", opset=11))

    external = small_model("y = MatMul(x, w)")
    onnx.external_data_helper.set_external_data(external.graph.initializer[0], "weights", 0, 36)
    external.graph.initializer[0].ClearField("raw_data")

    sparse = small_model("y = Add(x, s)")
    values = onnx.helper.make_tensor("s", onnx.TensorProto.FLOAT, [2], [7, 8])
    indices = onnx.helper.make_tensor("", onnx.TensorProto.INT64, [2, 2], [0, 1, 1, 2])
    sparse.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [2, 3]))

    function = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "mine": 1]>
        g (float[2, 3] x) => (float[2, 3] y) { y = mine.Soft<along=0>(x) }
        <domain: "mine", opset_import: ["": 18]>
        Soft <along> (a) => (b) { b = Softmax<axis: int = @along>(a) }
    """)
    return [*models, external, sparse, function]


def fields_in(message):
    """Gives each field that is set, at any depth, with its owner."""
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from fields_in(child)


def any_value(chance, field, model):
    if field.type == field.TYPE_STRING:
        used = [name for node in model.graph.node for name in (*node.input, *node.output)]
        return chance.choice(chance.choice([WORDS, used or WORDS, list(CONVERTERS)]))
    if field.type == field.TYPE_BYTES:
        return np.int64(chance.choices(NUMBERS, k=chance.choice([0, 1, 1, 2, 2, 4]))).tobytes()
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return chance.choice([0, -1, 0.5, 1e30, np.inf, np.nan])
    return chance.choice(NUMBERS) if chance.random() < 0.7 else chance.randrange(30)


def change_a_field(chance, model):
    owner, field = chance.choice(list(fields_in(model)))
    if chance.random() < 0.15:
        field = chance.choice(owner.DESCRIPTOR.fields)
    value = getattr(owner, field.name)
    try:
        if chance.random() < 0.1:
            owner.ClearField(field.name)
        elif hasattr(value, "append"):
            change_a_list(chance, value, None if field.message_type else any_value(chance, field, model))
        elif field.message_type:
            value.SetInParent()
        else:
            setattr(owner, field.name, any_value(chance, field, model))
    except ValueError:  # The field cannot hold the number.
        change_a_field(chance, model)


def change_a_list(chance, items, item):
    """`item` is None for a list of messages."""
    position = chance.randrange(len(items)) if items and chance.random() < 0.8 else None
    if position is not None and chance.random() < 0.3:
        del items[position]
    elif item is None:
        items.append(items[position]) if position is not None else items.add()
    elif position is None:
        items.append(item)
    else:
        items[position] = item


def damaged(seed):
    chance = random.Random(seed)
    model = onnx.ModelProto()
    model.CopyFrom(chance.choice(valid_models()))
    for _ in range(chance.randrange(4)):
        change_a_field(chance, model)
    contents = bytearray(model.SerializeToString())
    while contents and chance.random() < 0.3:
        contents[chance.randrange(len(contents))] = chance.choice([0, 1, 0xFF, chance.randrange(256)])
    return bytes(contents)


def is_imported(folder, contents, **cut):
    (folder / "model.onnx").write_bytes(contents)
    try:
        graph = Graph.from_onnx(folder / "model.onnx", **cut)
    except ValueError as error:
        assert type(error) is ValueError
        assert str(error).replace("\n  ", "").isprintable()
        return False
    assert Graph.from_bytes(graph.to_bytes()).outputs == graph.outputs
    return True


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "weights").write_bytes(CONSTANTS["w"].tobytes())
    return tmp_path


def test_the_models_are_valid_before_the_damage(folder):
    assert all(is_imported(folder, model.SerializeToString()) for model in valid_models())


@pytest.mark.filterwarnings("ignore:Ignoring unknown external data key")
def test_a_damaged_model_is_imported_or_refused(folder):
    outcomes = [is_imported(folder, damaged(seed)) for seed in range(1000)]
    assert 200 < sum(outcomes) < 800
