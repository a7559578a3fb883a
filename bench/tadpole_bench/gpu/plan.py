"""The rows that a run measures, and their order."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..workloads import GROUPS

FULL_TRAFFIC = 2**28  # five times an H100's L2 cache
MIN_SCALE = 2**-10  # below this, top_k_one_row's row would not hold many times k


@dataclass(frozen=True)
class Job:
    row: str
    workload: str
    scale: float  # to start from
    traffic: int  # the workload grows until it moves this many bytes


def as_stated(workload: str) -> str:
    return f"{workload}, stated shape"


# A run may be cut off, so a row for each target and each family of kernels comes first.
FIRST_ROWS = (
    "where_16m",
    "gather_embedding",
    as_stated("top_k_logits"),
    "top_k_logits",
    "nonzero_dense",
    "boolean_mask",
    "select_rows",
    "pad_constant",
    "slice_step2",
    "scatter_add_rows",
    "top_k_router",
    "argmax",
)


def plan(workloads: Sequence[str], traffic: int) -> list[Job]:
    scale = min(1, max(MIN_SCALE, traffic / FULL_TRAFFIC))
    jobs = [Job(as_stated(name), name, scale, 0) for name in workloads if name in GROUPS["top_k"]]
    jobs += [Job(name, name, scale, traffic) for name in workloads]
    return sorted(jobs, key=lambda job: (*FIRST_ROWS, job.row).index(job.row))
