"""Runs the device tests in several processes at once. No test runs in a process where one has failed."""

import dataclasses
import itertools
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import gtest_log
from .process import POLL_SECONDS, Deadline, Process, describe_end
from .report import Outcome, Report, Result, replace_file

MOST_WIDE_JOBS = 2


def is_wide(test: str) -> bool:
    """Whether it takes 5 GB of the GPU."""
    return test.startswith(("Gpu/WideOperand.", "Gpu/HugeTable."))


@dataclasses.dataclass
class Job:
    """The tests of one process."""

    check: str
    tests: Sequence[str]
    command: Sequence[str | Path]
    variables: Mapping[str, str]
    if_silent: Outcome = Outcome.FAILED

    def is_wide(self) -> bool:
        return any(map(is_wide, self.tests))


class Pool:
    def __init__(self, report: Report, logs: Path, size: int, silence_limit: float) -> None:
        self._report, self._logs, self._size, self._silence_limit = report, logs, size, silence_limit
        self._numbers = itertools.count(1)
        self._waiting: list[Job] = []
        self._running: dict[Process, Job] = {}

    def run(self, jobs: Sequence[Job], deadline: Deadline) -> None:
        """Starts the jobs in their order."""
        for check in dict.fromkeys(job.check for job in jobs):
            (self._logs / check).mkdir(exist_ok=True)
            for stale in (self._logs / check).glob("[0-9][0-9][0-9]-*.log"):
                stale.unlink()
            tests = (test for job in jobs if job.check == check for test in job.tests)
            self._report.record_tests(check, dict.fromkeys(tests, Result(Outcome.NOT_REACHED)))
        self._waiting = list(jobs)
        while (self._waiting or self._running) and deadline.left():
            if not self._start_one():
                time.sleep(POLL_SECONDS)
            for process, job in list(self._running.items()):
                if process.status() is not None or process.silent_seconds() > self._silence_limit:
                    self._finish(process, Result(job.if_silent, f"silent for {self._silence_limit:g} s"))
        for process in list(self._running):
            self._finish(process, Result(Outcome.UNFINISHED, "cut off"))

    def _start_one(self) -> bool:
        has_room = sum(job.is_wide() for job in self._running.values()) < MOST_WIDE_JOBS
        job = next((job for job in self._waiting if has_room or not job.is_wide()), None)
        if job is None or len(self._running) >= self._size:
            return False
        self._waiting.remove(job)
        log = Path(job.check, f"{next(self._numbers):03}-{job.tests[0].replace('/', '.')}.log")
        self._report.record_tests(job.check, {job.tests[0]: Result(Outcome.UNFINISHED, f"see {log}")})
        options = ["--gtest_color=no", "--gtest_fail_fast", "--gtest_filter=" + ":".join(job.tests)]
        variables = {**job.variables, "TADPOLE_TEST_TRACE": "1"}
        self._running[Process([*job.command, *options], self._logs / log, variables)] = job
        return True

    def _finish(self, process: Process, if_running: Result) -> None:
        job = self._running.pop(process)
        status = process.status()
        process.kill()
        if_unended = (
            if_running if status is None else Result(Outcome.FAILED, f"ended by {describe_end(status)}")
        )
        output = gtest_log.without_uneventful_cases(process.output())
        replace_file(process.log, output)
        results = gtest_log.results_in(output, if_unended) or dict.fromkeys(job.tests, if_unended)
        # A fault at exit, or one that the sanitizer tells only by its status, may be any test's.
        if status and all(result.outcome is not Outcome.FAILED for result in results.values()):
            results = dict.fromkeys(results, if_unended)
        for test, (outcome, note) in results.items():
            if outcome in (Outcome.FAILED, Outcome.UNFINISHED):
                results[test] = Result(outcome, f"{note}; see {process.log.relative_to(self._logs)}")
            if outcome is Outcome.FAILED:
                print(results[test].line(f"{job.check} {test}"))
        rest = [test for test in job.tests if test not in results]
        self._report.record_tests(job.check, dict.fromkeys(rest, Result(Outcome.NOT_REACHED)) | results)
        if rest:
            self._waiting.insert(0, dataclasses.replace(job, tests=rest))
