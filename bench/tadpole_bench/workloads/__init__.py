"""The workloads by name, and the groups that the report gives a mean for."""

from collections.abc import Collection

from . import mask, move, rank, top_k
from .data import Workload

WORKLOADS: dict[str, Workload] = mask.WORKLOADS | move.WORKLOADS | top_k.WORKLOADS | rank.WORKLOADS

FAMILIES: dict[str, Collection[str]] = {
    "mask": mask.WORKLOADS,
    "move": move.WORKLOADS,
    "rank": top_k.WORKLOADS | rank.WORKLOADS,
}

GROUPS: dict[str, Collection[str]] = {
    "mask": mask.WORKLOADS,
    "move": move.WORKLOADS,
    "top_k": top_k.WORKLOADS,
    "rank": FAMILIES["rank"],
    "move_and_rank": move.WORKLOADS | top_k.WORKLOADS | rank.WORKLOADS,
    "all": WORKLOADS,
}
