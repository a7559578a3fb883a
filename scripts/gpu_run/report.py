"""Outcomes, which are on disk as soon as they are known."""

import enum
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

MOST_LISTED = 20


class Outcome(enum.Enum):
    """The worst comes first."""

    FAILED = "FAILED"
    UNFINISHED = "UNFINISHED"
    NOT_REACHED = "NOT REACHED"
    PASSED = "ok"
    SKIPPED = "SKIPPED"


class Result(NamedTuple):
    outcome: Outcome
    note: str = ""

    def line(self, name: str) -> str:
        return f"{self.outcome.value:<11} {name}" + (f": {self.note}" if self.note else "")


def replace_file(path: Path, text: str) -> None:
    """A run that is killed leaves the old text or the new."""
    draft = path.with_name(path.name + ".new")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


class Report:
    """A check is a stage, or one tool of the sanitizer. It has one result, or one for each test."""

    def __init__(self, logs: Path, checks: Iterable[str]) -> None:
        self._logs = logs
        self._checks = dict.fromkeys(checks, Result(Outcome.NOT_REACHED))
        self._tests: dict[str, dict[str, Result]] = {}
        self._save()

    def record(self, check: str, result: Result) -> None:
        self._checks[check] = result
        self._save()

    def record_tests(self, check: str, results: Mapping[str, Result]) -> None:
        tests = self._tests.setdefault(check, {})
        tests.update(results)
        replace_file(self._logs / f"{check}.log", "".join(f"{tests[name].line(name)}\n" for name in tests))
        counts = Counter(result.outcome for result in tests.values())
        # A skipped test spoils nothing: a host with one GPU always skips those that need two.
        outcomes = [outcome for outcome in Outcome if counts[outcome]]
        note = ", ".join(
            f"{counts[outcome]} {outcome.name.lower().replace('_', ' ')}" for outcome in outcomes
        )
        worst = outcomes[0]
        if worst is Outcome.NOT_REACHED and len(outcomes) > 1:
            worst = Outcome.UNFINISHED
        self.record(check, Result(worst, f"{note}; {check}.log lists them"))

    def summary(self) -> str:
        lines = []
        for check, result in self._checks.items():
            lines.append(result.line(check))
            tests = self._tests.get(check, {})
            listed = [
                f"  {tests[name].line(name)}"
                for outcome in (Outcome.FAILED, Outcome.UNFINISHED, Outcome.SKIPPED)
                for name in tests
                if tests[name].outcome is outcome
            ]
            lines += listed[:MOST_LISTED]
            if len(listed) > MOST_LISTED:
                lines.append(f"  and {len(listed) - MOST_LISTED} more")
        return "".join(f"{line}\n" for line in lines)

    def exit_status(self) -> int:
        outcomes = {result.outcome for result in self._checks.values()}
        if Outcome.FAILED in outcomes:
            return 1
        return 0 if outcomes == {Outcome.PASSED} else 3

    def _save(self) -> None:
        replace_file(self._logs / "summary.log", self.summary())
