"""What each stage runs."""

import dataclasses
import importlib.util
import itertools
import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from .pool import Job, Pool, is_wide
from .process import Deadline, describe_end, run_to_end
from .report import Outcome, Report, Result

BUNDLE = Path(__file__).parent.parent
DEVICE_TESTS = BUNDLE / "bin/tadpole_cuda_tests"
SMALLEST_GPU_CALL = [str(BUNDLE / "bin/tadpole"), "run", "identity", "1", "--device", "cuda"]

SMOKE_ONE_IN = 100
SANITIZER_ONE_IN = 50
SANITIZER_BATCH = 12  # the sanitizer is slow to start
PROBE_SECONDS = 30

# Some tests make CUDA calls fail on purpose, and the library checks every status itself.
SANITIZER_OPTIONS = ["--error-exitcode", "1", "--report-api-errors", "no"]
SANITIZER_OPTIONS += ["--target-processes", "application-only"]
SANITIZER_OPTIONS += ["--max-connections", "100", "--launch-timeout", "60"]  # many start at once
OUR_KERNELS = ["--kernel-name", "kns=run_kernel"]
TOOLS = {
    "memcheck": ["--track-stream-ordered-races", "all"],
    "racecheck": OUR_KERNELS,
    "synccheck": OUR_KERNELS,
    "initcheck": [],  # it must see what CUB and cuBLAS write
}
REFUSAL = re.compile(
    r"^=+ .*(Device not supported|debugging features are disabled|will be disabled|unsupported driver"
    r"|[Ff]ailed to initialize|before first instrumented API call|No attachable process).*",
    re.MULTILINE,
)


def multiplies(test: str) -> bool:
    return "matmul" in test.lower() or test.startswith("RandomGraphs.")


def kind_of(test: str) -> tuple[bool, bool]:
    """Whether it is large, and whether it multiplies."""
    return is_wide(test) or test.startswith("Streaming/"), multiplies(test)


def products_last(jobs: Sequence[Job]) -> list[Job]:
    """cuBLAS is the slowest to load, and the likeliest to be missing or wrong for the host."""
    return sorted(jobs, key=lambda job: multiplies(job.tests[0]))


def suites_of(tests: Sequence[str]) -> list[list[str]]:
    """Each parameterised test alone, and the few quick tests of a plain fixture together."""
    groups = itertools.groupby(tests, lambda test: test if "/" in test else test.partition(".")[0])
    return [list(group) for _, group in groups]


def batches_of(tests: Sequence[str]) -> list[Sequence[str]]:
    """Each batch samples the whole list, so that a stage that is cut off has seen some of everything."""
    count = -(-len(tests) // SANITIZER_BATCH)
    return [tests[start::count] for start in range(count)]


def thinned(one_in: int) -> dict[str, str]:
    return {"TADPOLE_TEST_ONE_IN": os.environ.get("TADPOLE_TEST_ONE_IN", str(one_in))}


def with_cublas() -> dict[str, str]:
    """Outside the loader's path, cuBLAS is most often in a toolkit or among PyTorch's packages."""
    places = [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64")]
    places += [place for packages in sys.path for place in Path(packages).glob("nvidia/*/lib")]
    found = [str(place) for place in places if any(place.glob("libcublas.so.*"))]
    return {"LD_LIBRARY_PATH": ":".join([os.environ["LD_LIBRARY_PATH"], *found])}


def sanitizers() -> list[str]:
    """The host's come first, since they are likelier to match the driver."""
    name = os.environ.get("COMPUTE_SANITIZER", "compute-sanitizer")
    found = (shutil.which(name, path=place) for place in (None, "/usr/local/cuda/bin", BUNDLE / "sanitizer"))
    return list(dict.fromkeys(filter(None, found)))


@dataclasses.dataclass
class Stages:
    report: Report
    pool: Pool
    logs: Path
    test_names: Sequence[str]
    benchmark_options: Sequence[str]

    def smoke(self, deadline: Deadline) -> None:
        self._run_suites("smoke", thinned(SMOKE_ONE_IN), deadline)

    def tests(self, deadline: Deadline) -> None:
        self._run_suites("tests", {}, deadline)

    def bench(self, deadline: Deadline) -> None:
        if missing := [name for name in ("numpy", "torch") if not importlib.util.find_spec(name)]:
            self.report.record("bench", Result(Outcome.SKIPPED, f"{sys.executable} has no {missing[0]}"))
            return
        if not importlib.util.find_spec("tadpole_bench_native"):
            version = sysconfig.get_python_version()
            cause = f"the bundle was not built for this Python; that takes gpu_bundle.sh --python {version}"
            self.report.record("bench", Result(Outcome.SKIPPED, cause))
            return
        rows = self.logs / "bench.json"
        rows.unlink(missing_ok=True)
        self.report.record("bench", Result(Outcome.UNFINISHED, "bench.log has the rows that ended"))
        command = [sys.executable, "-B", "-u", "-m", "tadpole_bench.gpu"]
        command += ["--json", str(rows), *self.benchmark_options]
        status, _ = run_to_end(command, self.logs / "bench.log", deadline, echo=True)
        failed = json.loads(rows.read_bytes())["failed"] if rows.exists() else {}
        if failed:  # also where the benchmark was cut off later
            self.report.record("bench", Result(Outcome.FAILED, f"{'; '.join(failed)}; see bench.log"))
        elif status:
            self.report.record("bench", Result(Outcome.FAILED, f"{describe_end(status)}; see bench.log"))
        elif status == 0:
            self.report.record("bench", Result(Outcome.PASSED, "see bench.log"))

    def sanitizer(self, deadline: Deadline) -> None:
        sanitizer = self._working_sanitizer(deadline)
        if not sanitizer:
            return
        variables = with_cublas() | thinned(SANITIZER_ONE_IN)
        jobs = []
        for (large, _), tests in itertools.groupby(sorted(self.test_names, key=kind_of), kind_of):
            # Large cases take minutes under the other tools, and show them nothing that small ones do not.
            for batch, tool in itertools.product(batches_of(list(tests)), ["memcheck"] if large else TOOLS):
                command = [sanitizer, "--tool", tool, *TOOLS[tool], *SANITIZER_OPTIONS, str(DEVICE_TESTS)]
                # Under a sanitizer, a long silence may be mere slowness.
                jobs.append(Job(tool, batch, command, variables, if_silent=Outcome.UNFINISHED))
        self.pool.run(products_last(jobs), deadline)

    def _run_suites(self, check: str, variables: dict[str, str], deadline: Deadline) -> None:
        variables = with_cublas() | variables
        jobs = [Job(check, suite, [DEVICE_TESTS], variables) for suite in suites_of(self.test_names)]
        self.pool.run(products_last(jobs), deadline)

    def _working_sanitizer(self, deadline: Deadline) -> str | None:
        """The first that takes this device. Without one, it records why."""
        reasons = []
        for sanitizer in sanitizers():
            command = [sanitizer, *TOOLS["memcheck"], *SANITIZER_OPTIONS, *SMALLEST_GPU_CALL]
            limit = Deadline(min(PROBE_SECONDS, deadline.left()))
            status, output = run_to_end(command, self.logs / "sanitizer.log", limit)
            if not deadline.left():
                return None
            if refusal := REFUSAL.search(output):
                reasons.append(f"{sanitizer} refuses this host: {refusal[0].lstrip('= ')}")
            elif status is None:
                reasons.append(f"{sanitizer} did not start in {PROBE_SECONDS} s")
            else:
                return sanitizer
        reason = "; ".join(reasons) or "neither the host nor the bundle has the sanitizer"
        for tool in TOOLS:
            self.report.record(tool, Result(Outcome.SKIPPED, reason))
        return None
