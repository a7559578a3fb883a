"""Reads what the device tests print, with TADPOLE_TEST_TRACE's lines and compute-sanitizer's in between."""

import re

from .report import Outcome, Result

START = re.compile(r"^\[ RUN      \] (\S+)\n", re.MULTILINE)
END = re.compile(r"^\[ +(OK|FAILED|SKIPPED) +\] ", re.MULTILINE)
CASE = re.compile(r"^Trying (.*)\n(?:  .*\n)*", re.MULTILINE)
UNEVENTFUL_CASE = re.compile(CASE.pattern + r"(?=Trying |\[       OK \])", re.MULTILINE)
FINDING = re.compile(r"^========= (?!COMPUTE-SANITIZER|\w+ SUMMARY)(\S.*)", re.MULTILINE)
FAILURE = re.compile(r"^(?:Failed: |.*: Failure\n)(.*)", re.MULTILINE)
SKIP_REASON = re.compile(r": Skipped\n(.*)")


def test_names(listing: str) -> list[str]:
    """Reads the output of --gtest_list_tests."""
    names, fixture = [], ""
    for line in listing.splitlines():
        word = line.partition("#")[0].strip()
        if line.startswith("  "):
            names.append(fixture + word)
        else:
            fixture = word
    return names


def without_uneventful_cases(log: str) -> str:
    return UNEVENTFUL_CASE.sub("", log)


def with_last_case(note: str, output: str) -> str:
    cases = CASE.findall(output)
    return f"{note}, in {cases[-1]}" if cases else note


def result_of(output: str, if_unended: Result) -> Result:
    if fault := FINDING.search(output) or FAILURE.search(output):
        return Result(Outcome.FAILED, with_last_case(fault[1][:200], output[: fault.start()]))
    end = END.search(output)
    if not end:
        return Result(if_unended.outcome, with_last_case(if_unended.note, output))
    if end[1] == "SKIPPED":
        return Result(Outcome.SKIPPED, "; ".join(SKIP_REASON.findall(output)))
    return Result(Outcome.PASSED if end[1] == "OK" else Outcome.FAILED)


def results_in(log: str, if_unended: Result) -> dict[str, Result]:
    """The result of each test that started."""
    _, *parts = START.split(log)
    results = {}
    for name, output in zip(parts[::2], parts[1::2], strict=True):
        # After a failure, GoogleTest's --gtest_fail_fast prints the remaining tests as skipped.
        results[name] = result_of(output, if_unended)
        if (end := END.search(output)) and end[1] == "FAILED":
            break
    return results
