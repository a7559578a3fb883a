"""Measures one row: makes its inputs, checks every party's result, and times them."""

import argparse
import math

from ..case import Case
from ..contender import Party
from ..measure import measure
from ..options import SEED
from ..own import Tadpole
from ..workloads import WORKLOADS
from .check import check_on_device, with_expected
from .device import Device
from .parties import DeferredTadpole, DeterministicTorch, DeviceCopy, DeviceTorch
from .plan import Job
from .report import DeviceRow
from .source import DeviceSource


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._device, self._rounds = Device(options.device), options.rounds
        self._deferred = DeferredTadpole(self._device)
        self._parties: list[Party] = [Tadpole(options.threads), DeviceTorch(), DeviceCopy(self._device)]
        self.setup = {"Device": self._device.name, "Rounds": options.rounds, "Traffic": options.traffic}
        self.setup |= {party.name: party.version for party in self._parties}

    def measure(self, job: Job) -> DeviceRow:
        self._device.release_memory()
        case, parties = self._grown(job), list(self._parties)
        if job.workload.startswith(("gather", "scatter")):
            parties.append(self._deferred)
        if job.workload.startswith("scatter"):
            parties.append(DeterministicTorch())
        timings = measure(case, parties, self._rounds, self._device.take_turn, check_on_device)
        return DeviceRow(job.row, timings, case.bytes_moved())

    def _grown(self, job: Job) -> Case:
        scale = job.scale
        while True:
            case = with_expected(WORKLOADS[job.workload](DeviceSource(self._device.kind, SEED), scale))
            if case.bytes_moved() >= job.traffic:
                return case
            scale *= math.ceil(job.traffic / case.bytes_moved())
