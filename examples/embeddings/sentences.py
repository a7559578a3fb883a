"""Sentences to search, and their embeddings by all-MiniLM-L6-v2."""

import re
import sysconfig
from pathlib import Path

import numpy as np
import torch
from model import REPOSITORY
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

BATCH, MAX_TOKENS = 64, 256
SUMMARY = re.compile(r'^ +"""([A-Z][^\n"]{20,90}\.)(?:"""|$)', re.MULTILINE)


def library_summaries() -> list[str]:
    """The first lines of the docstrings in Python's standard library, which number some thousands."""
    library = Path(sysconfig.get_path("stdlib"))
    paths = sorted([*library.glob("*.py"), *library.glob("*/*.py")])
    sources = [path for path in paths if path.parent.name not in ("site-packages", "test")]
    return [line for path in sources for line in SUMMARY.findall(path.read_text("utf-8", "replace"))]


def embed(sentences: list[str], folder: Path | None) -> NDArray[np.float32]:
    """Each is the mean of a sentence's token states, at unit length."""
    tokenizer = AutoTokenizer.from_pretrained(folder or REPOSITORY)
    model = AutoModel.from_pretrained(folder or REPOSITORY)
    tokens = tokenizer(sentences, truncation=True, max_length=MAX_TOKENS).input_ids
    embeddings = np.empty((len(sentences), model.config.hidden_size), np.float32)
    by_length = np.argsort([len(row) for row in tokens])  # so that a batch needs little padding
    for start in range(0, len(sentences), BATCH):
        rows = by_length[start : start + BATCH]
        batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
        with torch.inference_mode():
            sums = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
        embeddings[rows] = torch.nn.functional.normalize(sums).numpy()
    return embeddings
