"""Searches sentence embeddings as float32, float16, int8 and bits, and prints each form's recall and time."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import tadpole
from model import REPOSITORY
from numpy.typing import NDArray
from sentences import embed, library_summaries

Array = NDArray[Any]

K = 10
SHORTLIST = 10 * K
HELD_OUT = 200  # sentences that serve as queries, and are not among the items
TIE = 1e-5  # float32 sums cannot order cosines that are closer than this
QUESTIONS = ["how do I delete a folder with everything in it?", "wait until the worker has finished"]


@dataclass(frozen=True)
class Form:
    name: str
    scanned: Array  # what a search reads whole
    search: Callable[[Array], Any]  # from a float32 query to the indices of its K best items


def to_int8(vectors: Array) -> tuple[Array, Array]:
    """Each vector is about its codes times its scale."""
    scales = np.abs(vectors).max(-1) / np.float32(127)
    return np.rint(vectors / scales[..., None]).astype(np.int8), scales


def forms(items: Array) -> list[Form]:
    halves = tadpole.cast(items, "float16")
    codes, scales = to_int8(items)
    centre = items.mean(0)
    bits = tadpole.pack_bits(items > centre)

    def by_int8(query: Array) -> Any:
        # The query's own scale changes no order.
        return tadpole.nearest(to_int8(query)[0], codes, k=K, scales=scales).indices

    def by_bits(query: Array, k: int = K) -> Any:
        return tadpole.nearest(tadpole.pack_bits(query > centre), bits, k=k, metric="hamming").indices

    def rescored(query: Array) -> Any:
        # Only the shortlist's rows are read, so the float32 table could stay on disk.
        shortlist = by_bits(query, SHORTLIST)
        return tadpole.nearest(query, tadpole.gather(items, shortlist), k=K, ids=shortlist).indices

    return [
        Form("float32", items, lambda query: tadpole.nearest(query, items, k=K).indices),
        Form("float16", halves, lambda query: tadpole.nearest(query, halves, k=K).indices),
        Form("int8 with scales", codes, by_int8),
        Form("bits", bits, by_bits),
        Form(f"bits, {SHORTLIST} rescored", bits, rescored),
    ]


def recall(found: Array, cosines: Array) -> float:
    """The share of the found items that are among their query's K best."""
    kth_best = np.partition(cosines, -K)[:, -K, None]
    return float(np.mean(np.take_along_axis(cosines, found, 1) >= kth_best - TIE))


def microseconds(search: Callable[[Array], Any], query: Array) -> float:
    start = time.perf_counter()
    search(query)
    return 1e6 * (time.perf_counter() - start)


def compare_forms(queries: Array, items: Array) -> None:
    cosines = np.einsum("qd,nd->qn", queries, items, dtype=np.float64)
    print(
        f"\n{len(queries)} queries, one at a time, against {len(items)} items; recall is against float64.\n"
    )
    print(f"{'Form':<20}{'Scanned, KB':>12}{f'Recall@{K}':>12}{'Median, µs':>12}")
    for form in forms(items):
        share = recall(np.array([form.search(query) for query in queries]), cosines)
        time_taken = median(microseconds(form.search, query) for query in queries)
        print(f"{form.name:<20}{form.scanned.nbytes / 1000:>12.0f}{share:>12.3f}{time_taken:>12.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.sh search", description=__doc__)
    add = parser.add_argument
    add(
        "questions",
        nargs="*",
        default=QUESTIONS,
        metavar="QUESTION",
        help="also show what is nearest to these",
    )
    add("--text", type=Path, help="a UTF-8 file of a sentence on each line (default: Python's docstrings)")
    add("--model", type=Path, help=f"a folder with {REPOSITORY}'s files, instead of a download")
    options = parser.parse_args()

    try:
        lines = options.text.read_text("utf-8-sig").splitlines() if options.text else library_summaries()
    except (OSError, UnicodeError) as error:
        parser.error(f"cannot read {options.text}: {error}")
    sentences = sorted({line.strip() for line in lines} - {""})
    if len(sentences) < HELD_OUT + SHORTLIST:
        parser.error(
            f"there are {len(sentences)} different sentences; expected {HELD_OUT + SHORTLIST} or more"
        )
    if options.model and not options.model.is_dir():
        parser.error(f"{options.model} is not a folder")

    print(f"Embedding {len(sentences)} sentences", flush=True)
    items, asked = np.split(embed(sentences + options.questions, options.model), [len(sentences)])
    for question, scores, indices in zip(options.questions, *tadpole.nearest(asked, items, k=3), strict=True):
        print(f"\n{question}")
        for score, index in zip(scores, indices, strict=True):
            print(f"  {score:.2f}  {sentences[index]!r}")
    compare_forms(*np.split(np.random.default_rng(0).permutation(items), [HELD_OUT]))


if __name__ == "__main__":
    main()
