"""Tadpole, PyTorch and the copy, on the device. PyTorch owns the inputs and the stream."""

import ctypes as ct
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..case import Case
from ..contender import Contender
from ..eager import eager_contender
from ..native import (
    DLPACK_CPU,
    DLPACK_CUDA,
    Call,
    DLTensor,
    Signatures,
    Tadpole,
    build_call,
    describe,
    dl_tensor,
    dtype_of,
)
from .device import Device
from .report import COPY, DEFERRED, DETERMINISTIC, PYTORCH


class DLDevice(ct.Structure):
    _fields_ = (("device_type", ct.c_int32), ("device_id", ct.c_int32))


SIGNATURES: Signatures = {
    "tp_copy_into": (ct.c_void_p, [ct.POINTER(DLTensor), ct.POINTER(DLTensor), ct.c_void_p]),
    "tp_deferred_create": (ct.c_void_p, [DLDevice, ct.c_void_p]),
    "tp_deferred_check": (ct.c_void_p, [ct.c_void_p, ct.c_void_p]),
}


def describe_operand(x: Any) -> DLTensor:
    """Parameter inputs, such as `paddings`, stay NumPy arrays on the CPU."""
    if isinstance(x, np.ndarray):
        return describe(x)
    dtype = np.dtype(str(x.dtype).removeprefix("torch."))
    return dl_tensor(x.data_ptr(), DLPACK_CUDA if x.is_cuda else DLPACK_CPU, dtype, x.shape, x.stride())


class DeviceTadpole(Tadpole):
    def __init__(self, path: Path, device: Device, deferred: bool) -> None:
        super().__init__(path, threads=0)
        self._declare(SIGNATURES)
        self._device, self._deferred = device, ct.c_void_p()
        if deferred:
            self.name = DEFERRED
            where = DLDevice(DLPACK_CUDA if device.is_gpu else DLPACK_CPU, 0)
            self._check(self._library.tp_deferred_create(where, ct.byref(self._deferred)))

    def _build_call(self, case: Case) -> Call:
        call = build_call(case, describe_operand)
        call.stream, call.deferred = self._device.stream, self._deferred
        return call

    def _read_output(self, tensor: DLTensor) -> Any:
        if self._deferred:
            self._check(self._library.tp_deferred_check(self._deferred, self._device.stream))
        dtype = getattr(torch, dtype_of(tensor).name)
        copy = torch.zeros(tensor.shape[: tensor.ndim], dtype=dtype, device=self._device.kind)
        self._check(self._library.tp_copy_into(tensor, describe_operand(copy), self._device.stream))
        return copy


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
