"""Runs the GPU benchmark with faults planted in it. The first argument is JSON that maps rows to faults."""

import json
import os
import runpy
import signal
import sys
import time

import numpy as np
import tadpole
import torch
from tadpole_bench.gpu.bench import Bench

where, measure, randn = tadpole.where, Bench.measure, torch.randn


def wrong_bit():
    def wrong_where(*inputs):
        output = where(*inputs)
        if not isinstance(output, torch.Tensor):  # the call was only recorded
            return output
        torch.cuda.wait()
        output = output.to("cuda")  # a copy that can be written
        output.array.reshape(-1).view(np.uint8)[-output.itemsize] ^= 1
        return output

    tadpole.where = wrong_where


def poison():
    """As after an illegal address, every later use of the device in this process fails."""

    def fail():
        raise RuntimeError("CUDA error: an illegal memory access was encountered\nand some advice")

    torch.cuda.wait = fail


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    time.sleep(120)


def ties():
    def coarse(*arguments, **options):
        x = randn(*arguments, **options)
        x.array[...] = np.abs(x.array.round())
        return x

    torch.randn = coarse


def measure_with_fault(self, job):
    if job.row in faults:
        globals()[faults[job.row]]()
    row = measure(self, job)
    assert not torch.are_deterministic_algorithms_enabled()
    return row


faults = json.loads(sys.argv.pop(1))
Bench.measure = measure_with_fault
runpy.run_module("tadpole_bench.gpu", run_name="__main__")
