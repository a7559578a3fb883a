"""The jobs' peers, which run what a case has prepared for them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import faiss
import numpy as np
import pyarrow
import threadpoolctl
import torch

from ..case import Array, Calls, Case
from ..contender import Contender, Party, as_list
from ..onnx_runtime import OnnxRuntime
from ..xla import Xla
from . import llama_cpp

# What a user can build around a peer: a pool of threads that each take a part, or a wider copy of the data.
REWORKED = "Reworked"
DISTRIBUTIONS = {"PyTorch": "torch", "Faiss": "faiss-cpu"}


def outputs(call: Callable[[], Any]) -> list[Array]:
    return [np.asarray(output) for output in as_list(call())]


@dataclass
class Peer:
    name: str
    version: str = ""

    def contenders(self, case: Case) -> list[Contender]:
        calls = case.prepared.get(self.name, dict)()
        return [Contender(name, call, partial(outputs, call)) for name, call in calls.items()]


def find_peer(name: str, threads: int) -> Party:
    if name == OnnxRuntime.name:
        return OnnxRuntime(threads)
    if name == Xla.name:
        return Xla(threads)
    return Peer(name, llama_cpp.BUILD if name == "llama.cpp" else version(DISTRIBUTIONS.get(name, name)))


def limit_threads(threads: int) -> None:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    threadpoolctl.threadpool_limits(threads)
    faiss.omp_set_num_threads(threads)
    pyarrow.set_cpu_count(threads)
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)


@cache
def pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=partial(faiss.omp_set_num_threads, 1))


def split(length: int, threads: int) -> list[slice]:
    return [slice(length * part // threads, length * (part + 1) // threads) for part in range(threads)]


def in_pool(peer: str, parts: Sequence[Calls], merge: Callable[[list[Any]], Any]) -> Calls:
    """Each spelling, with a thread for each part."""

    def run(name: str) -> Any:
        futures = [pool(len(parts)).submit(part[name]) for part in parts]
        return merge([future.result() for future in futures])

    return {f"{peer} {name}, in a pool": partial(run, name) for name in parts[0]}
