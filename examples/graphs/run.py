"""Loads, describes and runs the example graphs, and checks their outputs against NumPy's."""

import numpy as np
from graph_examples import Example, detection, expert_routing, logit_filter


def run_and_check(*examples: Example) -> None:
    """The examples are of one graph."""
    name, graph = examples[0].path.name, examples[0].load()
    print(f"\n{name}\n{graph.describe()}")
    for example in examples:
        outputs = graph.run(example.inputs)
        if not example.accepts(outputs):
            raise SystemExit(f"{name}: an output differs from NumPy's")
        print("As NumPy's:", ", ".join(f"{x.dtype} {list(x.shape)}" for x in outputs))


def main() -> None:
    rng = np.random.default_rng(0)
    run_and_check(
        detection(rng, batch=4, queries=100, threshold=0.5),
        detection(rng, batch=1, queries=300, threshold=0.9),
        detection(rng, batch=2, queries=100, threshold=1),
    )
    run_and_check(*(logit_filter(rng, batch=4, vocabulary=size) for size in (32000, 20)))
    run_and_check(*(expert_routing(rng, count, width=64, experts=8) for count in (500, 3, 1, 0)))


if __name__ == "__main__":
    main()
