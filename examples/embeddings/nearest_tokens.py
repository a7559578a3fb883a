"""Finds the whole words nearest to some words in an embedding table with Tadpole, checked against NumPy."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import tadpole
from model import REPOSITORY, Model, load_model
from numpy.typing import NDArray

TOLERANCE = 1e-5  # of a float32 sum of products of unit vectors


def whole_words(tokens: list[str]) -> NDArray[np.bool_]:
    """Not word pieces such as ##ing, nor markers such as [CLS]."""
    return np.array([not (token.startswith("##") or (token[0], token[-1]) == ("[", "]")) for token in tokens])


def check(scores: NDArray[Any], indices: NDArray[Any], cosines: NDArray[Any]) -> None:
    """Two tokens may change places only if they score the same within rounding."""
    best = -np.sort(-cosines, axis=1)[:, : scores.shape[1]]
    chosen = np.take_along_axis(cosines, indices, axis=1)
    distinct = all(len(set(row)) == len(row) for row in indices)
    if not (distinct and all(np.allclose(found, best, rtol=0, atol=TOLERANCE) for found in (scores, chosen))):
        raise SystemExit("the result differs from NumPy's")
    print(f"The scores are within {np.abs(scores - best).max():.1e} of NumPy's float64 ones.\n")


def find_nearest(model: Model, words: list[str], count: int) -> None:
    rows = [model.tokens.index(word) for word in words]
    unit = model.table / np.linalg.norm(model.table, axis=1, keepdims=True)
    allowed = np.tile(whole_words(model.tokens), (len(rows), 1))
    allowed[np.arange(len(rows)), rows] = False  # a word is not its own neighbour
    choices = allowed.sum(axis=1).min()
    if not 1 <= count <= choices:
        raise SystemExit(f"--count is {count}; expected 1 to {choices}")

    scores, indices = tadpole.matmul_top_k(unit[rows], unit, count, mask=allowed)
    exact = unit.astype(np.float64)
    check(scores, indices, np.where(allowed, exact[rows] @ exact.T, -np.inf))
    for word, row_scores, row in zip(words, scores, indices, strict=True):
        pairs = zip(row, row_scores, strict=True)
        print(f"{word}:", ", ".join(f"{model.tokens[index]} {score:.2f}" for index, score in pairs))


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.sh nearest", description=__doc__)
    parser.add_argument("words", nargs="*", default=["frog", "paris", "walking"], metavar="WORD")
    parser.add_argument("--count", type=int, default=6, help="neighbours of each word (default: 6)")
    parser.add_argument(
        "--model", type=Path, help=f"a folder with {REPOSITORY}'s files, instead of a download"
    )
    options = parser.parse_args()

    model = load_model(options.model)
    words = [word.lower() for word in options.words]  # the vocabulary is uncased
    if unknown := [word for word in words if word not in model.tokens]:
        raise SystemExit(f"the vocabulary has no single token for: {', '.join(unknown)}")
    find_nearest(model, words, options.count)


if __name__ == "__main__":
    main()
