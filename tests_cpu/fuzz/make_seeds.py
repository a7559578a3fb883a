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
}
MASKS = dict.fromkeys(["begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"], 0)
# Ops, their inputs and their arguments.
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
    for (code, dtype), shape in itertools.product(TYPES.items(), SHAPES):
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
    for name in names:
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
            "outputs": ["r", "i"] if "top_k" in op else ["r"],
            "args": arguments,
        },
        {"op": "equals", "inputs": ["r", "r"], "outputs": ["same"]},
        {"op": "boolean_mask", "inputs": ["r", "same"], "outputs": ["out"]},
    ]
    return {**graph, "outputs": ["out"]}


def graph_seeds():
    for ops, names, arguments in CALLS:
        for op, constants in itertools.product(ops.split(), [(), OPERANDS, ("pads", "k", "ones", "rows")]):
            yield json.dumps(graph_of(op, names.split(), arguments, constants)).encode()


def dictionary():
    """Tokens for the fuzzer to splice in, in libFuzzer's syntax."""
    words = [op for ops, _, _ in CALLS for op in ops.split()] + [np.dtype(code).name for code in TYPES]
    tokens = [word.encode() for word in [*words, "bfloat16", '"nan"', '"file"', "1e999", *map(str, EXTREMES)]]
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
