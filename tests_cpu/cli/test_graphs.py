"""The `tadpole graph` commands."""

import json
import unittest

import numpy as np
from test_cli import CommandTest, X

GRAPH = {
    "inputs": {"x": {"type": "float32", "shape": ["n", 3]}, "limit": {"type": "float32", "shape": []}},
    "constants": {"zero": {"type": "float32", "value": 0}},
    "nodes": [
        {"op": "top_k", "inputs": ["kept"], "outputs": ["values", "indices"], "args": {"k": 2}},
        {"op": "less", "inputs": ["x", "limit"], "outputs": ["small"]},
        {"op": "where", "inputs": ["small", "x", "zero"], "outputs": ["kept"]},
    ],
    "outputs": ["values", "indices"],
}
VALUES, INDICES = np.float32([[2, 1], [4, 3]]), np.int64([[2, 1], [1, 0]])
RUN = ("graph", "run", "g.json")


class Graphs(CommandTest):
    def setUp(self):
        super().setUp()
        self.put_graph("g.json", GRAPH)

    def put_graph(self, name, graph):
        return self.put(name, json.dumps(graph, indent=1).encode())

    def assert_saved(self):
        for name, expected in [("v.npy", VALUES), ("i.npy", INDICES)]:
            self.assert_same(np.load(self.folder / name), expected)
            (self.folder / name).unlink()

    def test_both_forms_run_from_a_file_or_a_pipe(self):
        self.assertEqual(self.output("graph", "compile", "g.json", "-o", "g.tpg"), b"")
        compiled = (self.folder / "g.tpg").read_bytes()
        self.assertEqual(self.output("graph", "compile", "g.tpg", "-o", "-"), compiled)
        for name in ["g.json", "g.tpg"]:
            rest = "x.npy", "4.5", "-o", "v.npy", "-o", "i.npy"
            self.output("graph", "run", name, *rest)
            self.assert_saved()
            self.output("graph", "run", "-", *rest, input=(self.folder / name).read_bytes())
            self.assert_saved()

    def test_names_and_order_mix(self):
        self.put("x=1.npy", X)
        for words in [
            ("limit=4.5", "x=x.npy", "-o", "indices=i.npy", "-o", "values=v.npy"),
            ("-o", "i.npy", "4.5", "x=[[0,1,2],[3,4,5]]", "-o", "values=v.npy", "--threads", "1"),
            ("./x=1.npy", "4.5", "-o", "v.npy", "-o", "i.npy"),
            ("x=x=1.npy", "4.5", "-o", "v.npy", "-o", "i.npy"),
        ]:
            self.output(*RUN, *words)
            self.assert_saved()

    def test_prints_each_output_by_name(self):
        printed = self.output(*RUN, "[[1,2,3]]", "-inf")
        self.assertEqual(printed, b"values: float32 [1, 2]\n[[0.0, 0.0]]\nindices: int64 [1, 2]\n[[0, 1]]\n")

    def test_a_literal_takes_the_declared_type(self):
        for dtype, word, expected in [
            ("float16", "0.1", np.float16(0.1)),
            ("uint64", str(2**64 - 1), np.uint64(2**64 - 1)),
            ("bool", "1", np.True_),
        ]:
            self.put_graph(
                "g.json", {"inputs": {"x": {"type": dtype, "shape": []}}, "nodes": [], "outputs": ["x"]}
            )
            self.assert_gives((*RUN, word), expected)
        self.assert_fails((*RUN, "2"), "input 'x': 2 does not fit bool")

    def test_runs_on_every_device(self):
        facts = dict(line.split(None, 1) for line in self.output("info").decode().splitlines())
        for device in facts["devices"].split(", "):
            self.output(*RUN, "x.npy", "4.5", "-o", "v.npy", "-o", "i.npy", "--device", device)
            self.assert_saved()

    def test_profile_leaves_standard_output_to_the_results(self):
        done = self.call(*RUN, "x.npy", "4.5", "--profile")
        self.assertEqual((done.returncode, done.stdout), (0, self.output(*RUN, "x.npy", "4.5")))
        header, *nodes, total = (line.split() for line in done.stderr.decode().splitlines())
        self.assertEqual(header, ["node", "op", "microseconds", "bytes"])
        self.assertEqual([node[:2] for node in nodes], [["kept", "less+where"], ["values", "top_k"]])
        self.assertEqual(int(nodes[0][-1]), 3 * X.nbytes + 2 * X.itemsize)
        self.assertEqual(int(nodes[1][-1]), X.nbytes + VALUES.nbytes + INDICES.nbytes)
        self.assertEqual(int(total[-1]), sum(int(node[-1]) for node in nodes))

    def test_show(self):
        self.assertRegex(self.output("graph", "show", "g.json"), rb"values.*float32 \[n, 2\]")
        self.assertIn(b"small: bool [n, 3]  (fused, ", self.output("graph", "show", "g.json"))
        self.assertRegex(self.output("graph", "show", "g.json", "--dot"), rb"(?s)^digraph.*top_k")

    def test_help(self):
        for words in [("graph",), ("graph", "--help"), ("help", "graph")]:
            self.assertIn(b"compile", self.output(*words))
        self.assertIn(b"NAME=INPUT", self.output("graph", "run", "--help"))

    def test_mistakes(self):
        self.put_graph("bad.json", GRAPH | {"outputs": ["valves"]})
        self.put("g.txt", (self.folder / "g.json").read_bytes())
        for words, cause, status in [
            (("graph", "shew"), "tadpole graph --help", 2),
            (("graph", "run"), "GRAPH is required", 2),
            (("graph", "compile", "g.json"), "tadpole graph compile --help", 2),
            (("graph", "show", "none.json"), "none.json", 1),
            (("graph", "show", "x.npy"), "x.npy", 1),
            (("graph", "compile", "bad.json", "-o", "g.txt"), "valves", 1),
            (("graph", "compile", "g.json", "-o", "bad.json"), "only .tpg", 1),
            (("graph", "compile", "g.json", "-o", "x.npy"), "only .tpg", 1),
            (("graph", "compile", "g.json", "-o", "--help"), "expected a file", 2),
            (("graph", "run", "g.txt", "x.npy", "1", "-o", "g.txt", "-o", "i.npy"), "replace the source", 1),
            ((*RUN, "x.npy", "1", "-o", "g.json", "-o", "i.npy"), "only .npy", 1),
            ((*RUN, "x.npy", "1", "-o", "v.npy", "-o", "--profile"), "expected a file", 2),
            (("graph", "compile", "g.txt", "-o", "./g.txt"), "would replace the source", 1),
            ((*RUN, "x.npy"), "input 'limit' is missing", 1),
            ((*RUN, "x.npy", "1", "2"), "the first extra one is '2'", 1),
            ((*RUN, "x=x.npy", "x=x.npy"), "input 'x' is given twice", 1),
            ((*RUN, "x.npy", "limt=1"), "no input 'limt'; expected x, limit", 1),
            ((*RUN, "x.npy", "limit="), "input 'limit'", 1),
            ((*RUN, "x.npy", "1:float64"), "float64", 1),
            ((*RUN, "x.npy", "true"), "bool", 1),
            ((*RUN, "[[1,2]]", "1", "-o", "x.npy", "-o", "i.npy"), "[1, 2]", 1),
            ((*RUN, "x.npy", "1", "-o", "x.npy"), "output 'indices' is missing", 1),
            ((*RUN, "x.npy", "1", "-o", "value=v.npy", "-o", "i.npy"), "no output 'value'", 1),
            ((*RUN, "x.npy", "1", "-o", "v.npz", "-o", "i.npy"), "only .npy", 1),
            ((*RUN, "x.npy", "1", "--device", "cuda:999"), "cuda:999 cannot be used", 1),
        ]:
            self.assert_fails(words, cause, status)
        with (self.folder / "g.txt").open("rb") as source:
            self.assert_fails(("graph", "compile", "-", "-o", "g.txt"), "replace the source", stdin=source)


if __name__ == "__main__":
    unittest.main()
