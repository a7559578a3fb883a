"""Real logits for the sampling jobs."""

from functools import cache
from pydoc_data.topics import topics

import numpy as np
import torch

from ..case import Array
from ..options import SEED
from .cache import CACHE

MODEL = "distilbert/distilgpt2"
ROWS, STRIDE, VOCABULARY = 32, 11, 128_256


def run_model() -> Array:
    """The logits at evenly spaced places in a section of Python's language reference."""
    from transformers import AutoModelForCausalLM, AutoTokenizer  # here, because it is slow to import

    text = " ".join(topics["objects"].split())
    tokens = AutoTokenizer.from_pretrained(MODEL)(text, truncation=True, max_length=ROWS * STRIDE).input_ids
    output = AutoModelForCausalLM.from_pretrained(MODEL)(torch.tensor([tokens]))
    return np.array(output.logits[0, STRIDE - 1 :: STRIDE].detach().numpy())


@cache
def real_logits() -> Array:
    """Each row is widened to a current model's vocabulary with draws from its own less likely half."""
    path = CACHE / "distilgpt2-logits.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.npy")
        np.save(unfinished, run_model())
        unfinished.replace(path)
    logits = np.load(path)
    width = logits.shape[1]
    draws = np.random.default_rng(SEED).integers(width // 2, size=(ROWS, VOCABULARY - width))
    return np.hstack([logits, np.take_along_axis(np.sort(logits), draws, 1)])
