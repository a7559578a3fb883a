"""Fast, exact tensor selection ops for NumPy, PyTorch and JAX arrays.

Arrays go in with no copy, and results come back as the kind that went in.

>>> import numpy, tadpole
>>> values, indices = tadpole.top_k(numpy.array([1.0, 2.0, 3.0, 3.0]), 2)
>>> indices
array([2, 3])
"""

from tadpole import _core, _ops
from tadpole._core import allocated_bytes, release_cached_memory, set_thread_limit, simd_target, thread_limit
from tadpole._ops import *  # noqa: F403
from tadpole._user_ops import load_ops
from tadpole.graph import Graph, GraphInput
from tadpole.tracing import Traced, TracedLength, trace

__version__ = _core.version()

__all__ = [
    "allocated_bytes",
    "load_ops",
    "release_cached_memory",
    "set_thread_limit",
    "simd_target",
    "thread_limit",
]
__all__ += ["Graph", "GraphInput", "Traced", "TracedLength", "trace"]
__all__ += _ops.__all__
