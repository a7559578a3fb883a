"""The peer that runs a `Program`: XLA, through jax.jit."""

import os
from functools import partial
from typing import Any

import jax
import numpy as np

from .case import Case, Program
from .contender import Contender, as_list


class Xla:
    """JAX fixes its settings at its first use, so a process has one such party, or equal ones."""

    name = "XLA"
    version = f"JAX {jax.__version__}"

    def __init__(self, threads: int, has_64_bits: bool = True) -> None:
        os.environ["PJRT_NPROC"] = str(threads)
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_enable_x64", has_64_bits)
        # Every result is awaited, so handing the call to another thread would only add to its time.
        jax.config.update("jax_cpu_enable_async_dispatch", False)

    def contenders(self, case: Case) -> list[Contender]:
        inputs = [list((program.inputs or case.inputs).values()) for program in case.xla]
        distinct = {id(x): x for arrays in inputs for x in arrays}
        on_device = {key: jax.device_put(x) for key, x in distinct.items()}
        return [
            compiled(program, [on_device[id(x)] for x in arrays])
            for program, arrays in zip(case.xla, inputs, strict=True)
        ]


def compiled(program: Program, inputs: list[Any]) -> Contender:
    run = jax.jit(partial(program.run, jax))

    def call() -> list[Any]:
        return [output.block_until_ready() for output in as_list(run(*inputs))]

    return Contender(program.name, call, lambda: program.arrange([np.asarray(x) for x in call()]))
