"""The process that uses the device. An illegal address poisons it, so it ends at its first failure."""

import argparse
import gc
import multiprocessing
import signal
import traceback
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

from ..contender import BenchError
from .plan import Job

# CUDA does not survive a fork, so the parent must not use the device.
FORK = multiprocessing.get_context("fork")


class Worker:
    """Sends the set-up, and then a row for each job."""

    def __init__(self, options: argparse.Namespace, jobs: Sequence[Job]) -> None:
        self._receiver, sender = FORK.Pipe(duplex=False)
        self._process = FORK.Process(target=self._work, args=(options, jobs, sender), daemon=True)
        self._process.start()
        sender.close()

    def receive(self, seconds: float | None = None) -> Any:
        """The next message. Any failure of the process is raised as a BenchError."""
        if not self._receiver.poll(seconds):
            raise BenchError(f"it took more than {seconds} s")
        try:
            message = self._receiver.recv()
        except EOFError:
            self._process.join()
            status = self._process.exitcode or 0
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise BenchError(f"its process died: {cause}") from None
        if isinstance(message, BenchError):
            raise message
        return message

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._receiver.close()

    def _work(self, options: argparse.Namespace, jobs: Sequence[Job], sender: Connection) -> None:
        self._receiver.close()  # so that a send ends this process if the parent is gone
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE):
            signal.signal(number, signal.SIG_DFL)
        gc.disable()  # a collection must not land in someone's turn
        try:
            from .bench import Bench  # here, because it loads PyTorch

            gc.freeze()  # the collections between rows need not walk PyTorch's modules
            bench = Bench(options)
            sender.send(bench.setup)
            for job in jobs:
                sender.send(bench.measure(job))
        except BenchError as error:
            sender.send(error)
        except Exception as error:
            traceback.print_exc()
            first_line = str(error).partition("\n")[0]
            sender.send(BenchError(f"{type(error).__name__}: {first_line}"))
