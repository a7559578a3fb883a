"""The device that every party runs on: its memory, its stream and its clock."""

import gc
import math
import time
from collections.abc import Callable
from typing import Any

import torch

from ..contender import BenchError, Contender
from ..measure import MIN_CALLS, Turn


class Device:
    def __init__(self, kind: str) -> None:
        self.kind, self.is_gpu = kind, kind == "cuda"
        self.name, self.stream = "the CPU, as a self-check", 0
        if self.is_gpu:
            if not torch.cuda.is_available():
                raise BenchError(f"PyTorch {torch.__version__} sees no GPU")
            torch.cuda.set_stream(torch.cuda.Stream())
            self.name, self.stream = torch.cuda.get_device_name(), torch.cuda.current_stream().cuda_stream

    def release_memory(self) -> None:
        """What PyTorch has cached is lost to Tadpole's pool."""
        gc.collect()
        if self.is_gpu:
            torch.cuda.empty_cache()

    def take_turn(self, contender: Contender, seconds: float) -> Turn:
        """Queues the calls back to back, so a call's host time counts only where the GPU waits for it."""
        contender.call()
        ms = self._mean_ms(contender.call, MIN_CALLS)
        if self.is_gpu:
            ms = self._mean_ms(contender.call, max(MIN_CALLS, math.ceil(1e3 * seconds / ms)))
        return Turn(ms, faults_per_call=0)

    def _mean_ms(self, call: Callable[[], object], count: int) -> float:
        start = self._mark()
        for _ in range(count):
            call()
        end = self._mark()
        if not self.is_gpu:
            return float(1e3 * (end - start) / count)
        end.synchronize()
        return float(start.elapsed_time(end) / count)

    def _mark(self) -> Any:
        if not self.is_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        return event
