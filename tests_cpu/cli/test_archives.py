"""Arrays in .npz archives and sharded models, and files of other kinds that are given by mistake."""

import bz2
import io
import json
import lzma
import os
import pickle
import struct
import unittest
import warnings
import zipfile
from unittest import mock

import numpy as np
from test_cli import CommandTest, X, echo, npy_bytes, safetensors_bytes

INDEX = "model.safetensors.index.json"
# Where a field lies in an entry of the central directory.
FLAGS, CRC, COMPRESSED_SIZE, SIZE, OFFSET = 8, 16, 20, 24, 42


def npz_bytes(save, **arrays):
    stream = io.BytesIO()
    save(stream, **arrays)
    return stream.getvalue()


def zip_bytes(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(stream, "w", method) as archive:
        warnings.simplefilter("ignore")  # about repeated names
        for name, content in members:
            archive.writestr(name, content)
    return stream.getvalue()


def with_field(archive, field, value):
    changed = bytearray(archive)
    struct.pack_into("<H" if field == FLAGS else "<I", changed, archive.rindex(b"PK\1\2") + field, value)
    return bytes(changed)


def index_bytes(shards):
    return json.dumps({"metadata": {"total_size": 24}, "weight_map": shards}, indent=2).encode()


class FileTest(CommandTest):
    def assert_refused(self, word, cause):
        self.assert_run_refused(echo(word), cause)

    def assert_run_refused(self, words, cause):
        done = self.call(*words)
        self.assertIn(cause, done.stderr.decode(), words)
        self.assertEqual((done.returncode, done.stdout), (1, b""), words)

    def graph_of(self, *files):
        names = [f"c{i}" for i in range(len(files))]
        graph = {
            "constants": {name: {"file": file} for name, file in zip(names, files, strict=True)},
            "nodes": [{"op": "subtract", "inputs": names, "outputs": ["y"]}],
            "outputs": ["y"],
        }
        return "graph", "run", self.put("g.json", json.dumps(graph).encode())


class Archives(FileTest):
    def test_what_numpy_saves(self):
        arrays = {
            "c": X,
            "fortran": np.asfortranarray(X),
            "scalar": np.array(2.5),
            "empty": np.zeros((0, 3), np.int8),
            "dense/kernel:0": np.random.default_rng(0).integers(0, 99, 50_000),
            "c.npy": X + 1,
        }
        for save in [np.savez, np.savez_compressed]:
            self.put("a.npz", npz_bytes(save, **arrays, big=X.astype(">f4")))
            for name, array in [*arrays.items(), ("fortran.npy", X), ("big", X)]:
                self.assert_gives(echo(f"a.npz:{name}"), array)

    def test_zip64(self):
        # The limits move sizes and offsets, or offsets alone, to the fields that a file over 2 GiB uses.
        for save in [np.savez, np.savez_compressed]:
            for limit in [10, 160]:
                with mock.patch.multiple(zipfile, ZIP64_LIMIT=limit, ZIP_FILECOUNT_LIMIT=1):
                    archive = npz_bytes(save, a=X, b=X + 1, c=X + 2)
                self.assertIn(b"PK\6\6", archive)
                for name, array in [("a", X), ("c", X + 2)]:
                    self.assert_gives(echo(f"{self.put('a.npz', archive)}:{name}"), array)

    def test_the_only_array_needs_no_name(self):
        self.assert_gives(echo(self.put("1.npz", npz_bytes(np.savez, a=X))), X)
        members = [("d/", b""), ("d/a.npy", npy_bytes(X)), ("__MACOSX/d/._a.npy", b"\0\5")]
        self.assert_gives(echo(self.put("folder.zip", zip_bytes(members))), X)

    def test_pipes(self):
        read_end, write_end = os.pipe()  # A writer that cannot seek puts the sizes after the data.
        with os.fdopen(write_end, "wb") as pipe, zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a", npy_bytes(X))
        with os.fdopen(read_end, "rb") as pipe:
            content = pipe.read()
        for word in ["-", "/dev/stdin:a"]:
            self.assert_gives(("run", "nonzero", word), np.argwhere(X), input=content)

    def test_a_sparse_mask_may_expand_a_thousandfold(self):
        mask = np.zeros(1 << 24, bool)
        mask[12345] = True
        self.put("m.npz", npz_bytes(np.savez_compressed, m=mask))
        self.assert_gives(("run", "nonzero", "m.npz:m"), np.int64([[12345]]))

    def test_expansion_past_the_limit_is_refused_unread(self):
        archive = zip_bytes([("a.npy", np.random.default_rng(0).bytes(2_000_000))])
        limit = 2**30 + 100 * len(archive)
        self.assert_refused(self.put("a.npz", with_field(archive, SIZE, limit + 1)), f"limit of {limit}")

    def test_listed_names_can_be_pasted_back(self):
        names = {"é": X, "\x1b[2J": X}
        self.put("a.npz", npz_bytes(np.savez, **names))
        self.put("m.safetensors", safetensors_bytes("é"))
        self.put(INDEX, index_bytes({"é": "m.safetensors"}))
        for file in ["a.npz", "m.safetensors", INDEX]:
            self.assert_refused(file, "\n  é")
            self.assert_refused(f"{file}:è", "is named 'è'")
            self.assert_gives(echo(f"{file}:é"), X)
        self.assert_refused("a.npz", "no array was named; the file has 2:\n  \\x1b[2J\n")

    def test_bad_archives(self):
        member = ("a.npy", npy_bytes(X))
        stored, deflated = zip_bytes([member], zipfile.ZIP_STORED), zip_bytes([member])
        for archive, cause in [
            (stored.replace(X.tobytes(), (X + 1).tobytes()), "fails its CRC check"),
            (with_field(deflated, CRC, 1), "fails its CRC check"),
            (deflated[:-30], "truncated"),
            (with_field(deflated, SIZE, 140), "more than its stated 140 bytes"),
            (with_field(deflated, SIZE, 200), "holds 152 bytes, not its stated 200"),
            (with_field(deflated, SIZE, 10**9), "cannot hold its stated 1000000000"),
            (with_field(stored, SIZE, 151), "cannot hold its stated 151"),
            (with_field(deflated, COMPRESSED_SIZE, 20), "invalid or cut short"),
            (with_field(deflated, COMPRESSED_SIZE, 999), "expected 999 bytes"),
            (with_field(deflated, OFFSET, 999), "no header at byte 999"),
            (with_field(deflated, FLAGS, 1), "encrypted"),
            (stored.replace(b"a.npy", b"b.npy", 1), "different names"),
            (zip_bytes([member], zipfile.ZIP_BZIP2), "zip method 12"),
            (zip_bytes([member, member]), "'a.npy' appears twice"),
            (zip_bytes([]), "the file has 0"),
            (zip_bytes([("a.npy", member[1][:-4])]), "a.npz: member 'a.npy': truncated"),
            (zip_bytes([("a", deflated)]), "member 'a': it is a zip archive"),
            (zip_bytes([("model/data.pkl", b"")]), "it is a PyTorch checkpoint"),
            (npz_bytes(np.savez, a=np.zeros(1, object)), "objects"),
        ]:
            self.assert_refused(self.put("a.npz", archive) + ":a", cause)
        self.assert_refused("none.npz:a", "none.npz: cannot open")

    def test_constants_of_a_graph(self):
        self.put("a.npz", npz_bytes(np.savez_compressed, a=np.asfortranarray(3 * X), b=X))
        self.assert_gives(self.graph_of("a.npz:a", "a.npz:b"), 2 * X)
        self.assert_gives(self.graph_of(self.put("a.npz:a.npy", 5 * X), "x.npy"), 4 * X)
        self.assert_run_refused(self.graph_of("../a.npz:a", "x.npy"), "leaves the graph's directory")


class Shards(FileTest):
    def test_only_the_tensors_own_shard_is_read(self):
        (self.folder / "parts").mkdir()
        self.put("parts/1.safetensors", safetensors_bytes("a:0"))
        index = index_bytes({"a:0": "parts/1.safetensors", "b": "absent.safetensors"})
        for text in [index, b"\xef\xbb\xbf\r\n" + index.replace(b"\n", b"\r\n")]:
            self.assert_gives(echo(self.put(INDEX, text) + ":a:0"), X)

    def test_snapshots_of_a_hugging_face_cache_may_share_their_index(self):
        (self.folder / "blobs").mkdir()
        self.put("blobs/index", index_bytes({"w": "1.safetensors"}))
        for name, array in [("old", X), ("new", 3 * X)]:
            self.put(f"blobs/{name}", safetensors_bytes("w").replace(X.tobytes(), array.tobytes()))
            snapshot = self.folder / "snapshots" / name
            snapshot.mkdir(parents=True)
            (snapshot / INDEX).symlink_to("../../blobs/index")
            (snapshot / "1.safetensors").symlink_to(f"../../blobs/{name}")
            self.assert_gives(echo(f"snapshots/{name}/{INDEX}:w"), array)
        self.assert_gives(self.graph_of(f"snapshots/new/{INDEX}:w", f"snapshots/old/{INDEX}:w"), 2 * X)

    def test_bad_indexes(self):
        self.put("1.safetensors", safetensors_bytes("other"))
        os.mkfifo(self.folder / "pipe")
        for index, cause in [
            (index_bytes({"v": "1.safetensors"}), "no tensor is named 'w'; the file has 1:\n  v  1.safe"),
            (index_bytes({"w": "2.safetensors"}), "the shard '2.safetensors' of tensor 'w': cannot open"),
            (index_bytes({"w": "1.safetensors"}), "'1.safetensors' of tensor 'w': no tensor is named 'w'"),
            (index_bytes({"w": str(self.folder / "1.safetensors")}), "leaves the index's directory"),
            (index_bytes({"w": "a/../../1.safetensors"}), "leaves the index's directory"),
            (index_bytes({"w": "1.safetensors\0"}), "control character"),
            (index_bytes({"w": "pipe"}), "not a regular file"),
            (index_bytes({"w": INDEX}), "not a safetensors file"),
            (index_bytes({"w": ["1.safetensors"]}), "'w' needs a file's name"),
            (index_bytes({"w": {"w": "1.safetensors"}}), "'w' needs a file's name"),
            (index_bytes([]), "is not a JSON object"),
            (index_bytes({})[:-1], "truncated"),
            (index_bytes({}).decode().encode("utf-16"), "UTF-16"),
            (b'{"weight_map": {"w": "a", "w": "b"}}', "'w' appears twice"),
            (b'{"weight_map": {}, "weight_map": {}}', "twice"),
            (b'{"weight_map":\n{"w": "a",}}', "invalid JSON at line 2"),
            (b'{"metadata": {"weight_map": {"w": "a"}}}', 'without a "weight_map"'),
            (b'{"metadata":' + b"[" * 100_000, "nested over 64 deep"),
        ]:
            self.assert_refused(self.put(INDEX, index) + ":w", cause)
        os.truncate(self.folder / INDEX, 100_000_001)
        self.assert_refused(f"{INDEX}:w", "limit of 100000000 bytes")

    def test_a_header_may_start_with_white_space(self):
        plain = safetensors_bytes("w")
        size = int.from_bytes(plain[:8], "little")
        # Some of these lengths start with the bytes of "{", of a pickle and of an ONNX model.
        for padded in [size + 1, 0x7B, 0x0280, 0x120808]:
            file = padded.to_bytes(8, "little") + b"\n".ljust(padded - size) + plain[8:]
            self.assert_gives(echo(self.put("m.safetensors", file) + ":w"), X)
        self.assert_gives(("run", "nonzero", "/dev/stdin:w"), np.argwhere(X), input=file)


class OtherKinds(FileTest):
    def test_a_file_is_named_for_what_it_holds(self):
        for content, kind in [
            # How the onnx package starts a model, with and without a producer's name.
            (b"\x08\x0e\x12\x07pytorch:7\n\x10\n\x01x", "an ONNX model"),
            (b"\x08\x0e:7\n\x10\n\x01x", "an ONNX model"),
            (pickle.dumps(X), "a Python pickle"),
            (bz2.compress(b"x"), "compressed with bzip2"),
            (lzma.compress(b"x"), "compressed with xz"),
            (b"GGUF\3\0\0\0\1", "a GGUF model"),
            (b"\x89HDF\r\n\x1a\n\0", "an HDF5 file"),
            (b"\x1c\0\0\0TFL3\0", "a TensorFlow Lite model"),
            (b"<!DOCTYPE html>", "a web page"),
        ]:
            self.put("file", content)
            for words in [echo("file"), echo("file:w"), ("graph", "run", "file")]:
                self.assert_run_refused(words, f"file: it is {kind}")

    def test_graphs_and_arrays_are_told_apart(self):
        self.output("graph", "compile", self.graph_of("x.npy", "x.npy")[2], "-o", "g.tpg")
        self.assert_refused("g.tpg", "it is a graph file, not an array file")
        self.assert_refused("g.json", "it is JSON")
        self.assert_run_refused(("graph", "run", self.put("a.npz", npz_bytes(np.savez, a=X))), ".npz")


if __name__ == "__main__":
    unittest.main()
