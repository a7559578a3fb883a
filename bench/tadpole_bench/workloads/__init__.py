"""The workloads, one module a group."""

from ..case import Workload
from . import mask

GROUPS: dict[str, dict[str, Workload]] = {"mask": mask.WORKLOADS}
