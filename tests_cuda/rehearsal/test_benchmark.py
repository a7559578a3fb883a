"""Rehearses the GPU benchmark on the emulator. The argument is the folder of the emulated library."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PATHS = [str(HERE / "stand_ins"), str(HERE.parents[1] / "bench")]
sys.path[:0] = PATHS

from tadpole_bench.gpu import plan, report  # noqa: E402
from tadpole_bench.measure import Timing  # noqa: E402
from tadpole_bench.report import Row  # noqa: E402
from tadpole_bench.workloads import WORKLOADS  # noqa: E402

LIBRARY_DIR = sys.argv.pop(1)


class Runs(unittest.TestCase):
    def setUp(self):
        self.json = Path(self.enterContext(tempfile.TemporaryDirectory())) / "bench.json"

    def start(self, *options, faults=None):
        program = (
            [HERE / "faulty_benchmark.py", json.dumps(faults)] if faults else ["-m", "tadpole_bench.gpu"]
        )
        common = ["--json", self.json, "--traffic", "65536", "--rounds", "1"]
        process = subprocess.Popen(
            [sys.executable, "-B", *program, *common, *options],
            env=os.environ
            | {
                "PYTHONPATH": os.pathsep.join([*PATHS, os.environ["PYTHONPATH"]]),
                "LD_LIBRARY_PATH": LIBRARY_DIR,
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        return self.enterContext(process)

    def finish(self, process, status):
        out, err = process.communicate()
        self.assertEqual(process.returncode, status, out + err)
        return out, err

    def saved(self):
        document = json.loads(self.json.read_text())
        return document, {row["workload"]: row for row in document["workloads"]}

    def test_every_row_is_checked_and_timed(self):
        out, _ = self.finish(self.start("--row-limit", "300"), 0)
        document, rows = self.saved()
        self.assertEqual(set(rows), {*WORKLOADS, *report.STATED_TOP_K})
        self.assertEqual(tuple(rows)[: len(plan.FIRST_ROWS)], plan.FIRST_ROWS)
        self.assertEqual((document["failed"], document["not_run"]), ({}, []))
        for name in WORKLOADS:
            parties = {"Tadpole", "PyTorch", "Copy"}
            if name.startswith(("gather", "scatter")):
                parties.add("Tadpole, deferred")
            if name.startswith("scatter"):
                parties.add("PyTorch, deterministic")
            self.assertEqual(set(rows[name]["timings"]), parties)
            self.assertGreaterEqual(rows[name]["traffic"], 65536)
            self.assertIn(f"| {name} | ", out)
        self.assertEqual({line.partition(":")[0] for line in document["verdicts"]}, {"- not judged"})

    def test_the_run_goes_on_after_each_kind_of_failure(self):
        faults = {"where_16m": "wrong_bit", "nonzero_dense": "poison", "select_rows": "crash"}
        only = "where_16m|gather_embedding|nonzero_dense|boolean_mask|select_rows|argmax"
        out, err = self.finish(self.start("--only", only, faults=faults), 1)
        document, rows = self.saved()
        self.assertEqual(list(rows), ["gather_embedding", "boolean_mask", "argmax"])
        self.assertEqual(
            document["failed"],
            {
                "where_16m": "Tadpole (Python) gave a wrong result",
                "nonzero_dense": "RuntimeError: CUDA error: an illegal memory access was encountered",
                "select_rows": "its process died: Killed",
            },
        )
        self.assertEqual(out.count("FAILED"), 3)
        self.assertIn("these failed: where_16m; nonzero_dense; select_rows", err)

    def test_a_row_that_hangs_is_given_up(self):
        self.finish(
            self.start("--only", "where_16m|argmax", "--row-limit", "3", faults={"where_16m": "hang"}), 1
        )
        document, rows = self.saved()
        self.assertEqual(document["failed"], {"where_16m": "it took more than 3 s"})
        self.assertEqual(list(rows), ["argmax"])

    def test_pytorch_may_order_ties_as_it_likes(self):
        self.finish(self.start("--only", "top_k_router", faults={"top_k_router": "ties"}), 0)
        self.assertEqual(len(self.saved()[1]), 2)

    def cut_off(self, number, status):
        process = self.start("--only", "where_16m|boolean_mask|argmax", faults={"boolean_mask": "hang"})
        self.assertTrue(any(line.startswith("| where_16m") for line in process.stdout))
        os.killpg(process.pid, number)
        output = self.finish(process, status)
        document, rows = self.saved()
        self.assertEqual(list(rows), ["where_16m"])
        self.assertEqual((document["failed"], document["not_run"]), ({}, ["boolean_mask", "argmax"]))
        self.assertIn("(1 of 6 workloads ran); lowest", document["verdicts"][0])
        return output

    def test_a_killed_run_leaves_its_rows_and_verdicts(self):
        self.cut_off(signal.SIGKILL, -signal.SIGKILL)

    def test_a_stopped_run_also_prints_its_verdicts(self):
        out, err = self.cut_off(signal.SIGTERM, 1)
        self.assertIn("(1 of 6 workloads ran); lowest", out)
        self.assertIn("stopped with 2 of 3 rows not run", err)


def row(name, times):
    return Row(name, {party: Timing("", ms, [ms], 0, {}, []) for party, ms in times.items()})


class Verdicts(unittest.TestCase):
    def test_the_faster_mode_of_pytorch_counts(self):
        for default, deterministic in ((1, 8), (8, 1)):
            times = {"Tadpole": 2, "PyTorch": default, "PyTorch, deterministic": deterministic}
            verdict = report.verdicts([row("scatter_add_rows", times)], judge=True)[-1]
            self.assertRegex(verdict, r"^- MISSED: every workload .* lowest 0\.500")

    def test_a_partial_run_settles_only_what_the_other_rows_cannot_change(self):
        times = {"Tadpole": 1, "PyTorch": 2, "Copy": 0.9}
        rows = [row(name, times) for name in ("where_16m", "slice_step2", "top_k_logits")]
        outcomes = [line[2:].partition(":")[0] for line in report.verdicts(rows, judge=True)]
        absent = "not measured"
        self.assertEqual(
            outcomes,
            ["met so far", absent, absent, absent, "met", absent, "MISSED so far", absent, "met so far"],
        )


if __name__ == "__main__":
    unittest.main()
