"""The right results, and the check against them. PyTorch does both on the device."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from ..case import Case
from ..contender import BenchError, Contender, Party
from ..own import Tadpole
from ..recording import record

INTEGERS_BY_SIZE = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def with_expected(case: Case) -> Case:
    """The reference is PyTorch's first spelling, or a stable sort, since topk's ties are unordered."""
    if (call := record(case)).op == "top_k":
        k, axis = call.arguments["k"], call.arguments["axis"]
        x: Any = case.inputs["x"]
        ordered = x.sort(dim=axis, descending=True, stable=True)
        return replace(case, expected=[part.narrow(axis, 0, k).contiguous() for part in ordered])
    plain = case.torch[0]
    return replace(case, expected=plain.arrange([plain.run(torch, *case.inputs.values())]))


def same_bits(actual: Any, expected: Any) -> bool:
    bits = INTEGERS_BY_SIZE[expected.itemsize]
    return bool(actual.dtype == expected.dtype and torch.equal(actual.view(bits), expected.view(bits)))


def is_top_k_in_any_tie_order(outputs: Sequence[Any], case: Case) -> bool:
    x: Any = case.inputs["x"]
    (values, indices), axis = outputs, record(case).arguments["axis"]
    return bool(
        torch.equal(values, case.expected[0])
        and torch.equal(x.gather(axis, indices), values)
        and indices.sort(dim=axis).values.diff(dim=axis).all()
    )


def is_right(party: Party, outputs: Sequence[Any], case: Case) -> bool:
    if len(outputs) != len(case.expected):
        return False
    if record(case).op == "top_k" and not isinstance(party, Tadpole):
        return is_top_k_in_any_tie_order(outputs, case)
    return all(map(same_bits, outputs, case.expected))


def check_on_device(party: Party, contender: Contender, case: Case) -> bool:
    if contender.outputs and not is_right(party, contender.outputs(), case):
        raise BenchError(f"{party.name} ({contender.name}) gave a wrong result")
    return True
