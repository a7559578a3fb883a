"""What a run has found so far. Each row is printed and saved as it ends, in case the run is cut off."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from ..contender import BenchError
from ..report import setup_line
from . import report
from .plan import Job
from .report import DeviceRow


class Results:
    def __init__(self, jobs: Sequence[Job], path: Path | None, judge: bool) -> None:
        if path and path.exists() and not path.is_file():
            raise BenchError(f"{path} is not a regular file, so it cannot be replaced after each row")
        self.setup: Mapping[str, object] = {}
        self.rows: list[DeviceRow] = []
        self.failed: dict[str, str] = {}
        self._jobs, self._path, self._judge = jobs, path, judge

    def pending(self) -> Sequence[Job]:
        return self._jobs[len(self.rows) + len(self.failed) :]

    def begin(self, setup: Mapping[str, object]) -> None:
        if not self.setup:
            self.setup = setup
            self._publish(f"{setup_line(setup)}\n\n{report.table_header()}")

    def add(self, row: DeviceRow) -> None:
        self.rows.append(row)
        self._publish(report.table_row(row))

    def fail(self, job: Job, cause: str) -> None:
        self.failed[job.row] = cause
        self._publish(report.failed_row(job.row, cause))

    def end(self) -> None:
        if self.setup:
            self._publish("\n".join(["", report.heading(self._judge), *self._verdicts()]))

    def _verdicts(self) -> list[str]:
        return report.verdicts(self.rows, self._judge)

    def _publish(self, text: str) -> None:
        if self._path:
            document = {
                "setup": self.setup,
                "verdicts": self._verdicts(),
                "failed": self.failed,
                "not_run": [job.row for job in self.pending()],
                "workloads": [asdict(row) for row in self.rows],
            }
            target = self._path.resolve()
            draft = target.with_name(f"{target.name}.part")
            draft.write_text(json.dumps(document, indent=2) + "\n")
            draft.replace(target)
        print(text, flush=True)
