"""The peers that run a `Spelling`: NumPy and PyTorch."""

from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import torch

from .case import Array, Case, Spelling
from .contender import Contender, as_list


def eager_contender(
    spelling: Spelling, module: ModuleType, inputs: Sequence[Any], read: Callable[[Any], Array] = np.asarray
) -> Contender:
    call = partial(spelling.run, module, *inputs)
    return Contender(spelling.name, call, lambda: spelling.arrange([read(x) for x in as_list(call())]))


class NumPy:
    name = "NumPy"
    version = np.__version__

    def contenders(self, case: Case) -> list[Contender]:
        return [eager_contender(spelling, np, list(case.inputs.values())) for spelling in case.numpy]


class PyTorch:
    name = "PyTorch"
    version = f"{torch.__version__} ({torch.backends.cpu.get_cpu_capability().lower()})"

    def __init__(self, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)

    def contenders(self, case: Case) -> list[Contender]:
        tensors = [torch.from_numpy(array) for array in case.inputs.values()]
        return [eager_contender(spelling, torch, tensors) for spelling in case.torch]
