"""A program of its own for test_package.py, because loaded ops stay registered."""

import inspect
import pickle
import sys

import numpy as np
import pytest
import tadpole

ops = tadpole.load_ops(sys.argv[1])
assert tadpole.load_ops(sys.argv[1]) is ops

assert ops.clip(np.array([-7, 0.5, 3]), limit=2).tolist() == [-2, 0.5, 2]
assert ops.clamp is ops.clip
with pytest.raises(ValueError, match="limit must not be negative, but is -1"):
    ops.clip(np.zeros(1), -1)

assert list(inspect.signature(ops.lambda_).parameters) == ["in_", "out_", "lower_bound", "out"]
assert ops.lambda_.__doc__.startswith('Keeps """ and \\n as text.')
result = pickle.loads(pickle.dumps(ops.lambda_(in_=[1, 2, 3], out_=4)))
assert type(result) is ops.LambdaResult
assert (result.from_.tolist(), result.bound.tolist()) == ([4, 3], [-np.inf])

for temperature in (0.7, 2, [0.7, 1]):
    echoed = ops.echo_setting(np.zeros(2, np.float16), temperature)
    assert (echoed.dtype, echoed.tolist()) == (np.float64, temperature)
