"""Runs the cases of tests_cpu/conformance through the generated functions, so a new op needs no test here."""

from collections import defaultdict

import numpy as np
import pytest
import tadpole
from op_cases import read_cases
from tadpole._signatures import signatures

EXCEPTIONS = {1: (ValueError, TypeError), 3: IndexError, 4: MemoryError}

every_op = pytest.mark.parametrize("op", list(signatures()))


@pytest.fixture(scope="module")
def cases(build_dir):
    by_op = defaultdict(list)
    for case in read_cases(build_dir / "tests_cpu/cases.bin"):
        by_op[case.signature.op].append(case)
    return by_op


def successes(cases):
    found = [case for case in cases if not case.error_code]
    assert any(case.expected[0].size for case in found)
    return found


def call(case, **keywords):
    return getattr(tadpole, case.signature.name)(**case.keywords | keywords)


def assert_same_bits(result, case):
    if case.signature.result_class:
        assert type(result) is getattr(tadpole, case.signature.result_class)
    else:
        result = [result]
    case.check(result)


def choices_as_words(case):
    return {
        parameter.name: parameter.argument.choices[case.keywords[parameter.name]]
        for parameter in case.signature.parameters
        if parameter.name in case.keywords and parameter.argument and parameter.argument.choices
    }


@every_op
def test_calls_give_the_right_bits(op, cases):
    for case in successes(cases[op]):
        assert_same_bits(call(case), case)


@every_op
def test_calls_with_words_write_into_strided_buffers(op, cases):
    for case in successes(cases[op]):
        buffers = [np.ones((*array.shape, 2), array.dtype)[..., 0] for array in case.expected]
        out = buffers if case.signature.result_class else buffers[0]
        result = call(case, **choices_as_words(case), out=out)
        assert_same_bits(result, case)
        returned = result if case.signature.result_class else [result]
        assert all(array is buffer for array, buffer in zip(returned, buffers, strict=True))


@every_op
def test_every_parameter_is_given_by_some_case(op, cases):
    given = {name for case in successes(cases[op]) for name in case.keywords}
    assert given == {parameter.name for parameter in signatures()[op].parameters}


def test_refusals_keep_their_kinds_and_messages(cases):
    refusals = [case for group in cases.values() for case in group if case.error_code]
    assert refusals
    for case in refusals:
        with pytest.raises(EXCEPTIONS[case.error_code]) as raised:
            call(case)
        for fragment in case.fragments:
            assert fragment in str(raised.value), case
