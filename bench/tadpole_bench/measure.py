"""The method: check every spelling, keep each party's fastest, then let the parties take turns."""

import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from .case import Array, Case
from .contender import BenchError, Contender, Party
from .own import Tadpole

TURN_SECONDS = 0.04
AUDITION_SECONDS = 0.015
AUDITION_ROUNDS = 2
MIN_CALLS = 3
LONG_CALL_SECONDS = 0.15  # such a call needs no warming, and is a turn by itself
RACE_CHECKS = 20
IDLE_PROBE_SECONDS = 0.01
IDLE_TIMEOUT_SECONDS = 2.0


@dataclass(frozen=True)
class Turn:
    ms: float
    faults_per_call: float


TakeTurn = Callable[[Contender, float], Turn]  # calls the contender for about so many seconds


@dataclass(frozen=True)
class Timing:
    spelling: str
    ms: float  # the median over the rounds of each turn's median call
    rounds_ms: list[float]
    faults_per_call: float
    auditions_ms: dict[str, float]
    raced: list[str]  # spellings dropped for a wrong result


def same_values(actual: Array, expected: Array) -> bool:
    return actual.dtype == expected.dtype and np.array_equal(actual, expected)


def same_bits(actual: Array, expected: Array) -> bool:
    return same_values(actual, expected) and actual.tobytes() == expected.tobytes()


def is_right(party: Party, actual: Sequence[Array], case: Case) -> bool:
    if case.accepts_from_peer and not isinstance(party, Tadpole):
        return case.accepts_from_peer(actual)
    if case.accepts:
        return case.accepts(actual)
    # Only Tadpole promises every bit: ONNX Runtime's Where turns -0.0 into 0.0.
    same = same_bits if isinstance(party, Tadpole) else same_values
    return len(actual) == len(case.expected) and all(map(same, actual, case.expected))


def passes_check(party: Party, contender: Contender, case: Case) -> bool:
    if contender.outputs is None:
        return True
    if contender.may_race:
        return all(is_right(party, contender.outputs(), case) for _ in range(RACE_CHECKS))
    if not is_right(party, contender.outputs(), case):
        raise BenchError(f"{party.name} ({contender.name}) gave a wrong result")
    return True


def wait_for_idle_workers() -> None:
    """Thread pools spin for a while after a call, which would take a core from the next party."""
    deadline = time.monotonic() + IDLE_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        cpu_before = time.process_time()
        time.sleep(IDLE_PROBE_SECONDS)
        if time.process_time() - cpu_before < 0.05 * IDLE_PROBE_SECONDS:
            return
    raise BenchError("worker threads never stop spinning; is OMP_WAIT_POLICY set to active?")


def page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def take_cpu_turn(contender: Contender, seconds: float) -> Turn:
    call, clock = contender.call, time.perf_counter
    wait_for_idle_workers()
    faults_before, start = page_faults(), clock()
    call()  # wakes the workers and warms the caches
    if (first := clock() - start) > LONG_CALL_SECONDS:
        return Turn(1e3 * first, page_faults() - faults_before)
    faults_before = page_faults()
    times: list[float] = []
    deadline = clock() + seconds
    while len(times) < MIN_CALLS or clock() < deadline:
        start = clock()
        call()
        times.append(clock() - start)
    return Turn(1e3 * median(times), (page_faults() - faults_before) / len(times))


def audition(contenders: Sequence[Contender], take_turn: TakeTurn) -> dict[str, float]:
    """Each spelling's best turn. Those within 2x of the leader get another, so that noise does not choose."""
    best: dict[str, float] = {}
    for _ in range(AUDITION_ROUNDS):
        if len(contenders) > 1:
            for contender in contenders:
                ms = take_turn(contender, AUDITION_SECONDS).ms
                best[contender.name] = min(ms, best.get(contender.name, ms))
            contenders = [c for c in contenders if best[c.name] < 2 * min(best.values())]
    return best


def measure(
    case: Case,
    parties: Sequence[Party],
    rounds: int,
    take_turn: TakeTurn = take_cpu_turn,
    check: Callable[[Party, Contender, Case], bool] = passes_check,
) -> dict[str, Timing]:
    fastest: dict[str, Contender] = {}
    auditions: dict[str, dict[str, float]] = {}
    raced: dict[str, list[str]] = {}
    for party in parties:
        offered = party.contenders(case)
        contenders = [contender for contender in offered if check(party, contender, case)]
        raced[party.name] = [contender.name for contender in offered if contender not in contenders]
        times = auditions[party.name] = audition(contenders, take_turn)
        if offered:  # a peer may have no way to do the work
            fastest[party.name] = min(contenders, key=lambda c: times.get(c.name, 0.0))

    names = list(fastest)
    turns: dict[str, list[Turn]] = {name: [] for name in names}
    for round_number in range(rounds):
        first = round_number % len(names)
        for name in names[first:] + names[:first]:
            turns[name].append(take_turn(fastest[name], TURN_SECONDS))

    return {
        name: Timing(
            spelling=fastest[name].name,
            ms=median(turn.ms for turn in turns[name]),
            rounds_ms=[turn.ms for turn in turns[name]],
            faults_per_call=median(turn.faults_per_call for turn in turns[name]),
            auditions_ms=auditions[name],
            raced=raced[name],
        )
        for name in names
    }
