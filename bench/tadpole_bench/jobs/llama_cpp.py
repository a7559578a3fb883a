"""llama.cpp's sampler chain on bare logits, through the C API of conda-forge's build."""

import ctypes
import subprocess
import sys
from ctypes import POINTER, Structure, c_bool, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from functools import cache

import numpy as np
from tadpole_bench_native import fill_candidates

from ..case import Array
from ..contender import BenchError
from .cache import CACHE

BUILD = "9222"  # the structures below are those of this build's llama.h


class ChainParams(Structure):
    _fields_ = (("no_perf", c_bool),)


class TokenData(Structure):
    _fields_ = (("id", c_int32), ("logit", c_float), ("p", c_float))


class TokenDataArray(Structure):
    _fields_ = (("data", POINTER(TokenData)), ("size", c_size_t), ("selected", c_int64), ("sorted", c_bool))


@cache
def library() -> ctypes.CDLL:
    prefix = CACHE / f"llama.cpp-{BUILD}"
    path = prefix / "lib/libllama.so"
    if not path.exists():
        command = [
            "micromamba",
            "create",
            "-qy",
            "-p",
            str(prefix),
            "-c",
            "conda-forge",
            f"llama.cpp={BUILD}=cpu*",
        ]
        try:
            subprocess.run(command, check=True, stdout=sys.stderr)
        except (OSError, subprocess.CalledProcessError) as error:
            raise BenchError(f"cannot install llama.cpp with micromamba: {error}") from error
    llama = ctypes.CDLL(str(path))
    for name in ("chain_init", "init_top_k", "init_temp", "init_top_p", "init_dist"):
        getattr(llama, f"llama_sampler_{name}").restype = c_void_p
    return llama


class Sampler:
    """Its chain lives as long as the process."""

    def __init__(self, vocabulary: int, temperature: float, top_k: int, top_p: float) -> None:
        llama = library()
        self._apply = llama.llama_sampler_apply
        self._chain = c_void_p(llama.llama_sampler_chain_init(ChainParams(no_perf=True)))
        # With top_k first, only the tokens that it keeps are divided by the temperature.
        for stage in (
            llama.llama_sampler_init_top_k(top_k),
            llama.llama_sampler_init_temp(c_float(temperature)),
            llama.llama_sampler_init_top_p(c_float(top_p), c_size_t(1)),
            llama.llama_sampler_init_dist(c_uint32(0)),
        ):
            llama.llama_sampler_chain_add(self._chain, c_void_p(stage))
        self._buffer = np.zeros(vocabulary * ctypes.sizeof(TokenData), np.uint8)
        self._data = self._buffer.ctypes.data_as(POINTER(TokenData))

    def sample(self, logits: Array) -> tuple[list[int], list[int]]:
        """Each row's token, and the number of tokens that it kept."""
        tokens, counts = [], []
        for row in logits:
            fill_candidates(self._buffer, row)
            candidates = TokenDataArray(self._data, len(row), -1, False)
            self._apply(self._chain, ctypes.byref(candidates))
            tokens.append(candidates.data[candidates.selected].id)
            counts.append(candidates.size)
        return tokens, counts
