"""Rehearses the GPU bundle's `run` on the emulator, with the faults of planted_faults.cpp.

The arguments are the emulated tests, the folder of the emulated library, and the folder of the package.
"""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

EMULATED_TESTS, LIBRARY_DIR, PACKAGE_DIR = (sys.argv.pop(1) for _ in range(3))
ROOT = Path(__file__).resolve().parents[2]
STAND_INS = ROOT / "tests_cuda/rehearsal/stand_ins"
TOOLS = ["memcheck", "racecheck", "synccheck", "initcheck"]
SMALL_BENCHMARK = ["--", "--only", "where_16m|gather_embedding", "--traffic", "65536", "--rounds", "1"]


def planted(*names):
    return ":".join(f"Planted/Faults.Run/{name}" for name in names)


class Rehearsal(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.bundle, self.logs = self.folder / "bundle", self.folder / "the logs"
        shutil.copytree(ROOT / "scripts/gpu_run", self.bundle / "gpu_run")
        shutil.copy(ROOT / "scripts/gpu_bundle_run.sh", self.bundle / "run")
        (self.bundle / "run").chmod(0o755)
        (self.bundle / "ABOUT").write_text("A rehearsal\n")
        (self.bundle / "bin").mkdir()
        (self.bundle / "bin/tadpole_cuda_tests").symlink_to(EMULATED_TESTS)
        self.write_cli("exit 0")
        (self.bundle / "bench").symlink_to(ROOT / "bench")
        (self.bundle / "lib").symlink_to(LIBRARY_DIR)
        (self.bundle / "python").symlink_to(PACKAGE_DIR)

    def write_cli(self, script):
        """`run` asks the command line only whether there is a GPU."""
        (self.bundle / "bin/tadpole").write_text(f"#!/bin/sh\n{script}\n")
        (self.bundle / "bin/tadpole").chmod(0o755)

    def start(self, tests, *arguments, **variables):
        inherited = {name: os.environ[name] for name in os.environ if not name.startswith("TADPOLE_TEST_")}
        variables = inherited | {
            "PYTHON": sys.executable,
            "PYTHONPATH": str(STAND_INS),
            "COMPUTE_SANITIZER": str(STAND_INS / "compute-sanitizer"),
            "GTEST_FILTER": tests,
            "TADPOLE_PLANTED_FAULTS": "1",
            **variables,
        }
        command = [self.bundle / "run", "--logs", self.logs, "--jobs", "2", *arguments]
        run = subprocess.Popen(
            command,
            cwd=self.folder,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(run.terminate)
        return run

    def expect(self, status, run):
        output = run.communicate(timeout=200)[0]
        self.assertEqual(run.returncode, status, output)
        self.wait_until(lambda: not self.processes())
        return output

    def processes(self):
        """The command lines of those that are in this test's folder."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "cwd").readlink() == self.folder:
                    found.append((process / "cmdline").read_text())
        return found

    def wait_until(self, condition):
        end = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), end, self.processes())
            time.sleep(0.02)

    def read(self, pattern):
        return "".join(path.read_text() for path in sorted(self.logs.glob(pattern)))

    def assert_line(self, log, pattern):
        self.assertRegex(self.read(log), re.compile(f"^ *{pattern}", re.MULTILINE))

    def test_real_tests_pass_every_stage(self):
        tests = "OneGpu.Refuses*:RandomGraphs.*:*/Conformance.*/views_square:*/HugeTable.*/37"
        output = self.expect(0, self.start(tests, *SMALL_BENCHMARK, TADPOLE_TEST_ONE_IN="1000"))
        self.assertIn(self.read("summary.log"), output)
        lines = [line.split()[:2] for line in self.read("summary.log").splitlines()]
        self.assertEqual(lines, [["ok", f"{check}:"] for check in ["smoke", "bench", "tests", *TOOLS]])
        self.assertIn("| gather_embedding | ", output)
        self.assertEqual(len(json.loads(self.read("bench.json"))["workloads"]), 2)
        self.assertIn("RandomGraphs", max(self.logs.glob("smoke/*")).name)
        self.assertIn("--track-stream-ordered-races all", self.read("memcheck/*"))
        self.assertIn("--kernel-name kns=run_kernel", self.read("racecheck/*"))
        self.assertNotIn("--kernel-name", self.read("initcheck/*"))
        self.assertIn("HugeTable", self.read("memcheck.log"))
        self.assertNotIn("HugeTable", self.read("racecheck.log"))

    def test_smoke_is_thin_and_shards_share_out_the_cases(self):
        self.expect(1, self.start(planted("poisons"), "smoke", "tests"))
        self.assert_line("summary.log", "ok +smoke")
        self.assert_line("summary.log", "FAILED +tests")
        variables = {"TADPOLE_PLANTED_FAULTS": "1", "TADPOLE_TEST_TRACE": "1"}
        command = [self.bundle / "bin/tadpole_cuda_tests", "--gtest_filter=" + planted("is_sound*")]
        trace = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stderr
        self.assertEqual(re.findall(r"CASE=(\d+)", trace), ["0", "2", "1", "3"])

    def test_faults_name_their_cases_and_spare_the_other_suites(self):
        self.expect(1, self.start("Planted/*-*hangs", "tests"))
        for suite, cause in [
            ("poisons", "the process is poisoned"),
            ("cannot_be_made", "an exception of unknown type"),
            ("crashes", "ended by signal 6"),
        ]:
            case = f"{suite} with TADPOLE_TEST_SEED=1 TADPOLE_TEST_CASE=2"
            self.assert_line("summary.log", f"FAILED +{planted(suite)}: {cause}.*, in {case}; see tests/")
        self.assert_line("summary.log", "FAILED +tests: 3 failed, 3 passed")
        self.assertIn("matmul_is_sound", max(self.logs.glob("tests/*")).name)

    def test_the_rest_of_a_batch_goes_on_in_a_new_process(self):
        self.expect(1, self.start("Planted/*-*hangs", "sanitizer", TADPOLE_TEST_ONE_IN="1"))
        for tool in TOOLS:
            self.assert_line("summary.log", f"FAILED +{tool}: 3 failed, 3 passed")

    def test_a_sanitizers_finding_fails_tests_that_pass(self):
        tests = planted("is_sound*")
        self.expect(1, self.start(tests, "sanitizer", STAND_IN_SANITIZER="synccheck exits"))
        self.assert_line("summary.log", "FAILED +synccheck: 2 failed")
        variables = {"STAND_IN_SANITIZER": "initcheck reports", "TADPOLE_TEST_ONE_IN": "1"}
        self.expect(1, self.start(tests, "sanitizer", **variables))
        self.assert_line("summary.log", "ok +synccheck")
        self.assert_line("summary.log", "FAILED +initcheck: 1 failed, 1 passed")
        self.assert_line("summary.log", "FAILED .*shard1: Invalid __global__ read.*CASE=1;")

    def test_a_sanitizer_that_refuses_or_is_missing_is_skipped(self):
        for variables, reason in [
            ({"STAND_IN_SANITIZER": "refuses"}, "Device not supported"),
            ({"COMPUTE_SANITIZER": str(self.folder / "none")}, "neither the host nor the bundle"),
        ]:
            self.expect(3, self.start(planted("is_sound*"), "sanitizer", **variables))
            for tool in TOOLS:
                self.assert_line("summary.log", f"SKIPPED +{tool}: .*{reason}")

    def test_a_hang_fails_and_the_others_go_on(self):
        self.expect(1, self.start(planted("hangs", "is_sound*"), "tests", "--silence-limit", "3"))
        self.assert_line("summary.log", "FAILED .*hangs: silent for 3 s, in hangs .*CASE=2;")
        self.assert_line("summary.log", "FAILED +tests: 1 failed, 2 passed")

    def test_a_stage_that_runs_out_of_time_leaves_the_next_its_share(self):
        arguments = ["tests", "smoke", "--jobs", "1", "--time-limit", "6"]
        self.expect(3, self.start(planted("hangs", "is_sound*"), *arguments))
        self.assert_line("summary.log", "UNFINISHED +tests: 1 unfinished, 2 not reached;")
        self.assert_line("summary.log", "UNFINISHED .*hangs: cut off, in hangs .*CASE=2;")
        self.assert_line("summary.log", "ok +smoke: 3 passed")

    def test_a_benchmark_that_is_cut_off_keeps_its_rows(self):
        run = self.start("*", "bench", "--", "--traffic", "65536")
        self.assertTrue(any(line.startswith("| where_16m") for line in run.stdout))
        run.terminate()
        self.expect(3, run)
        self.assert_line("summary.log", "UNFINISHED +bench")
        self.assert_line("bench.log", "- not judged")
        self.assertIn(
            "where_16m", [row["workload"] for row in json.loads(self.read("bench.json"))["workloads"]]
        )

    def test_the_next_stage_follows_a_failed_benchmark(self):
        self.expect(1, self.start(planted("is_sound*"), "bench", "smoke", "--", "--only", "no_such_workload"))
        self.assert_line("summary.log", "FAILED +bench: exit status")
        self.assert_line("summary.log", "ok +smoke")

    def test_a_signal_leaves_the_results_so_far_and_no_process(self):
        for number, status in [(signal.SIGTERM, 3), (signal.SIGKILL, -signal.SIGKILL)]:
            shutil.rmtree(self.logs, ignore_errors=True)
            tests = planted("hangs") + ":OneGpu.RefusesADevice*"
            run = self.start(tests, "sanitizer", "tests", TADPOLE_TEST_ONE_IN="1")
            self.wait_until(lambda: "CASE=2" in self.read("memcheck/*"))
            run.send_signal(number)
            self.expect(status, run)
            self.assert_line("summary.log", "UNFINISHED +memcheck")
            self.assert_line("summary.log", "NOT REACHED +initcheck")
            self.assert_line("summary.log", "NOT REACHED +tests")

    def test_nothing_runs_without_a_gpu_or_with_bad_arguments(self):
        for argument, message in [("test", "unknown stage 'test'"), ("--time-limit=0", "not a positive")]:
            self.assertIn(message, self.expect(2, self.start("*", argument)))
        self.assertIn("no test matches", self.expect(2, self.start("NoSuchTest")))
        self.write_cli("echo no GPU; exit 1")
        self.assertIn("nothing ran: no GPU", self.expect(2, self.start("*", "all")))
        checks = ["smoke", "bench", "tests", *TOOLS]
        self.assertEqual(self.read("summary.log").splitlines(), [f"NOT REACHED {check}" for check in checks])


if __name__ == "__main__":
    unittest.main()
