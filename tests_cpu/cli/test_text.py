"""Users' text stays text in all that the command prints."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ODD = "é\x1b[2J\u202e"
LONG = ODD + "x" * 50_000
NAME = "é\u202e"  # A graph refuses control characters in its names, but not direction marks.
GRAPH = {
    "inputs": {NAME: {"type": "float32", "shape": [NAME]}},
    "nodes": [{"op": "top_k", "inputs": [NAME], "outputs": [NAME + "1", NAME + "2"]}],
    "outputs": [NAME + "1", NAME + "2"],
}


class Text(unittest.TestCase):
    def setUp(self):
        self.directory = self.enterContext(tempfile.TemporaryDirectory())
        Path(self.directory, "g.json").write_text(json.dumps(GRAPH))

    def check(self, words, succeeds=False):
        with self.subTest([word[:20] for word in words]):
            command = [os.environ["TADPOLE"], *words]
            result = subprocess.run(command, capture_output=True, cwd=self.directory, encoding="utf-8")
            printed = result.stdout + result.stderr
            self.assertEqual(result.returncode == 0, succeeds, printed[:300])
            self.assertIn("é", printed)
            self.assertNotRegex(printed[:5000], "[\x1b\u202e]")
            self.assertLess(len(printed), 5000)

    def test_in_errors(self):
        for text in (ODD, LONG):
            for words in (
                [text],
                ["help", text],
                ["run", text],
                ["run", "identity", text],
                ["run", "identity", text + ".npy"],
                ["run", "identity", text + ".safetensors:" + text],
                ["run", "identity", "[1," + text],
                ["run", "identity", "[1] " + text],
                ["run", "identity", "1:" + text],
                ["run", "identity", "1", text],
                ["run", "identity", text + "=1"],
                ["run", "identity", "1", "--" + text],
                ["run", "identity", "1", "--device", text],
                ["run", "identity", "1", "-o", text + ".json"],
                ["run", "identity", "1", "-o", text + "/x.npy"],
                ["run", "pad", "[1]", "[[1,1]]", "--mode", text],
                ["run", "top_k", "[1]", "--k", text],
                ["run", "cast", "1", "--dtype", text],
                ["ops", "--load-ops", text],
                ["graph", "show", text],
                ["graph", "run", "g.json", text + "=1"],
                ["graph", "run", "g.json", "[1]", text],
                ["graph", "compile", "g.json", "-o", text + "/g.tpg"],
            ):
                self.check(words)
        self.check(["graph", "run", "g.json"])
        self.check(["graph", "run", "g.json", "[[1]]"])

    def test_in_listings(self):
        self.check(["graph", "show", "g.json"], succeeds=True)
        self.check(["graph", "show", "g.json", "--dot"], succeeds=True)
        self.check(["graph", "run", "g.json", NAME + "=[1,2]", "--profile"], succeeds=True)


if __name__ == "__main__":
    unittest.main()
