from pathlib import Path

import pytest
import tadpole


@pytest.fixture(scope="session")
def build_dir():
    """The build directory whose package is under test."""
    return Path(tadpole.__path__[0]).parent.parent


@pytest.fixture(scope="session")
def user_ops_library(build_dir):
    """The ops of user_ops.cpp and examples/custom_op, which stay registered once loaded."""
    return build_dir / "bindings/python/libpython_user_ops.so"
