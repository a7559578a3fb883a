"""Blanks unused rows of an embedding table and finds its outliers with Tadpole, checked against NumPy."""

import argparse
import re
from pathlib import Path
from typing import Any

import numpy as np
import tadpole
from model import REPOSITORY, Model, load_model
from numpy.typing import NDArray


def check(op: str, result: NDArray[Any], expected: NDArray[Any]) -> None:
    if (result.dtype, result.shape, result.tobytes()) != (expected.dtype, expected.shape, expected.tobytes()):
        raise SystemExit(f"the result of {op} differs from NumPy's")
    print(f"  {op}: {result.dtype} {list(result.shape)}, equal to NumPy's bit for bit")


def blank_unused_rows(model: Model) -> NDArray[Any]:
    used = np.array([re.fullmatch(r"\[unused\d+\]", token) is None for token in model.tokens])
    print(f"Blanking {np.count_nonzero(~used)} unused rows of {len(used)}")
    blanked: NDArray[Any] = tadpole.where(used[:, None], model.table, 0)
    check("where", blanked, np.where(used[:, None], model.table, np.float32(0)))
    return blanked


def report_outliers(table: NDArray[Any], tokens: list[str], sigmas: float) -> None:
    limit = sigmas * table.std()
    print(f"\nFinding weights beyond {sigmas:g} standard deviations ({limit:.3f})")
    is_outlier = tadpole.greater(np.abs(table), limit)
    places = tadpole.nonzero(is_outlier)
    weights = tadpole.boolean_mask(table, is_outlier)
    check("greater", is_outlier, np.abs(table) > limit)
    check("nonzero", places, np.argwhere(is_outlier))
    check("boolean_mask", weights, table[is_outlier])
    print("\nThe largest:")
    for hit in tadpole.top_k(np.abs(weights), min(5, len(weights))).indices:
        row, column = places[hit]
        print(f"  {weights[hit]:+.3f}  dimension {column:3}  {tokens[row]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", type=Path, help=f"a folder with {REPOSITORY}'s files, instead of a download"
    )
    parser.add_argument("--sigmas", type=float, default=5, help="standard deviations that make an outlier")
    options = parser.parse_args()

    model = load_model(options.model)
    report_outliers(blank_unused_rows(model), model.tokens, options.sigmas)


if __name__ == "__main__":
    main()
