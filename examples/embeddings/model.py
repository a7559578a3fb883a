"""The word-embedding table and vocabulary of all-MiniLM-L6-v2."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
TABLE_NAME = "embeddings.word_embeddings.weight"


@dataclass(frozen=True)
class Model:
    table: NDArray[np.float32]
    tokens: list[str]


def find_file(name: str, folder: Path | None) -> Path:
    if folder is None:
        return Path(hf_hub_download(REPOSITORY, name))
    if not (folder / name).is_file():
        raise SystemExit(f"{folder} has no {name}; it should hold the files of {REPOSITORY}")
    return folder / name


def load_model(folder: Path | None) -> Model:
    """From the folder, or else from Hugging Face through its usual cache."""
    weights = find_file("model.safetensors", folder)
    vocabulary = find_file("vocab.txt", folder).read_text(encoding="utf-8-sig")
    # Not splitlines(), which also splits at characters that can be tokens.
    tokens = vocabulary.removesuffix("\n").split("\n")
    table = load_file(weights).get(TABLE_NAME)
    if table is None or len(table) != len(tokens):
        raise SystemExit(f"{weights} has no {TABLE_NAME} with a row for each of {len(tokens)} tokens")
    return Model(table, tokens)
