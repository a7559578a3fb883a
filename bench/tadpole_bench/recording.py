"""The one op that a case calls, so that the same call can be made through the C API."""

from dataclasses import dataclass
from typing import Any

from .case import Case


@dataclass(frozen=True)
class Recording:
    op: str
    inputs: dict[str, Any]
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Recorder:
    """Stands in for an input, as a traced value does, so the package runs nothing."""

    array: Any

    def __tadpole_call__(self, op: Any, inputs: dict[str, Any], arguments: dict[str, Any]) -> Recording:
        values = inputs | arguments
        arrays = {name: value.array for name, value in values.items() if isinstance(value, Recorder)}
        return Recording(op.name, arrays, {name: values[name] for name in values if name not in arrays})


def record(case: Case) -> Recording:
    recording: Recording = case.tadpole(*map(Recorder, case.inputs.values()))
    return recording
