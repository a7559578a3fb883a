"""Child processes that write to a log, and never outlive the run."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

POLL_SECONDS = 0.02
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)


class Deadline:
    """A time to stop at. A signal brings every deadline forward to now."""

    interrupted = False

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @classmethod
    def interrupt(cls, *_: object) -> None:
        cls.interrupted = True

    def left(self) -> float:
        return 0 if self.interrupted else max(0, self._end - time.monotonic())


class Process:
    def __init__(self, command: Sequence[str | Path], log: Path, variables: Mapping[str, str]) -> None:
        self.log = log
        with log.open("wb") as output:
            # If the run dies, `timeout` gets a SIGTERM, passes it to the whole group, and then kills that.
            self._child = subprocess.Popen(
                ["timeout", "--kill-after=2", "0", *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, **variables},
                start_new_session=True,
                preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
            )
        self._size = 0
        self._last_output = time.monotonic()

    def status(self) -> int | None:
        """None while it runs, and negative after a signal."""
        return self._child.poll()

    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")

    def silent_seconds(self) -> float:
        size = self.log.stat().st_size
        if size != self._size:
            self._size, self._last_output = size, time.monotonic()
        return time.monotonic() - self._last_output

    def stop(self) -> None:
        """Gives it a moment for its last words."""
        self._child.terminate()
        self._child.wait()
        self.kill()

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()


def run_to_end(
    command: Sequence[str | Path], log: Path, deadline: Deadline, echo: bool = False
) -> tuple[int | None, str]:
    """The exit status, which is None if the deadline came first, and the output."""
    process = Process(command, log, {})
    with log.open(encoding="utf-8", errors="replace") as output:
        while (status := process.status()) is None and deadline.left():
            time.sleep(POLL_SECONDS)
            if echo:
                print(output.read(), end="")
        process.stop()
        if echo:
            print(output.read(), end="")
    return status, process.output()


def describe_end(status: int) -> str:
    return f"exit status {status}" if status >= 0 else f"signal {-status} ({signal.strsignal(-status)})"
