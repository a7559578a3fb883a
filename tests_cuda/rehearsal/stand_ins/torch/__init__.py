"""A stand-in for the part of PyTorch that the GPU benchmark uses, so that it can run on the CUDA emulator."""

from types import SimpleNamespace

import numpy as np

from . import cuda as cuda
from .tensor import Tensor, operation, place

__version__ = "stand-in"

uint8, int16, int32, int64 = map(np.dtype, ["uint8", "int16", "int32", "int64"])
float32, complex128 = map(np.dtype, ["float32", "complex128"])
strided = Tensor.layout

_modes = {"grad": True, "deterministic": False}


def set_grad_enabled(mode):
    _modes["grad"] = mode


def use_deterministic_algorithms(mode):
    _modes["deterministic"] = mode


def are_deterministic_algorithms_enabled():
    return _modes["deterministic"]


class Generator:
    def __init__(self, device):
        self._device = device

    def manual_seed(self, seed):
        self._rng = np.random.default_rng(seed)
        return self

    def on(self, device):
        if device != self._device:
            raise RuntimeError(f"expected a generator for {device}, not for {self._device}")
        return self._rng


def rand(size, *, dtype=float32, device="cpu", generator=None):
    rng = generator.on(device) if generator else np.random.default_rng()
    return place(rng.random(size, dtype), device)


def randn(size, *, device="cpu", generator):
    return place(generator.on(device).standard_normal(size, float32), device)


def randint(high, size, *, dtype=int64, device="cpu", generator):
    return place(generator.on(device).integers(0, high, size, dtype), device)


def zeros(*size, dtype=float32, device="cpu"):
    return place(np.zeros(size if len(size) > 1 else size[0], dtype), device)


def empty(size, *, dtype=float32, device="cpu"):
    return place(np.full(size, 99, dtype), device)


def arange(end, *, device="cpu"):
    return place(np.arange(end), device)


def from_numpy(array):
    return Tensor(array, "cpu")


def from_dlpack(producer):
    on_gpu = producer.__dlpack_device__()[0] == cuda.DLPACK_DEVICES["cuda"]
    capsule = producer.__dlpack__(stream=cuda.current_stream().cuda_stream if on_gpu else None)
    on_cpu = SimpleNamespace(__dlpack__=lambda **_: cuda.relabel(capsule, "cpu"))
    return Tensor(np.from_dlpack(on_cpu), "cuda" if on_gpu else "cpu")


def _pad(x, widths, mode):
    """PyTorch lists the widths from the last axis back."""
    pairs = np.reshape(widths, (-1, 2))[::-1]
    return np.pad(x, [*[(0, 0)] * (x.ndim - len(pairs)), *pairs], mode)


embedding = operation(lambda table, at: table[at])
equal = operation(np.array_equal)
nonzero = Tensor.nonzero
where = operation(np.where)

backends = SimpleNamespace(cpu=SimpleNamespace(get_cpu_capability=lambda: "NumPy"))
nn = SimpleNamespace(functional=SimpleNamespace(pad=operation(_pad)))
utils = SimpleNamespace(deterministic=SimpleNamespace())
