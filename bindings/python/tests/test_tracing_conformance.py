"""Traces the cases of tests_cpu/conformance, so a new op needs no test of its tracing."""

import numpy as np
import pytest
import tadpole
from op_cases import read_cases
from tadpole._signatures import signatures


@pytest.fixture(scope="module")
def cases(build_dir):
    return [case for case in read_cases(build_dir / "tests_cpu/cases.bin") if not case.error_code]


def arrays_of(case):
    """Gives each array a name, and each member of a list of them too."""
    arrays = {}
    for parameter in case.signature.parameters:
        value = case.keywords.get(parameter.name)
        if isinstance(value, np.ndarray):
            arrays[parameter.name] = value
        elif value and parameter.input and parameter.input.is_list:
            arrays |= {f"{parameter.name}[{index}]": member for index, member in enumerate(value)}
    return arrays


def call(case, arrays):
    keywords = {}
    for name, value in case.keywords.items():
        members = [array for key, array in arrays.items() if key.startswith(f"{name}[")]
        keywords[name] = members or arrays.get(name, value)
    result = getattr(tadpole, case.signature.name)(**keywords)
    return list(result) if case.signature.result_class else [result]


def check(case, traced, length_of):
    """Makes inputs of the arrays in `traced`, and constants of the others."""
    seen = []

    def function(**inputs):
        seen.extend(call(case, arrays_of(case) | inputs))
        return seen

    declared = {name: (x.dtype, [length_of(n) for n in x.shape]) for name, x in traced.items()}
    case.check(tadpole.trace(function, **declared).run(traced))
    for value, expected in zip(seen, case.expected, strict=True):
        assert value.dtype == expected.dtype.name, case
        if "unknown rank" not in repr(value):
            for claimed, length in zip(value.shape, expected.shape, strict=True):
                assert getattr(claimed, "symbol", claimed) in (None, length, length_of(length)), case


@pytest.mark.parametrize("length_of", [int, "n{}".format], ids=["fixed", "symbolic"])
@pytest.mark.parametrize("op", list(signatures()))
def test_a_traced_call_gives_the_right_bits(op, length_of, cases):
    found = [case for case in cases if case.signature.op == op]
    assert found
    for case in found:
        arrays = arrays_of(case)
        first = next(iter(arrays))
        check(case, {first: arrays[first]}, length_of)
        if len(arrays) > 1:
            check(case, arrays, length_of)
