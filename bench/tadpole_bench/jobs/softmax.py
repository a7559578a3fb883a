"""The softmax of the sampling jobs' logits."""

from functools import partial

import numpy as np
import tadpole
import torch

from ..case import Array, Case, Graph, Program
from ..own import PlainCopy
from .family import Family
from .logits import real_logits
from .peers import REWORKED, in_pool, split

TOLERANCE = 1e-4  # relative, as Tadpole promises
PEER_TOLERANCE = 2e-3  # since a peer may sum the vocabulary in a few float32 lanes


def numpy_softmax(logits: Array) -> Array:
    weights: Array = logits - logits.max(1, keepdims=True)
    np.exp(weights, out=weights)
    weights *= 1 / weights.sum(1, keepdims=True)
    return weights


def normalizing(threads: int) -> Case:
    logits = real_logits()
    exact = numpy_softmax(logits.astype(np.float64))
    parts = [{"exp, sum": partial(numpy_softmax, logits[part])} for part in split(len(logits), threads)]
    return Case(
        inputs={"logits": logits},
        tadpole=lambda x: tadpole.softmax(x),
        expected=[exact.astype(np.float32)],
        accepts=lambda found: np.allclose(found[0], exact, rtol=TOLERANCE, atol=1e-37),
        accepts_from_peer=lambda found: np.allclose(found[0], exact, rtol=PEER_TOLERANCE, atol=1e-37),
        onnx=[Graph("Softmax", "out0 = Softmax(logits)")],
        xla=[Program("softmax", lambda jax, x: jax.nn.softmax(x))],
        prepared={
            "NumPy": lambda: {"exp, sum": partial(numpy_softmax, logits)},
            "PyTorch": lambda: {"softmax": partial(torch.from_numpy(logits).softmax, 1)},
            REWORKED: partial(in_pool, "NumPy", parts, np.concatenate)
            if 1 < threads <= len(logits)
            else dict,
        },
    )


SOFTMAX = Family({"sample_softmax": normalizing}, ["NumPy", "PyTorch", "ONNX Runtime", "XLA"], PlainCopy)
