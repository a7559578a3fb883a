"""Tadpole's deferred mode, PyTorch and the copy, on the device. PyTorch owns the inputs and the stream."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from tadpole_bench_native import CApiCall

from ..case import Case
from ..contender import Contender
from ..eager import eager_contender
from ..own import Tadpole
from ..recording import record
from .device import Device
from .report import COPY, DEFERRED, DETERMINISTIC, PYTORCH


class DeferredTadpole:
    """Only the C API has deferred mode."""

    name = DEFERRED
    version = Tadpole.version

    def __init__(self, device: Device) -> None:
        self._device = device

    def contenders(self, case: Case) -> list[Contender]:
        recording = record(case)
        call = CApiCall(recording.op, recording.inputs, recording.arguments)
        call.defer(self._device.stream)

        def outputs() -> list[Any]:
            copies = [torch.zeros(x.shape, dtype=x.dtype, device=self._device.kind) for x in case.expected]
            call.run_and_copy(copies)
            return copies

        return [Contender("C API", call.time, outputs)]


class DeviceTorch:
    name = PYTORCH
    version = str(torch.__version__)

    def __init__(self) -> None:
        torch.set_grad_enabled(False)

    def contenders(self, case: Case) -> list[Contender]:
        inputs = list(case.inputs.values())
        return [eager_contender(spelling, torch, inputs, read=lambda x: x) for spelling in case.torch]


def deterministically(run: Callable[..., Any], *arguments: Any) -> Any:
    torch.use_deterministic_algorithms(True)
    try:
        return run(*arguments)
    finally:
        torch.use_deterministic_algorithms(False)


class DeterministicTorch(DeviceTorch):
    """PyTorch in the mode where its scatters, like Tadpole's, give the same result on every run."""

    name = DETERMINISTIC

    def __init__(self) -> None:
        super().__init__()
        # This mode would also fill every new tensor, which its results do not need.
        torch.utils.deterministic.fill_uninitialized_memory = False

    def contenders(self, case: Case) -> list[Contender]:
        spellings = [replace(each, run=partial(deterministically, each.run)) for each in case.torch]
        return super().contenders(replace(case, torch=spellings))


class DeviceCopy:
    """Reads half of the bytes that the work must move, and writes the other half."""

    name = COPY
    version = "Tensor.copy_"

    def __init__(self, device: Device) -> None:
        self._device = device

    def contenders(self, case: Case) -> list[Contender]:
        words = case.bytes_moved() // 8
        target, source = (torch.rand(words, dtype=torch.float32, device=self._device.kind) for _ in range(2))
        return [Contender("copy_", lambda: target.copy_(source), None)]
