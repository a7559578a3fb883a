"""Compares the tokens that Tadpole keeps with those of transformers' logits processors."""

from typing import Any

import numpy as np
import tadpole
import torch
import transformers
from step import Arrays

BOUNDARY = 1e-5  # a threshold this close to a boundary may fall on either side of it


def kept_by_transformers(row: dict[str, Any], slack: float = 0) -> Any:
    history = torch.from_numpy(row["history"][row["history"] >= 0])[None]
    penalty = transformers.RepetitionPenaltyLogitsProcessor(float(row["repetition"]))
    scores = penalty(history, torch.from_numpy(row["logits"])[None]).double()
    allowed = np.unpackbits(row["mask"].view(np.uint8), count=scores.shape[1], bitorder="little").view(bool)
    scores = scores.masked_fill(torch.from_numpy(~allowed), -np.inf)
    for processor in (
        transformers.TemperatureLogitsWarper(float(row["temperature"])),
        transformers.TopKLogitsWarper(int(row["top_k"]) or len(allowed)),
        transformers.TopPLogitsWarper(min(float(row["top_p"]) + slack, 1)),
        transformers.MinPLogitsWarper(float(row["min_p"]) * (1 - slack)),
    ):
        scores = processor(history, scores)
    return scores[0].isfinite().numpy()


def check_kept_tokens(steps: Arrays) -> None:
    penalized = tadpole.penalize(steps["logits"], steps["history"], repetition=steps["repetition"])
    filters: dict[str, Any] = {
        name: steps[name] for name in ("temperature", "top_k", "top_p", "min_p", "mask")
    }
    kept = np.isfinite(tadpole.filter_logits(penalized, packed=True, **filters))
    equal = 0
    for index, ours in enumerate(kept):
        row = {name: rows[index] for name, rows in steps.items()}
        if not ours[row["tokens"]]:
            raise SystemExit(f"row {index} drew a token that it did not keep")
        if np.array_equal(ours, kept_by_transformers(row)):
            equal += 1
        elif np.any(kept_by_transformers(row, -BOUNDARY) > ours) or np.any(
            ours > kept_by_transformers(row, BOUNDARY)
        ):
            raise SystemExit(f"row {index} keeps other tokens than transformers does")
    counts = kept.sum(1)
    print(f"{equal} of {len(kept)} rows keep transformers' tokens: {counts.min()} to {counts.max()} each.")
    if equal < len(kept):
        print(f"The others differ only where a threshold is within {BOUNDARY} of a boundary.")
