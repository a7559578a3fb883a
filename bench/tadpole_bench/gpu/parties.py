"""Tadpole, PyTorch and the copy, on the device. PyTorch owns the inputs and the stream."""

import ctypes as ct
from pathlib import Path

import torch

from ..case import Array, Case
from ..contender import Contender
from ..eager import PyTorch, eager_contender
from ..native import DLPACK_CPU, DLPACK_CUDA, Call, DLTensor, Signatures, Tadpole, describe, empty_like
from .device import Device

DEFERRED = "Tadpole, deferred"


class DLDevice(ct.Structure):
    _fields_ = (("device_type", ct.c_int32), ("device_id", ct.c_int32))


SIGNATURES: Signatures = {
    "tp_copy_into": (ct.c_void_p, [ct.POINTER(DLTensor), ct.POINTER(DLTensor), ct.c_void_p]),
    "tp_deferred_create": (ct.c_void_p, [DLDevice, ct.c_void_p]),
    "tp_deferred_check": (ct.c_void_p, [ct.c_void_p, ct.c_void_p]),
}


def takes_indices(case: Case) -> bool:
    return case.op.startswith(("gather", "scatter"))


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
        call = super()._build_call(case)
        call.stream, call.deferred = self._device.stream, self._deferred
        call.kept_alive = self._device.upload(case)
        for i, tensor in enumerate(call.kept_alive):
            described = call.inputs[i]
            described.data = tensor.data_ptr()
            described.device_type = DLPACK_CUDA if tensor.is_cuda else DLPACK_CPU
            for axis, stride in enumerate(tensor.stride()):
                described.strides[axis] = stride
        return call

    def _read_output(self, tensor: DLTensor) -> Array:
        if self._deferred:
            self._check(self._library.tp_deferred_check(self._deferred, self._device.stream))
        array = empty_like(tensor)
        self._check(self._library.tp_copy_into(tensor, describe(array), self._device.stream))
        return array


class DeviceTorch:
    name = PyTorch.name
    version = PyTorch.version

    def __init__(self, device: Device) -> None:
        self._device = device
        torch.set_grad_enabled(False)
        # Deterministic mode would also fill every new tensor, which its results do not need.
        torch.utils.deterministic.fill_uninitialized_memory = False

    def contenders(self, case: Case) -> list[Contender]:
        torch.use_deterministic_algorithms(case.op.startswith("scatter"))  # holds until the next case
        tensors = self._device.upload(case)
        return [eager_contender(spelling, torch, tensors) for spelling in case.torch]


class DeviceCopy:
    """Reads half of the bytes that the work must move, and writes the other half."""

    name = "Copy"
    version = "Tensor.copy_"

    def __init__(self, device: Device) -> None:
        self._device = device

    def contenders(self, case: Case) -> list[Contender]:
        words = case.bytes_moved() // 8
        target, source = (torch.rand(words, dtype=torch.float32, device=self._device.kind) for _ in range(2))
        return [Contender("copy_", lambda: target.copy_(source), None)]
