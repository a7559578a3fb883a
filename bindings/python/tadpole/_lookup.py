"""Finds the op behind a generated function."""

from collections.abc import Callable
from typing import Any

from tadpole import _core


def find(name: str, result_type: Any = None) -> Callable[..., Any]:
    """An op that a selective build left out fails when it is called, so that the package still imports."""
    try:
        return _core.Op(name, result_type).run
    except ValueError:
        return lambda *values: _core.Op(name, result_type).run(*values)
