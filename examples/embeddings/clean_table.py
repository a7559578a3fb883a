"""Blanks unused rows of an embedding table and finds its outliers with tadpole, checked against NumPy."""

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from command import require_tadpole, run_tadpole
from model import REPOSITORY, Model, load_model
from numpy.typing import NDArray


def run_and_check(folder: Path, words: list[str], output: str, expected: NDArray[Any]) -> NDArray[Any]:
    [result] = run_tadpole(folder, words, [output])
    if (result.dtype, result.shape, result.tobytes()) != (expected.dtype, expected.shape, expected.tobytes()):
        raise SystemExit(f"{output} differs from NumPy's result")
    print(f"  {result.dtype} {list(result.shape)}, equal to NumPy's bit for bit")
    return result


def blank_unused_rows(model: Model, folder: Path) -> NDArray[Any]:
    used = np.array([re.fullmatch(r"\[unused\d+\]", token) is None for token in model.tokens])
    np.save(folder / "used.npy", used)
    print(f"Blanking {np.count_nonzero(~used)} unused rows of {len(used)}")
    zeros = "0:[{},{}]".format(*model.table.shape)
    expected = np.where(used[:, None], model.table, np.float32(0))
    return run_and_check(folder, ["select", "used.npy", model.table_input, zeros], "blanked.npy", expected)


def report_outliers(table: NDArray[Any], tokens: list[str], sigmas: float, folder: Path) -> None:
    limit = sigmas * table.std()
    is_outlier = np.abs(table) > limit
    np.save(folder / "is_outlier.npy", is_outlier)
    print(f"\nFinding weights beyond {sigmas:g} standard deviations ({limit:.3f})")
    places = run_and_check(folder, ["nonzero", "is_outlier.npy"], "places.npy", np.argwhere(is_outlier))
    weights = run_and_check(
        folder, ["boolean_mask", "blanked.npy", "is_outlier.npy"], "weights.npy", table[is_outlier]
    )
    print("\nThe largest:")
    for hit in np.argsort(-np.abs(weights), kind="stable")[:5]:
        row, column = places[hit]
        print(f"  {weights[hit]:+.3f}  dimension {column:3}  {tokens[row]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", type=Path, help=f"a folder with {REPOSITORY}'s files, instead of a download"
    )
    parser.add_argument("--sigmas", type=float, default=5, help="standard deviations that make an outlier")
    options = parser.parse_args()
    require_tadpole()

    model = load_model(options.model)
    with tempfile.TemporaryDirectory() as folder:
        table = blank_unused_rows(model, Path(folder))
        report_outliers(table, model.tokens, options.sigmas, Path(folder))


if __name__ == "__main__":
    main()
