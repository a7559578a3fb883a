"""The workloads' inputs, made on the device by PyTorch."""

from collections.abc import Callable
from typing import Any

import torch

from ..case import Array
from ..workloads.data import Source, T


class DeviceSource(Source):
    def __init__(self, device: str, seed: int) -> None:
        self._device = device
        self._random = {"device": device, "generator": torch.Generator(device).manual_seed(seed)}

    def normal(self, *shape: int) -> Any:
        return torch.randn(shape, **self._random)

    def addends(self, *shape: int) -> Any:
        """Small whole numbers, whose sum has the same bits in every order, so it needs no tolerance."""
        return (self.integers(2048, *shape) - 1024).float()

    def mask(self, *shape: int, density: float = 0.5) -> Any:
        return torch.rand(shape, **self._random) < density

    def integers(self, limit: int, *shape: int, dtype: str = "int64") -> Any:
        return torch.randint(limit, shape, dtype=getattr(torch, dtype), **self._random)

    def distinct(self, limit: int, rows: int, count: int) -> Any:
        return torch.rand((rows, limit), **self._random).sort().indices[:, :count].contiguous()

    def constant(self, values: Array) -> Any:
        return torch.from_numpy(values).to(self._device)

    def half(self, x: Any) -> Any:
        return x.half()

    def sort(self, x: Any) -> Any:
        return x.sort().values

    def host_only(self, make: Callable[[], list[T]]) -> list[T]:
        return []
