"""A decoding step as one graph, and the replay of recorded steps."""

from typing import Any

import numpy as np
import tadpole
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

SETTINGS = {
    "repetition": "float32",
    "temperature": "float32",
    "top_k": "int64",
    "top_p": "float32",
    "min_p": "float32",
}
BATCH_SIZES, THREAD_LIMITS = (1, 3, 8, 64), (1, 2, 4)


def step(logits: Any, history: Any, uniform: Any, mask: Any, repetition: Any, **filters: Any) -> Any:
    penalized = tadpole.penalize(logits, history, repetition=repetition)
    return tadpole.sample(penalized, uniform, mask=mask, packed=True, **filters)


def step_graph(vocabulary: int) -> tadpole.Graph:
    """Each row of a batch has its own mask, settings and random number."""
    return tadpole.trace(
        step,
        logits=("float32", ["batch", vocabulary]),
        history=("int64", ["batch", "length"]),
        uniform=("float32", ["batch"]),
        mask=("int32", ["batch", (vocabulary + 31) // 32]),
        **{name: (dtype, ["batch"]) for name, dtype in SETTINGS.items()},
    )


def replay(graph: tadpole.Graph, steps: Arrays) -> None:
    count = len(steps["tokens"])
    for threads in THREAD_LIMITS:
        tadpole.set_thread_limit(threads)
        for size in BATCH_SIZES:
            for first in range(0, count, size):
                batch = {name: rows[first : first + size] for name, rows in steps.items()}
                outputs = graph.run({given.name: batch[given.name] for given in graph.inputs})
                for name, output in zip(graph.outputs, outputs, strict=True):
                    if not np.array_equal(output, batch[name]):
                        raise SystemExit(f"the {name} differ in batches of {size} on {threads} threads")
    print(
        f"Python: the same {count} tokens and logprobs at batch sizes {list(BATCH_SIZES)} "
        f"and thread limits {list(THREAD_LIMITS)}."
    )
