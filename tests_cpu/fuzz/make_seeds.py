"""Usage: make_seeds.py DIRECTORY. Writes small valid inputs to start fuzzing from, and a dictionary."""

import io
import itertools
import json
import sys
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np

TYPES = {
    "?": "BOOL",
    "i1": "I8",
    "i2": "I16",
    "i4": "I32",
    "i8": "I64",
    "u1": "U8",
    "u2": "U16",
    "u4": "U32",
    "u8": "U64",
    "f2": "F16",
    "f4": "F32",
    "f8": "F64",
}
SHAPES = [(), (5,), (2, 3), (0, 3), (2, 1, 3, 2)]

OPERANDS = {
    "x": np.float32([[1, -2, 3], [0.5, 5, -6]]),
    "y": np.float32([[0, 1, 2], [3, 4, 5]]),
    "mask": np.bool_([[1, 0, 1], [0, 0, 1]]),
    "rows": np.int32([1, 0]),
    "places": np.int64([[0, 1, 1], [1, 0, 0]]),
    "points": np.int64([[1], [0]]),
    "pads": np.int64([[1, 0], [2, 1]]),
    "ones": np.int64([1, 1]),
    "k": np.int64(2),
    "one": np.int64(1),
    "last": np.int64(9),
    "lengths": np.int64([2, 3]),
    "half": np.float32(0.5),
    "chances": np.float32([0.25, 0.75]),
    "halves": np.float16([[1, -2, 3], [0.5, 5, -6]]),
    "codes": np.uint8([[1, 200, 3], [0, 5, 255]]),
    "bits": np.uint8([[0b1010], [0b0110]]),
    "word": np.int32([0b101]),
    "boxes": np.float32([[[0, 0, 2, 2], [0, 0, 2, 3], [5, 5, 6, 6]]]),
    "scores": np.float32([[[0.9, 0.8, 0.7], [0.1, 0.6, 0.7]]]),
}
MASKS = dict.fromkeys(["begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"], 0)
PACKED = {"packed": True, "bit_offset": 1}
SETTINGS = ("pads", "k", "ones", "rows", "one", "last", "lengths", "half")
OUTPUTS = {"top_k": 2, "matmul_top_k": 2, "nearest": 2, "sample": 2, "unique": 4}
# Ops, their inputs and their arguments. A dash skips an input.
CALLS = [
    ("add subtract multiply equals not_equals less less_equal greater greater_equal", "x y", {}),
    ("boolean_and boolean_or", "mask mask", {}),
    ("boolean_not Where", "mask", {}),
    ("where Where select", "mask x y", {}),
    ("boolean_mask", "x mask", {"axis": 0}),
    ("nonzero", "x", {"size": 4, "fill": -1}),
    ("argmax argmin", "x", {"axis": 1, "keep_dims": True, "last_tie": False}),
    ("hardmax", "x", {"axis": 1, "all_ties": True}),
    ("top_k", "x", {"k": 2, "axis": 1, "sorted": True, "largest": False}),
    ("top_k", "x k", {}),
    ("cast", "x", {"dtype": "float16"}),
    ("cast", "x", {"dtype": "float64"}),
    ("gather gather_elements", "x places", {"axis": 0}),
    ("gather_nd", "x points", {"batch_dims": 0}),
    ("scatter_add scatter_sub scatter_mul scatter_min scatter_max scatter_upd", "x rows y", {"axis": 0}),
    ("scatter_elements", "x places y", {"axis": 0, "reduction": 1}),
    ("scatter_nd_update scatter_nd_add", "x points y", {}),
    ("matmul", "x y", {"transpose_a": 0, "transpose_b": 1}),
    ("matmul_top_k", "x y", {"k": 1}),
    ("onehot", "places", {"axis": -1, "depth": 3, "on": 2.5, "wrap_negative": True, "dtype": "float32"}),
    ("onehot", "rows k k k", {}),
    ("pad", "x pads", {"mode": 1}),
    ("pad", "x pads", {"mode": 0, "value": 1.5}),
    ("identity", "x", {}),
    ("permute", "x", {"axes": [1, 0]}),
    ("reshape", "x", {"shape": [3, -1]}),
    ("slice", "x", {"begin": [0, 1], "size": [2, -1]}),
    ("slice", "x ones ones", {}),
    ("strided_slice", "x", {"begin": [0, 2], "end": [2, 0], "strides": [1, -1], **MASKS}),
    ("strided_slice", "x ones rows ones", {}),
    ("divide fmod remainder maximum minimum", "x y", {}),
    ("divide remainder", "places k", {}),
    ("abs negative exp log sqrt sigmoid shape unique", "x", {}),
    ("exp softmax sort", "halves", {}),
    ("cast", "x", {"dtype": "bfloat16"}),
    ("softmax log_softmax", "x", {"axis": 0}),
    ("cumsum", "x", {"axis": 1, "exclusive": True, "reverse": False}),
    ("reduce_sum reduce_mean reduce_min reduce_max", "x", {"axes": [1], "keep_dims": True}),
    ("sort argsort", "x", {"axis": 0, "descending": True}),
    ("searchsorted", "y x", {"right": True}),
    ("arange", "one last k", {}),
    ("concat", "x y halves", {"axis": 1}),
    ("broadcast_to", "x", {"shape": [2, 2, 3]}),
    ("broadcast_to reshape", "x lengths", {}),
    ("gather gather_elements", "x places half", {"axis": 1}),
    ("scatter_nd_update", "x points y", {"reduction": "mean", "skip_outside": True}),
    ("pad", "x pads half", {"mode": "constant"}),
    ("pad", "x pads", {"mode": "wrap"}),
    ("onehot", "rows - half", {"depth": 2}),
    ("pack_bits", "mask", {}),
    ("unpack_bits", "bits", {"length": 5, "bit_offset": 1}),
    ("nonzero", "bits", {"length": 5, **PACKED}),
    ("boolean_mask", "x bits", PACKED),
    ("where", "bits x y", PACKED),
    ("top_k", "x - bits", {"k": 3, **PACKED}),
    ("matmul_top_k", "x y rows k", {}),
    ("nearest", "x y - chances rows", {"k": 1, "metric": "cosine"}),
    ("nearest", "x halves word - - k", {"metric": "l2", **PACKED}),
    ("nearest", "codes codes", {"k": 2, "metric": "hamming"}),
    ("non_max_suppression", "boxes scores", {"max_output": 2, "iou_threshold": 0.5, "center_boxes": True}),
    ("non_max_suppression", "boxes scores k half half", {}),
    ("filter_logits", "x half k half half mask", {}),
    ("sample", "x chances chances - half - bits", PACKED),
    ("penalize", "x places chances half half", {}),
]
EXTREMES = [0, 1, -1, -2, 33, 2**16, 2**31 - 1, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63)]


def counting(dtype, shape):
    return np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)


def npy_seeds():
    layouts = itertools.cycle(itertools.product("<>", "CF", [(1, 0), (2, 0), (3, 0)]))
    for code, shape in itertools.product(TYPES, SHAPES):
        endian, order, version = next(layouts)
        file = io.BytesIO()
        np.lib.format.write_array(file, counting(endian + code, shape).copy(order), version)
        yield file.getvalue()


def npz_seeds():
    # The low limit gives the Zip64 fields of a large file.
    for save, shape, limit in itertools.product([np.savez, np.savez_compressed], SHAPES, [10, 2**31]):
        file = io.BytesIO()
        with mock.patch.object(zipfile, "ZIP64_LIMIT", limit):
            save(file, a=counting("f4", shape), b=counting("?", shape).T)
        yield file.getvalue()


def shard_index_seeds():
    shards = {"a": "model-00001-of-00002.safetensors", "b": "./parts/2.safetensors"}
    yield json.dumps({"metadata": {"total_size": 8, "notes": [{}]}, "weight_map": shards}).encode()


def safetensors_seeds():
    for (code, dtype), shape in itertools.product([*TYPES.items(), ("u2", "BF16")], SHAPES):
        header, data = {"__metadata__": {"format": "np"}}, b""
        for name in "ab":
            start = len(data)
            data += counting(code, shape).tobytes()
            header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, len(data)]}
        text = json.dumps(header).encode()
        yield len(text).to_bytes(8, "little") + text + data


def graph_of(op, names, arguments, constants):
    """The op, and a fused comparison of its result. The operands that are not constants are inputs."""
    graph = {"inputs": {}, "constants": {}}
    for name in filter(None, names):
        value = OPERANDS[name]
        if name in constants:
            graph["constants"][name] = {"type": value.dtype.name, "value": value.tolist()}
        else:
            shape = ["n", 3] if constants and value.shape == (2, 3) else value.shape
            graph["inputs"][name] = {"type": value.dtype.name, "shape": shape}
    graph["nodes"] = [
        # The op may overwrite what a node has made.
        {
            "op": "cast",
            "inputs": names[:1],
            "outputs": ["made"],
            "args": {"dtype": OPERANDS[names[0]].dtype.name},
        },
        {
            "op": op,
            "inputs": ["made", *names[1:]],
            "outputs": ["r", "i", "j", "l"][: OUTPUTS.get(op, 1)],
            "args": arguments,
        },
        {"op": "equals", "inputs": ["r", "r"], "outputs": ["same"]},
        {"op": "boolean_mask", "inputs": ["r", "same"], "outputs": ["out"]},
    ]
    return {**graph, "outputs": ["out"]}


def planned_graph(rows):
    """What a plan rewrites: views, a chain to fuse, and computed lengths. One node names its inputs."""
    nodes = [
        ("permute", ["x"], "turned", {"axes": [1, 0]}),
        ("multiply", ["turned", "two"], "scaled", {}),
        ("sigmoid", ["scaled"], "soft", {}),
        ("less", ["soft", "turned"], "low", {}),
        ("where", {"cond": "low", "x": "soft", "y": "scaled"}, "chosen", {}),
        ("cast", ["chosen"], "narrow", {"dtype": "float16"}),
        ("shape", ["x"], "lengths", {}),
        ("slice", ["lengths"], "rows", {"begin": [0], "size": [1]}),
        ("concat", {"inputs": ["rows", "rest"]}, "target", {}),
        ("reshape", ["narrow", "target"], "out", {}),
    ]
    return {
        "inputs": {"x": {"type": "float32", "shape": [rows, 70]}},
        "constants": {
            "two": {"type": "bfloat16", "value": 2},
            "rest": {"type": "int64", "value": [-1], "shape": [1]},
        },
        "nodes": [{"op": op, "inputs": ins, "outputs": [out], "args": args} for op, ins, out, args in nodes],
        "outputs": ["out", "soft"],
    }


def graph_seeds():
    for ops, inputs, arguments in CALLS:
        names = [None if name == "-" else name for name in inputs.split()]
        for op, constants in itertools.product(ops.split(), [(), OPERANDS, SETTINGS]):
            yield json.dumps(graph_of(op, names, arguments, constants)).encode()
    for rows in 50, "n":
        yield json.dumps(planned_graph(rows)).encode()


def dictionary():
    """Tokens for the fuzzer to splice in, in libFuzzer's syntax."""
    words = [op for ops, _, _ in CALLS for op in ops.split()] + [np.dtype(code).name for code in TYPES]
    words += sorted({name for _, _, arguments in CALLS for name in arguments})
    words += ["bfloat16", "BF16", "weight_map", "../", "null", '"nan"', '"-inf"', '"file"', "1e999"]
    tokens = [word.encode() for word in [*words, *map(str, EXTREMES)]]
    tokens += [number.to_bytes(8, "little", signed=True) for number in EXTREMES]
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in token) + '"\n' for token in tokens)


def main():
    root = Path(sys.argv[1])
    for target, seeds in {
        "npy": npy_seeds,
        "npz": npz_seeds,
        "safetensors": safetensors_seeds,
        "shard_index": shard_index_seeds,
        "graph_json": graph_seeds,
    }.items():
        (root / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (root / target / str(number)).write_bytes(seed)
    (root / "dictionary").write_text(dictionary())


if __name__ == "__main__":
    main()
