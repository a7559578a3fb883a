"""The --load-ops flag."""

import json
import unittest

from test_cli import LIBRARIES, CommandTest

LOAD = ("--load-ops", str(LIBRARIES / "probe.so"))


class OwnOps(CommandTest):
    def test_every_command_sees_them(self):
        self.assertNotIn(b"Counts its inputs", self.output("ops"))
        for words in [("ops",), ("help", "given")]:
            self.assertIn(b"Counts its inputs", self.output(*words, *LOAD))
        self.assertIn(b"--scale", self.output("run", "probe", "--help", *LOAD))
        self.assertIn(b"--load-ops", self.output("graph", "run", "--help"))

    def test_graphs_run_them(self):
        graph = {
            "inputs": {"x": {"type": "float32", "shape": [2, 3]}},
            "nodes": [{"op": "given", "inputs": ["x", "x"], "outputs": ["count"]}],
            "outputs": ["count"],
        }
        self.put("g.json", json.dumps(graph).encode())
        self.assert_fails(("graph", "show", "g.json"), "unknown op 'given'")
        self.output("graph", "compile", "g.json", "-o", "g.tpg", *LOAD)
        self.assertIn(b"given", self.output("graph", *LOAD, "show", "g.tpg"))
        self.assert_gives(("graph", "run", "g.tpg", "x.npy", *LOAD), 2)

    def test_the_flag_goes_anywhere_and_may_repeat(self):
        words = ("run", "given", "x.npy")
        for place in range(len(words) + 1):
            self.assert_gives((*words[:place], *LOAD, *words[place:]), 1)
        self.assert_gives((*words, *LOAD, "=".join(LOAD)), 1)

    def test_a_bare_name_is_a_file_here(self):
        self.put("mine.so", (LIBRARIES / "probe.so").read_bytes())
        self.assert_gives(("run", "given", "--load-ops", "mine.so"), 0)

    def test_an_op_meets_a_skipped_input_only_if_it_asks(self):
        self.assert_gives(("run", "given", "second=1", "first=1", *LOAD), 2)
        self.assert_fails(("run", "given", "second=1", *LOAD), "input 'first' is skipped")

    def test_libraries_that_cannot_be_loaded(self):
        for path, cause in [
            ("absent.so", "No such file"),
            ("x.npy", "invalid ELF header"),
            ("", "the path is empty"),
            (LIBRARIES / "no_ops.so", "it declares no op"),
            (LIBRARIES / "faulty.so", "op 'faulty' cannot be used: CUSTOM_OP_IMPL counts 2"),
            (LIBRARIES / "twin.so", "op 'probe' cannot be used: another op of yours has that name"),
        ]:
            for part in [f"cannot load ops from '{path}'", cause]:
                self.assert_fails(("ops", *LOAD, "--load-ops", path), part)

    def test_the_flag_needs_a_file(self):
        for words in [("ops", "--load-ops"), ("info", "--load-ops", "--threads", "1")]:
            self.assert_fails(words, "--load-ops: expected a file", status=2)


if __name__ == "__main__":
    unittest.main()
